"""Runs that differ only in their seed, and their mean learning curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from battleship_env import InputError, Rules
from battleship_env.internal import MEMORY_TASKS, describe_rules

from ...evaluation.evaluate import evaluate
from ...evaluation.statistics import mean_and_margin
from ..config import Config
from ..config.settings import read_settings
from ..resume_state import Validation, read_history
from ..run_folder import RESUME
from .outside import is_outside, read_outside_curve

MARK_GAMES = 200
# Each figure of a `Validation`, and its margin if it has one.
_FIGURES = {
    "mean_shots": "ci95",
    "win_rate": "win_ci95",
    "rating": None,
    "mean_return": "return_ci95",
}


@dataclass(frozen=True)
class RunGroup:
    """Runs with the same settings and different seeds.

    Attributes:
        label: The group's name in tables and plots.
        folders: The runs' folders.
        curves: Each run's held-out scores.
        curve: Their mean. Its 95% margins are over the seeds or, with one seed, over its games.
        measured_on: The rules, and whatever else sets these scores apart from others, in words.
            It is empty for curves that another program logged.
        task: The name of the memory task that gives the returns, if there is one.
    """

    label: str
    folders: list[Path]
    curves: list[list[Validation]]
    curve: list[Validation]
    measured_on: str = ""
    task: str | None = None

    @property
    def final(self) -> Validation:
        """The last mean score. Groups are ranked by it, since luck flatters the best of several."""
        return self.curve[-1]

    def to_data(self) -> dict[str, Any]:
        """Return the final figures, the mean curve and each run's own, as lists and dicts."""
        return {
            "label": self.label,
            "measured_on": self.measured_on,
            "seeds": len(self.folders),
            **self.final._asdict(),
            "curve": [score._asdict() for score in self.curve],
            "runs": [
                {"folder": str(folder), "curve": [score._asdict() for score in curve]}
                for folder, curve in zip(self.folders, self.curves, strict=True)
            ],
        }


def read_group(label: str, folders: Sequence[Path]) -> RunGroup:
    """Read the curves of some runs, which may still be training."""
    curves = []
    for folder in folders:
        state = folder / RESUME
        if is_outside(folder):
            curve = read_outside_curve(folder)
        elif not (curve := read_history(state).curve if state.exists() else []):
            raise InputError(f"{folder} has no scores: its {RESUME} is missing or holds none yet")
        curves.append(curve)
    if not (mean := mean_curve(curves)):
        raise InputError(f"the runs of {label} were measured over steps that do not overlap")
    configs = [read_settings(folder).validate() for folder in folders if not is_outside(folder)]
    if len(games := {describe_rules(config.rules) for config in configs}) > 1:
        differing = " and ".join(sorted(games))
        raise InputError(f"the runs of {label} cannot be averaged: their rules are {differing}")
    measured_on = "; ".join(sorted(set(map(_measured_on, configs))))
    task = getattr(configs[0], "task", None) if configs else None
    return RunGroup(label, list(folders), curves, mean, measured_on, task)


def _measured_on(config: Config) -> str:
    """Describe a run's held-out games. Past checkpoints, `self`, play no part in its score."""
    parts = [getattr(config, "task", None) or f"{describe_rules(config.rules)} rules"]
    opponents = sorted(name for name in config.opponents if name.strip().lower() != "self")
    if opponents:
        parts.append(f"against {' and '.join(opponents)}")
    if config.placement and (opponents or config.placement.lower() != "uniform"):
        parts.append(f"placement {config.placement}")
    if not getattr(config, "use_mask", True):
        parts.append("no mask")
    return ", ".join(parts)


@cache
def task_marks(name: str) -> dict[str, tuple[float, float | None]]:
    """Return a memory task's ceiling and floors, as mean returns with their 95% margins."""
    task, best = (
        MEMORY_TASKS[name],
        evaluate("reference", task=name, games=MARK_GAMES),
    )
    return {
        "reference": (best["reference"].mean_return or 0, best["reference"].return_ci95),
        "random, no repeats": (task.random_return(repeats=False), None),
        "random": (task.random_return(repeats=True), None),
    }


def mean_curve(curves: Sequence[Sequence[Validation]]) -> list[Validation]:
    """Average curves over the steps that they all span, so that every point has every seed.

    A run that was not measured at one of the others' steps is interpolated there.
    """
    if len(curves) == 1:
        return list(curves[0])
    first, last = max(curve[0].steps for curve in curves), min(curve[-1].steps for curve in curves)
    steps = sorted({s.steps for curve in curves for s in curve if first <= s.steps <= last})
    points: list[dict[str, Any]] = [{"steps": step} for step in steps]
    for figure, margin in _FIGURES.items():
        known = [[(score.steps, getattr(score, figure)) for score in curve] for curve in curves]
        if any(value is None for pairs in known for _, value in pairs):
            continue
        by_run = np.array([np.interp(steps, *np.transpose(pairs)) for pairs in known])
        for point, over_seeds in zip(points, by_run.T, strict=True):
            point[figure], spread = mean_and_margin(over_seeds)
            if margin:
                point[margin] = spread
    return [Validation(**point) for point in points]


def value_text(value: object) -> str:
    """Write a config's value much as it would be typed on the command line."""
    if isinstance(value, Rules):
        return describe_rules(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {value_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(value_text, value)) + "]"
    if isinstance(value, bool | None):
        return {True: "true", False: "false", None: "null"}[value]
    return str(value)


def label_of(values: Mapping[str, str]) -> str:
    """Name a group after the values that set it apart."""
    return " ".join(f"{key}={text}" for key, text in values.items())
