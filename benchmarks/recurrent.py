"""Recurrent PPO on the memory tasks, with its curves and an ablation, and beside a control.

Runs are kept under `runs/benchmark-recurrent/`, and one that has finished is not trained again.
"""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import report
from memory_tasks import POPGYM, deal, play_in_popgym

from battleship_agents import evaluate, load, train
from battleship_agents.evaluation.statistics import mean_and_margin, plus_minus
from battleship_agents.support.plotting import new_figure, save_figure
from battleship_env.envs.memory_tasks import MEMORY_TASKS

SEEDS, GAMES, THEIR_GAMES = 3, 2000, 1000
RUNS = Path("runs/benchmark-recurrent")
PICTURE = Path(__file__).parents[1] / "docs/images/memory-curves.png"
PUBLISHED = {"popgym-easy": -0.226, "popgym-medium": -0.337, "popgym-hard": -0.369, "pobax": 20.0}
SMALL = {"channels": 128, "encoder": "token", "blocks": 1}
ABLATION = {
    "the recipe": {},
    "`network=gru`": {"network": "gru"},
    "`gamma=0.9`": {"gamma": 0.9},
    "`encoder=dense`": {"network_kwargs": SMALL | {"encoder": "dense"}},
    "`n_steps=16`, not whole games": {"n_steps": 16},
}


def trained(name: str, config: str, **keys: Any) -> tuple[Any, dict[str, Any]]:
    """Return the best agent of a run on one thread, and its curve and processor seconds."""
    folder = RUNS / name
    if not (summary := folder / "summary.json").exists():
        start, resume = time.process_time(), folder.exists()
        run = train(config, run_dir=folder, threads=1, device="cpu", resume=resume, **keys)
        curve = [(each.steps, each.mean_return) for each in run.curve]
        summary.write_text(json.dumps({"curve": curve, "seconds": time.process_time() - start}))
    return load(folder), json.loads(summary.read_text())


def shipped(task: str, seed: int) -> tuple[Any, dict[str, Any]]:
    """Return a run of the shipped config for a task."""
    config = "memory-popgym" if task in POPGYM else "memory-pobax"
    return trained(f"{task}-{seed}", config, task=task, seed=seed)


def tasks() -> None:
    """Score three seeds of each task on fresh fleets. Intervals are over the seeds."""
    rows, figure = [], new_figure(11, 3)
    for axes, name in zip(figure.subplots(1, 4), MEMORY_TASKS, strict=True):
        agents, runs = zip(*(shipped(name, seed) for seed in range(SEEDS)), strict=True)
        scores = evaluate(dict(enumerate(agents)), task=name, games=GAMES, seed=23)
        means, digits = [each.mean_return for each in scores.values()], 3 if name in POPGYM else 1
        theirs = [
            play_in_popgym(agent, deal(name, THEIR_GAMES), np.random.default_rng(0)).mean()
            for agent in (agents if name in POPGYM else ())
        ]
        rows.append(
            [
                f"`{name}`",
                plus_minus(*mean_and_margin(means), digits=digits),
                ", ".join(f"{mean:.{digits}f}" for mean in means),
                plus_minus(*mean_and_margin(theirs), digits=digits) if theirs else "",
                f"{max(run['curve'][-1][0] for run in runs) / 1e6:.1f}",
                f"{np.mean([run['seconds'] for run in runs]):.0f}",
            ]
        )
        draw(axes, name, runs)
    header = ["Task", "Return", f"Each seed, {GAMES:,} games", f"In POPGym, {THEIR_GAMES:,} games"]
    report.table("recurrent-tasks", [*header, "Million steps", "CPU seconds"], rows)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    save_figure(figure, PICTURE)


def draw(axes: Any, name: str, runs: Any) -> None:
    """Draw each seed's validation returns among the task's marks."""
    task = MEMORY_TASKS[name]
    for seed, run in enumerate(runs):
        steps, returns = np.array(run["curve"]).T
        axes.plot(steps / 1e6, returns, color="C0", label=None if seed else "linear, each seed")
    ceiling = evaluate("reference", task=name, games=300)["reference"].mean_return
    axes.axhline(ceiling, color="C2", linestyle="--", label="reference")
    axes.axhline(PUBLISHED[name], color="C3", linestyle="-.", label="the paper's best")
    floors = (False, "--", "random, no repeats"), (True, ":", "random")
    for repeats, style, label in floors:
        floor = task.random_return(repeats=repeats) if name in POPGYM or not repeats else np.nan
        axes.axhline(floor, color="grey", linestyle=style, label=label)
    axes.set(title=name, xlabel="million steps", ylabel="return")


def ablation() -> None:
    """Change one thing at a time, in one seed of a million steps on POPGym Easy."""
    rows, short = [], {"total_timesteps": 1_000_000, "network_kwargs": SMALL, "eval_games": 256}
    for number, (label, keys) in enumerate(ABLATION.items()):
        agent, _ = trained(f"ablation-{number}", "memory-popgym", **short | keys)
        score = evaluate({"it": agent}, task="popgym-easy", games=GAMES, seed=23)["it"]
        rows.append([label, plus_minus(score.mean_return, score.return_ci95, digits=3)])
    report.table("recurrent-ablation", ["Change", f"Return, {GAMES:,} games"], rows)


def control() -> None:
    """Train the shipped config with and without its memory. Intervals are over the seeds."""
    rows = []
    for network in ("gru", "none"):
        runs = [trained(f"{network}-{s}", "memory", network=network, seed=s) for s in range(SEEDS)]
        scores = evaluate({str(seed): run[0] for seed, run in enumerate(runs)}, games=5000)
        means = [score.mean_shots for score in scores.values()]
        each = ", ".join(plus_minus(score.mean_shots, score.ci95) for score in scores.values())
        seconds = sum(run[1]["seconds"] for run in runs) / SEEDS
        rows.append([f"`{network}`", plus_minus(*mean_and_margin(means)), each, f"{seconds:.0f}"])
    for name, score in evaluate(["reference", "random"], runs[0][0].rules, games=5000).items():
        rows.append([f"`{name}`", plus_minus(score.mean_shots, score.ci95), "", ""])
    header = ["Agent", "Mean shots", "Each seed, 5,000 games", "CPU seconds a run"]
    report.table("recurrent-control", header, rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (tasks, ablation, control)}
    for chosen in report.parts(*PARTS):
        PARTS[chosen]()
