"""A review as one picture: the chances shot by shot, and every heat map."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from battleship_env import Game, Plane, Rules, cell_name

from ...support.plotting import as_label, new_figure
from ..heat import RAMP, warmth
from ..notes import possessive
from .analysis import PlayerReview
from .text import headline, summary

_WIDTH, _SUMMARY_HEIGHT, _CHART_HEIGHT = 11.0, 1.4, 2.4  # inches
_GAP, _CAPTION = 1, 2  # cells between maps, across and down
_HIT, _MISS, _TAKEN, _BEST = "#e5383b", "#f5f5f5", "#1fb6f2", "#19b36b"


def draw_reviews(game: Game, reviews: list[PlayerReview]) -> Figure:
    """Draw each person's review, one below the other."""
    heights = [
        (_SUMMARY_HEIGHT, _CHART_HEIGHT, _maps_height(len(review.shots), game.rules))
        for review in reviews
    ]
    totals = [sum(parts) for parts in heights]
    figure = new_figure(_WIDTH, sum(totals) + 0.4)
    figure.suptitle(as_label(headline(game)), fontweight="bold")
    panels = figure.subfigures(len(reviews), squeeze=False, height_ratios=totals)[:, 0]
    for panel, review, parts in zip(panels, reviews, heights, strict=True):
        _draw_review(panel, game, review, parts)
    return figure


def _draw_review(
    panel: SubFigure, game: Game, review: PlayerReview, heights: tuple[float, ...]
) -> None:
    words, chart, maps = panel.subplots(3, height_ratios=heights)
    lines = [textwrap.fill(f"{key}: {line}", 140) for key, line in summary(game, review).items()]
    words.set_title(f"{possessive(game, review.player)} game", loc="left")
    words.text(0, 1, as_label("\n".join(lines)), va="top", linespacing=1.5)
    words.axis("off")
    maps.axis("off")
    if review.shots:
        _draw_chances(chart, review)
        _draw_maps(maps, review, game.rules)
    else:
        chart.axis("off")


def _draw_chances(axes: Axes, review: PlayerReview) -> None:
    numbers = [shot.number for shot in review.shots]
    axes.bar(
        numbers, [shot.best_chance for shot in review.shots], color="#cfe8db", label="best cell"
    )
    for hit, marker, colour, label in ((False, "o", _TAKEN, "miss"), (True, "X", _HIT, "hit")):
        shots = [shot for shot in review.shots if shot.hit == hit]
        points = [shot.number for shot in shots], [shot.chance for shot in shots]
        axes.scatter(*points, marker=marker, color=colour, label=label, zorder=3, clip_on=False)
    axes.set(xlabel="shot", ylabel="chance of a hit", ylim=(0, 1), xlim=(0, len(numbers) + 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)


def _sheet_shape(shots: int) -> tuple[int, int]:
    """Return the rows and columns of heat maps."""
    across = max(10, math.isqrt(shots))
    return max(1, math.ceil(shots / across)), across


def _maps_height(shots: int, rules: Rules) -> float:
    down, across = _sheet_shape(shots)
    aspect = down * (rules.rows + _CAPTION) / (across * (rules.cols + _GAP))
    return 0.92 * _WIDTH * min(aspect, 2) + 0.4


def _draw_maps(axes: Axes, review: PlayerReview, rules: Rules) -> None:
    """Draw all the maps as a single image, which is many times faster than an axes for each."""
    down, across = _sheet_shape(len(review.shots))
    height, width = rules.rows + _CAPTION, rules.cols + _GAP
    sheet = np.full((down * height, across * width), np.nan)
    misses, hits, taken, best = np.zeros((4, *sheet.shape), np.bool_)
    costliest = review.costliest
    for index, shot in enumerate(review.shots):
        top, left = index // across * height + _CAPTION, index % across * width
        area = np.s_[top : top + rules.rows, left : left + rules.cols]
        sheet[area] = warmth(shot.chances, shot.observation)
        misses[area], hits[area] = shot.observation[[Plane.MISS, Plane.HIT]]
        taken[area].flat[shot.report.cell] = best[area].flat[shot.best] = True
        caption = f"{shot.number}  {cell_name(shot.report.cell, rules)} {shot.report.outcome}"
        weight = "bold" if shot in costliest else "normal"
        axes.text(left - 0.5, top - 0.9, caption, fontsize=80 / across, fontweight=weight)
    axes.imshow(sheet, LinearSegmentedColormap.from_list("heat", RAMP), vmin=0, vmax=1)
    size = (0.92 * _WIDTH * 72 / sheet.shape[1]) ** 2  # a cell's area in square points
    for cells, area_share, marker, fill, outline in (
        (misses, 0.1, "o", _MISS, "none"),
        (hits, 0.6, "X", _HIT, "none"),
        (best, 1.0, "s", "none", _BEST),
        (taken, 1.0, "o", "none", _TAKEN),
    ):
        y, x = cells.nonzero()
        axes.scatter(x, y, area_share * size, fill, marker=marker, edgecolors=outline)
    title = "Before each shot: brighter is likelier, a ring is the shot, a square the best cell"
    axes.set_title(title, loc="left", fontsize="medium")
