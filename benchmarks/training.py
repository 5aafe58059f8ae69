"""How fast training is, and how strong the default configs' agents are.

Name the parts to run, or none for all. All but `defaults`, `shares`, `unlabelled` and `sinkings`
give wall times and need an idle machine.
"""

import cProfile
import pstats
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import report
from commands import BATTLESHIP, measure
from duels import win_share
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from battleship_agents import evaluate, tournament, train
from battleship_agents.evaluation.statistics import plus_minus

ALGORITHMS = ("ppo", "dqn")
WARM_UP = "total_timesteps=8192 eval_games=100"  # reaches every kernel that a run compiles
ONE_CORE = {"total_timesteps": 61_440, "save_interval": 20_480, "eval_interval": 1e9, "threads": 1}
FRESH_SEED = 2718  # no default was chosen on its fleets
SHARES = {
    "Games and labels": {"step_wait"},
    "Choosing shots": {"_read_positions", "explore"},
    "Updates": {"train"},
    "Measuring and saving": {"_record"},
}


def steps_a_second(algorithm: str) -> float:
    """Return the rate that a short run on one core logs for its last third, when all is warm."""
    with tempfile.TemporaryDirectory() as folder:
        train(algorithm, run_dir=folder, eval_games=2, **ONE_CORE)
        return EventAccumulator(folder).Reload().Scalars("time/fps")[-1].value


def steps() -> None:
    """Give the median of five rates."""
    rates = {name: median(steps_a_second(name) for _ in range(5)) for name in ALGORITHMS}
    rows = [[f"`{name}`", f"{rate:,.0f}"] for name, rate in rates.items()]
    report.table("training-steps", ["One core", "Steps a second"], rows)


def whole_run(algorithm: str) -> None:
    """Time the default command from its start to its final table."""
    measure(*BATTLESHIP, "train", algorithm, *WARM_UP.split())
    seconds, memory = measure(*BATTLESHIP, "train", algorithm)
    row = [f"`battleship train {algorithm}`", f"{seconds:.0f}", f"{memory:.0f}"]
    report.table(f"training-{algorithm}", ["", "Seconds", "Peak memory, MB"], [row])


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


def strength(config: str, games: int, **keys: Any) -> list[str]:
    """Train on one thread. Return the steps, the CPU seconds and the shots on fresh fleets."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        run = train(config, run_dir=folder, threads=1, **keys)
        seconds = time.process_time() - start
    (score,) = evaluate([run.agent], games=games, seed=FRESH_SEED + 1 + run.config.seed).values()
    shots = plus_minus(score.adjusted_shots, score.adjusted_ci95)
    return [f"{run.steps:,}", f"{seconds:.0f}", shots]


def unlabelled() -> None:
    """Train the methods that use no label from the hidden fleet. Run it from the repository."""
    names = "ppo-plain", "examples/pqn.yaml"
    rows = [[f"`{name}`", *strength(name, 3000)] for name in names]
    (parity,) = evaluate("parity", games=3000, seed=FRESH_SEED + 1).values()
    rows.append(["`parity`", "", "", plus_minus(parity.adjusted_shots, parity.adjusted_ci95)])
    header = ["3,000 games each", "Steps", "CPU seconds", "Shots, without luck"]
    report.table("training-unlabelled", header, rows)


def sinkings() -> None:
    """Train the default PPO under each kind of sinking."""
    kinds = "unnamed", "silent", "shown", "named"
    rows = [[f"`{kind}`", *strength("ppo", 5000, sinkings=kind)] for kind in kinds]
    header = ["`train ppo`, 5,000 games", "Steps", "CPU seconds", "Shots, without luck"]
    report.table("training-sinkings", header, rows)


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
        timed = [
            (name, cumulative)
            for (path, _, name), (*_, cumulative, _) in stats.stats.items()
            if "training" in Path(path).parts[-3:-1] and Path(path).name != "run.py"
        ]
        parts = (sum(time for name, time in timed if name in names) for names in SHARES.values())
        rows.append([f"`{algorithm}`", *(f"{part / stats.total_tt:.0%}" for part in parts)])
    report.table("training-shares", ["Share of the time", *SHARES], rows)


if __name__ == "__main__":
    PARTS = {algorithm: partial(whole_run, algorithm) for algorithm in ALGORITHMS}
    PARTS |= {part.__name__: part for part in (steps, defaults, imitation, selfplay, shares)}
    PARTS |= {part.__name__: part for part in (unlabelled, sinkings)}
    for chosen in report.parts(*PARTS):
        PARTS[chosen]()
