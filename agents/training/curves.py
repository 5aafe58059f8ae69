"""Learning curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..support.plotting import as_label, new_figure, save_figure
from .state import Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LINE_STYLES = ("--", "-.", ":")
_CLOSE_UP = 1.12  # the close-up reaches this far above the lowest figure


def draw_curve(curve: Sequence[Score], baselines: Mapping[str, float], title: str) -> "Figure":
    """Draw one run's held-out scores, whole and close up, with the baselines' shots as lines."""
    figure = new_figure(9, 4)
    figure.suptitle(as_label(title))
    whole, close = figure.subplots(1, 2)
    for axes in (whole, close):
        draw_band(axes, [score[:3] for score in curve], "this run")
        for index, (name, shots) in enumerate(baselines.items()):
            style = _LINE_STYLES[index % len(_LINE_STYLES)]
            axes.axhline(shots, color="0.35", linestyle=style, linewidth=1, label=name)
        label_steps(axes)
    whole.set(ylabel="mean shots on held-out fleets")
    whole.legend(fontsize="small", loc="upper right")
    ours = min(score.mean_shots for score in curve)
    lowest = min(*(score.mean_shots - score.ci95 for score in curve), *baselines.values())
    close.set(ylabel="the same, close up", ylim=(0.99 * lowest, _CLOSE_UP * ours))
    return figure


def plot_curves(curves: Mapping[str, Sequence[Score]], title: str, path: Path) -> None:
    """Draw held-out mean shots against steps, each curve with its 95% band."""
    figure = new_figure(7, 4.2)
    axes = figure.subplots()
    for name, curve in curves.items():
        draw_band(axes, [score[:3] for score in curve], as_label(name))
    label_steps(axes)
    axes.set(ylabel="mean shots on held-out fleets", title=as_label(title))
    axes.legend(fontsize="small")
    save_figure(figure, path)


def draw_band(axes: "Axes", points: Sequence[Sequence[float]], label: str) -> None:
    """Draw a line through points of steps, mean and 95% margin, with the margin as a band."""
    steps, means, margins = np.array(points).reshape(-1, 3).T
    (line,) = axes.plot(steps, means, marker="o", markersize=3, label=label)
    band = means - margins, means + margins
    axes.fill_between(steps, *band, color=line.get_color(), alpha=0.15, linewidth=0)


def label_steps(axes: "Axes") -> None:
    """Make the horizontal axis one of training steps."""
    from matplotlib.ticker import EngFormatter

    axes.set_xlabel("steps")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
