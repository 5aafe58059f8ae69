"""How fast training is beside the first release, and how strong the default configs' agents are.

Name the parts to run, or none for all. All but `defaults` and `shares` give wall times and need an
idle machine. `ppo` and `dqn` each include a whole run of the first release.
"""

import cProfile
import os
import pstats
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

import first_release
import report
from commands import BATTLESHIP, measure
from duels import win_share
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from battleship_agents import evaluate, tournament, train
from battleship_agents.arena.statistics import plus_minus

ALGORITHMS = ("ppo", "dqn")
WARM_UP = "total_timesteps=8192 eval_games=100"  # reaches every kernel that a run compiles
ONE_CORE = "total_timesteps=61440 save_interval=20480 eval_interval=1e9 eval_games=2 threads=1"
FRESH_SEED = 2718  # no default was chosen on its fleets
SHARES = {
    "Games and labels": [("sb3_env.py", "step_wait")],
    "Choosing shots": [("rollouts.py", "forward"), ("dqn.py", "_sample_action")],
    "Updates": [("rollouts.py", "train"), ("dqn.py", "train")],
    "Measuring and saving": [("monitor.py", "_record")],
}


def steps_a_second(algorithm: str, environment: dict[str, str], keys: str = "") -> float:
    """Return the rate that a short run logs for its last third, when all is warm."""
    with tempfile.TemporaryDirectory() as folder:
        command = f"train {algorithm} run_dir=run {ONE_CORE} {keys}".split()
        subprocess.run(
            [sys.executable, *BATTLESHIP, *command],
            cwd=folder,
            env=environment | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"},
            capture_output=True,
            check=True,
        )
        return EventAccumulator(str(Path(folder, "run"))).Reload().Scalars("time/fps")[-1].value


def beside(rates: Sequence[float], peers: Sequence[float]) -> str:
    """Give the median rate, and the median and range of its ratio to the peer's in each round."""
    ratios = [rate / peer for rate, peer in zip(rates, peers, strict=True)]
    return f"{median(rates):,.0f}, {median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})"


def steps() -> None:
    """Compare steps a second on one core, with the first release's settings and with today's."""
    rows = []
    for algorithm in ALGORITHMS:
        former = "soft_labels=false worth_coef=0 length_power=0"
        former += " buffer_size=100000" * (algorithm == "dqn")
        runs = (first_release.environment(), ""), (dict(os.environ), former), (dict(os.environ), "")
        rounds = [[steps_a_second(algorithm, *run) for run in runs] for _ in range(5)]
        before, *today = zip(*rounds, strict=True)
        cells = (beside(rates, before) for rates in today)
        rows.append([f"`{algorithm}`", f"{median(before):,.0f}", *cells])
    header = ["Steps a second", "First release", "Now, same settings", "Now, default settings"]
    report.table("training-steps", header, rows)


def whole_run(algorithm: str) -> None:
    """Time the default command from its start to its final table."""
    command, figures = [*BATTLESHIP, "train", algorithm], []
    for environment in (first_release.environment(), {}):
        measure(*command, *WARM_UP.split(), **environment)
        figures.append(measure(*command, **environment))
    (old_seconds, old_memory), (seconds, memory) = figures
    report.table(
        f"training-{algorithm}",
        [f"`battleship train {algorithm}`", "First release", "Now", "Ratio"],
        [
            ["Seconds", f"{old_seconds:.0f}", f"{seconds:.0f}", f"{seconds / old_seconds:.2f}"],
            ["Peak memory, MB", f"{old_memory:.0f}", f"{memory:.0f}", f"{memory / old_memory:.2f}"],
        ],
    )


def defaults() -> None:
    """Train each default config with three seeds, and play each on fresh fleets of its own."""
    rows = []
    for algorithm in ALGORITHMS:
        for seed in range(3):
            with tempfile.TemporaryDirectory() as folder:
                agent = train(algorithm, seed=seed, run_dir=folder).agent
                (score,) = evaluate([agent], games=10_000, seed=FRESH_SEED + 1 + seed).values()
            rows.append(
                [
                    f"`battleship train {algorithm} seed={seed}`",
                    plus_minus(score.mean_shots, score.ci95),
                    plus_minus(score.adjusted_shots, score.adjusted_ci95),
                ]
            )
    report.table("training-defaults", ["10,000 games each", "Mean shots", "Without luck"], rows)


def timed_run(folder: str, *arguments: str) -> list[str]:
    """Train into `folder`, and return the start of a row: the command and its seconds."""
    seconds, _ = measure(*BATTLESHIP, "train", *arguments, f"run_dir={folder}")
    return [f"`battleship train {' '.join(arguments)}`", f"{seconds:.0f}"]


def imitation() -> None:
    """Time the default imitation, and compare its student with `density` on the same fleets."""
    with tempfile.TemporaryDirectory() as folder:
        row = timed_run(folder, "imitation")
        scores = evaluate([folder, "density"], games=10_000, seed=FRESH_SEED + 1)
    row += [plus_minus(score.adjusted_shots, score.adjusted_ci95) for score in scores.values()]
    header = ["10,000 games, without luck", "Seconds", "Its shots", "Those of `density`"]
    report.table("training-imitation", header, [row])


def selfplay() -> None:
    """Time self-play under salvo, and play its agent against `density`."""
    with tempfile.TemporaryDirectory() as folder:
        row = timed_run(folder, "selfplay", "rules=salvo")
        duels = tournament([folder, "density"], games=10_000, seed=FRESH_SEED)
    row.append(win_share(duels, folder, "density"))
    report.table("training-selfplay", ["", "Seconds", "Wins against `density`, and games"], [row])


def shares() -> None:
    """Profile each default run, after a short one that loads the kernels."""
    rows = []
    for algorithm in ALGORITHMS:
        with tempfile.TemporaryDirectory() as folder:
            train(algorithm, total_timesteps=8192, run_dir=Path(folder, "short"))
            with cProfile.Profile() as profile:
                train(algorithm, run_dir=Path(folder, "whole"))
        stats = pstats.Stats(profile)
        seconds = {
            (Path(path).name, name): cumulative
            for (path, _, name), (*_, cumulative, _) in stats.stats.items()
            if Path(path).parent.name == "training"
        }
        parts = (sum(seconds.get(each, 0) for each in functions) for functions in SHARES.values())
        rows.append([f"`{algorithm}`", *(f"{part / stats.total_tt:.0%}" for part in parts)])
    report.table("training-shares", ["Share of the time", *SHARES], rows)


if __name__ == "__main__":
    PARTS = {algorithm: partial(whole_run, algorithm) for algorithm in ALGORITHMS}
    PARTS |= {part.__name__: part for part in (steps, defaults, imitation, selfplay, shares)}
    for chosen in report.parts(*PARTS):
        PARTS[chosen]()
