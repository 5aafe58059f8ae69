"""Learning curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..support.plotting import as_label, new_figure, save_figure
from .state import Score


def plot_curves(curves: Mapping[str, Sequence[Score]], title: str, path: Path) -> None:
    """Draw held-out mean shots against steps, each curve with its 95% band."""
    from matplotlib.ticker import EngFormatter

    figure = new_figure(7, 4.2)
    axes = figure.subplots()
    for name, curve in curves.items():
        steps, means, margins = np.array(curve).reshape(-1, 3).T
        (line,) = axes.plot(steps, means, marker="o", markersize=3, label=as_label(name))
        band = means - margins, means + margins
        axes.fill_between(steps, *band, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel="steps", ylabel="mean shots on held-out fleets", title=as_label(title))
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    save_figure(figure, path)
