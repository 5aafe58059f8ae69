"""The plot of one run's learning curve, and its parts that a comparison shares."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from ..support.plotting import Figure, as_label, new_figure
from .resume_state import Validation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE_STYLES = ("--", "-.", ":")
_CLOSE_UP = 1.05  # the close-up's top, as a multiple of the run's lowest score


def draw_curve(curve: Sequence[Validation], baselines: Mapping[str, float], title: str) -> Figure:
    """Draw a run's held-out shots, or its returns on a task, with the baselines' as lines.

    Beside shots stands the win rate if the run has one, and else the end of the curve close up.
    """
    figure = new_figure(9, 4)
    figure.suptitle(as_label(title))
    figure.set_layout_engine("none")  # fitting the margins would double the time to draw
    margins = {"left": 0.07, "right": 0.98, "bottom": 0.12, "top": 0.9, "wspace": 0.22}
    if curve[-1].mean_return is not None:
        draw_returns(axes := figure.subplots(gridspec_kw=margins), curve, "this run")
        draw_marks(axes, baselines)
        axes.legend(fontsize="small", loc="center right")
        return figure
    left, right = figure.subplots(1, 2, gridspec_kw=margins)
    has_wins = any(score.win_rate is not None for score in curve)
    for axes in [left] if has_wins else [left, right]:
        draw_shots(axes, curve, "this run")
        draw_marks(axes, baselines)
    left.legend(fontsize="small", loc="upper right")
    if has_wins:
        draw_wins(right, curve)
        right.axhline(50, color="0.35", linewidth=1)
    else:
        ours = min(score.mean_shots for score in curve)
        lowest = min(*(score.mean_shots - score.ci95 for score in curve), *baselines.values())
        right.set(ylabel="the same, close up", ylim=(0.995 * lowest, _CLOSE_UP * ours))
    return figure


def draw_shots(axes: "Axes", curve: Sequence[Validation], label: str) -> None:
    """Draw the mean shots of a curve."""
    points = [(score.steps, score.mean_shots, score.ci95 or 0) for score in curve]
    _draw_band(axes, points, label, "mean shots on held-out fleets")


def draw_returns(axes: "Axes", curve: Sequence[Validation], label: str) -> None:
    """Draw the mean returns of a curve on a memory task."""
    points = [(s.steps, s.mean_return or 0, s.return_ci95 or 0) for s in curve]
    _draw_band(axes, points, label, "mean return on held-out fleets")


def draw_marks(axes: "Axes", marks: Mapping[str, float]) -> None:
    """Draw other agents' scores as level lines."""
    for (name, score), style in zip(marks.items(), cycle(_LINE_STYLES)):
        axes.axhline(score, color="0.35", linestyle=style, linewidth=1, label=name)


def draw_wins(axes: "Axes", curve: Sequence[Validation]) -> None:
    """Draw the win rates. A curve with none draws an empty line, so the next keeps its colour."""
    duels = [(s.steps, s.win_rate, s.win_ci95 or 0) for s in curve if s.win_rate is not None]
    points = [(steps, 100 * rate, 100 * margin) for steps, rate, margin in duels]
    _draw_band(axes, points, "", "held-out games won (%)")


def _draw_band(axes: "Axes", points: Sequence[Sequence[float]], label: str, ylabel: str) -> None:
    """Draw a line through points of steps, mean and 95% margin, with the margin as a band."""
    from matplotlib.ticker import EngFormatter

    steps, means, margins = np.array(points).reshape(-1, 3).T
    (line,) = axes.plot(steps, means, marker="o", markersize=3, label=label)
    band = means - margins, means + margins
    axes.fill_between(steps, *band, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel="steps", ylabel=ylabel)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
