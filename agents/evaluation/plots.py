"""Pictures of evaluations and tournaments."""

from collections.abc import Mapping, Sequence

import numpy as np

from battleship_env.arrays import Floats, Ints

from ..support.plotting import Figure, as_label, new_figure


def finishes_figure(games: Mapping[str, Ints], title: str) -> Figure:
    """Draw, for each agent, the share of games finished by each shot."""
    figure = new_figure(7, 4.2)
    axes = figure.subplots()
    last = max(shots.max() for shots in games.values())
    for name, shots in games.items():
        finished = np.bincount(shots, minlength=last + 1).cumsum() / len(shots)
        label = f"{as_label(name)} ({shots.mean():.1f})"
        axes.step(np.arange(last + 1), 100 * finished, where="post", label=label)
    axes.set(xlabel="shots", ylabel="games finished (%)", title=as_label(title), xlim=(0, last + 1))
    axes.grid(alpha=0.3)
    axes.legend(title="agent (mean shots)", loc="upper left")
    return figure


def misses_figure(misses: Mapping[str, tuple[float, float]], title: str) -> Figure:
    """Draw where each agent loses its shots: hunting for a ship, or finishing one."""
    figure = new_figure(7, 1.6 + 0.4 * len(misses))
    axes = figure.subplots()
    rows, left = np.arange(len(misses)), np.zeros(len(misses))
    for phase, label in enumerate(("hunting for a ship", "finishing one")):
        widths = [each[phase] for each in misses.values()]
        bars = axes.barh(rows, widths, left=left, label=label)
        axes.bar_label(bars, fmt="%.1f", label_type="center", color="white")
        left = left + widths
    axes.set_yticks(rows, [as_label(name) for name in misses])
    axes.invert_yaxis()
    axes.set(xlabel="misses per game", title=as_label(title))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def win_rates_figure(names: Sequence[str], rates: Floats, title: str) -> Figure:
    """Draw the matrix of how often each row's agent beats each column's."""
    figure = new_figure(3.5 + 0.6 * len(names), 2.2 + 0.6 * len(names))
    axes = figure.subplots()
    image = axes.imshow(100 * rates, cmap="RdBu", vmin=0, vmax=100)
    for (row, col), rate in np.ndenumerate(rates):
        if row != col:
            colour = "white" if abs(rate - 0.5) > 0.3 else "black"
            axes.text(col, row, f"{100 * rate:.1f}", ha="center", va="center", color=colour)
    labels = [as_label(name) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), labels)
    axes.set_title(as_label(title))
    figure.colorbar(image, label="row's wins against column (%)")
    return figure
