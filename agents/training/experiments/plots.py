"""The figure of a comparison or a sweep."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...support.plotting import as_label, new_figure
from ..plots import draw_marks, draw_returns, draw_shots, draw_wins
from .run_groups import RunGroup, task_marks

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

MAX_CURVES = 10  # matplotlib has ten colours
MAX_RANKINGS = 8
_CLOSE_UP = (0.97, 1.12)  # its range, as multiples of the lowest mean


def draw_rankings(rankings: Mapping[str, Sequence[RunGroup]]) -> "Figure":
    """Draw each ranking on axes of its own, one below the other, under the name of its games."""
    shown = list(rankings.items())[:MAX_RANKINGS]
    any_duels = any(g.final.win_rate is not None for _, ranking in shown for g in ranking)
    heights = [4 + 0.2 * len(ranking[:MAX_CURVES]) for _, ranking in shown]
    figure = new_figure(13 if any_duels else 9.5, sum(heights) or 4)
    if len(shown) == 1:
        _draw_ranking(figure, *shown[0])
    elif shown:
        panels = figure.subfigures(len(shown), height_ratios=heights, squeeze=False).flat
        for panel, (games, ranking) in zip(panels, shown, strict=True):
            _draw_ranking(panel, games, ranking)
    if len(shown) < len(rankings):
        figure.suptitle(f"The first {len(shown)} of {len(rankings)} rankings")
    return figure


def _draw_ranking(figure: "Figure | SubFigure", games: str, groups: Sequence[RunGroup]) -> None:
    """Draw the first groups' returns, or else their shots, whole and close up, and any win rates.

    Curves start near random fire, so only the close-up shows how they differ at the end.
    """
    shown = groups[:MAX_CURVES]
    seeds = [f" ({len(group.folders)} seeds)" * (len(group.folders) > 1) for group in shown]
    curves = {as_label(g.label) + count: g.curve for g, count in zip(shown, seeds, strict=True)}
    if all(group.final.mean_return is not None for group in shown):
        whole = figure.subplots()
        for label, curve in curves.items():
            draw_returns(whole, curve, label)
        if task := next((group.task for group in groups if group.task), None):
            draw_marks(whole, {name: mean for name, (mean, _) in task_marks(task).items()})
    else:
        any_duels = any(group.final.win_rate is not None for group in shown)
        whole, close, *wins = figure.subplots(1, 2 + any_duels)
        for label, curve in curves.items():
            for axes in (whole, close):
                draw_shots(axes, curve, label)
            for axes in wins:
                draw_wins(axes, curve)
                axes.set_ylim(0, 100)
        means = [score.mean_shots for group in shown for score in group.curve]
        # An interval over two or three seeds can be many times as wide as the curves' own range.
        whole.set_ylim(0.95 * min(means), 1.03 * max(means))
        close.set(ylabel="the same, close up", ylim=[share * min(means) for share in _CLOSE_UP])
    figure.legend(handles=whole.lines, loc="outside lower center", fontsize="small", frameon=False)
    best = f", best {len(shown)} of {len(groups)}" if len(shown) < len(groups) else ""
    figure.suptitle(f"Learning curves with 95% intervals, {as_label(games)}{best}")
