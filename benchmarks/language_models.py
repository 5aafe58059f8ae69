"""The language-model benchmark: the coverage of its intervals, its marks, and a real small model.

The part `model` needs transformers and accelerate, and is passed over without them.
"""

import importlib.util
import tempfile

import numpy as np
import report

from battleship_agents import load
from battleship_agents.evaluation.control_variate import without_luck
from battleship_agents.evaluation.few_games import with_pilot_weights
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.evaluation.statistics import mean_and_margin, plus_minus
from battleship_agents.llm.tasks import MARKS
from battleship_env import Rules
from battleship_env.internal import uniform_placer

POOL, SAMPLES, GAMES = 5000, 2000, 20
MODEL, SMALL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct", "rows=5,cols=5,fleet=3-2"


class Erratic:
    """Fires as `density`, but half the time at random."""

    def __init__(self):
        self.shooters = load("density"), load("random")

    def act(self, observations, rng):
        """Return either shooter's cell."""
        cells = [each.act(observations, rng) for each in self.shooters]
        return np.where(rng.random(len(observations)) < 0.5, *cells)


class Sweeper:
    """Fires in reading order, as a weak model may."""

    def act(self, observations, rng):
        """Return the first open cell."""
        return observations[:, 0].reshape(len(observations), -1).argmax(axis=1)


def coverage() -> None:
    """Draw many sets of 20 games from a pool, and count the intervals that hold the pool's mean."""
    rules, rng, rows = Rules(), np.random.default_rng(31), []
    agents = {"`random`": load("random"), "reading order": Sweeper()}
    agents |= {"`density`, half at random": Erratic(), "`parity`": load("parity")}
    for name, agent in (agents | {"`density`": load("density")}).items():
        pool = []

        def keep(*games, pool=pool):
            pool.extend(games[:3])
            return without_luck(*games)

        layouts = uniform_placer(rules).place(POOL, rng)
        truth = play_fleets(agent, rules, layouts, rng, uniform=True, adjust=keep).adjusted.mean()
        found = []
        for _ in range(SAMPLES):
            chosen = rng.choice(POOL, GAMES, replace=False)
            games = [each[chosen] for each in pool]
            found.append(
                [mean_and_margin(games[1]), mean_and_margin(with_pilot_weights(*games, rules))]
            )
        row = [name]
        for means, margins in np.transpose(found, (1, 2, 0)):
            row += [f"±{margins.mean():.1f}", f"{np.mean(abs(means - truth) <= margins):.1%}"]
        rows.append([*row, plus_minus(*mean_and_margin(means - truth), "+")])
    header = [f"{GAMES} classic games, {SAMPLES:,} times", "Plain", "Covers", "Without luck"]
    report.table("llm-coverage", [*header, "Covers", "Bias"], rows)


def run(task: str, model: object, options: dict | None = None, **arguments: object) -> dict:
    """Run a task, and return its metrics."""
    from inspect_ai import eval as inspect_eval

    with tempfile.TemporaryDirectory() as logs:
        (log,) = inspect_eval(
            f"battleship_agents/{task}",
            model,
            task_args=arguments,
            log_dir=logs,
            display="none",
            **(options or {}),
        )
        assert log.status == "success", log.error
        return {name: each.value for name, each in log.results.scores[0].metrics.items()}


def figure(found: dict, name: str) -> str:
    """Write a metric with its margin."""
    return plus_minus(found[name], found[f"{name}_ci95"])


def marks() -> None:
    """Report the marks of both tasks at their defaults, as a silent model's run gives them."""
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def say_nothing(*_):
        return ModelOutput.from_content("mockllm", "").model_copy(update={"usage": ModelUsage()})

    silent = get_model("mockllm/model", custom_outputs=say_nothing)
    positions, games = run("positions", silent), run("games", silent, attempts=1)
    rows = [
        [
            f"`{name}`",
            *(figure(games, f"{name}_{key}") for key in ("mean_shots", "adjusted_shots")),
            figure(positions, f"{name}_score"),
        ]
        for name in MARKS
    ]
    header = ["Mark", "`games`: shots in 20 games", "Without luck", "`positions`: score on 300"]
    report.table("llm-marks", header, rows)


def model() -> None:
    """Put a small model through both tasks. Its games are on a small board, since it is slow."""
    if not importlib.util.find_spec("transformers"):
        return
    options = {"model_args": {"do_sample": False, "dtype": "bfloat16"}, "max_tokens": 40}
    positions = run("positions", MODEL, options, count=60)
    games = run("games", MODEL, options, rules=SMALL, count=10, attempts=1)
    rows = [
        [
            "`positions`: score on 60, classic",
            *(figure(positions, n) for n in ("score", "random_score")),
        ],
        ["`positions`: illegal replies", f"{positions['illegal_rate']:.0%}", ""],
        [
            "`games`: shots in 10 games, 5×5",
            *(figure(games, n) for n in ("mean_shots", "random_mean_shots")),
        ],
        [
            "`games`: without luck",
            *(figure(games, n) for n in ("adjusted_shots", "random_adjusted_shots")),
        ],
        ["`games`: accuracy", figure(games, "accuracy"), ""],
        ["`games`: illegal replies", f"{games['illegal_rate']:.0%}", ""],
    ]
    report.table("llm-small-model", ["", "SmolLM2-135M-Instruct", "`random`"], rows)


if __name__ == "__main__":
    for part in report.parts("coverage", "marks", "model"):
        globals()[part]()
