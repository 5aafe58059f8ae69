"""What recurrent PPO reaches against its control without memory, and on POPGym's easiest task."""

import tempfile
import time
from typing import Any

import numpy as np
import report

from battleship_agents import evaluate, train
from battleship_agents.evaluation.statistics import mean_and_margin, plus_minus
from battleship_env.envs.memory_tasks import MEMORY_TASKS

SEEDS, GAMES = 3, 5000


def trained(config: str, **keys: Any) -> tuple[Any, int, float]:
    """Return the best agent of a run on one thread, its steps, and the CPU seconds that it took."""
    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        run = train(config, run_dir=f"{folder}/run", threads=1, device="cpu", **keys)
    return run.agent, run.steps, time.process_time() - start


def control() -> None:
    """Train the shipped config with and without its memory. Intervals are over the seeds."""
    rows = []
    for network in ("gru", "none"):
        runs = [trained("memory", network=network, seed=seed) for seed in range(SEEDS)]
        scores = evaluate({str(seed): run[0] for seed, run in enumerate(runs)}, games=GAMES)
        means = [score.mean_shots for score in scores.values()]
        each = ", ".join(plus_minus(score.mean_shots, score.ci95) for score in scores.values())
        seconds = sum(run[2] for run in runs) / SEEDS
        rows.append([f"`{network}`", plus_minus(*mean_and_margin(means)), each, f"{seconds:.0f}"])
    for name, score in evaluate(["reference", "random"], runs[0][0].rules, games=GAMES).items():
        rows.append([f"`{name}`", plus_minus(score.mean_shots, score.ci95), "", ""])
    header = ["Agent", "Mean shots", f"Each seed, {GAMES:,} games", "CPU seconds a run"]
    report.table("recurrent-control", header, rows)


def popgym() -> None:
    """Train one seed on POPGym Easy as it is published, and one that is given the mask."""
    task = MEMORY_TASKS["popgym-easy"]
    agent, steps, seconds = trained("memory-popgym")
    scores = evaluate({"gru": agent, "reference": "reference"}, task="popgym-easy", games=GAMES)
    gru, reference = (as_return(s.mean_return, s.return_ci95) for s in scores.values())
    rows = [
        ["random fire, with repeats", f"{task.random_return(repeats=True):.3f}", "", ""],
        ["`gru` without the mask, as published", gru, f"{steps:,}", f"{seconds:.0f}"],
        ["random fire, without repeats", f"{task.random_return(repeats=False):.3f}", "", ""],
    ]
    agent, steps, seconds = trained("memory-popgym", use_mask=True, total_timesteps=1_500_000)
    shots = evaluate({"gru": agent}, games=GAMES)["gru"].shots
    masked = task.returns(shots, np.full(GAMES, sum(task.rules.lengths)))
    rows += [
        [
            "`gru` with the mask",
            as_return(*mean_and_margin(masked)),
            f"{steps:,}",
            f"{seconds:.0f}",
        ],
        ["`reference`", reference, "", ""],
    ]
    header = ["Agent", f"Return, {GAMES:,} games", "Steps", "CPU seconds"]
    report.table("recurrent-popgym", header, rows)


def as_return(mean: float | None, margin: float | None) -> str:
    """Show a return, which lies between -1 and 1, with its 95% interval."""
    return f"{mean:.3f} ± {margin:.3f}"


if __name__ == "__main__":
    for part in report.parts("control", "popgym"):
        {"control": control, "popgym": popgym}[part]()
