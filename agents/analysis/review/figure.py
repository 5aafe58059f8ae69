"""A review as one picture: the chance of winning, each side's shots, and the heat maps."""

import math
from collections.abc import Callable
from functools import partial
from textwrap import wrap
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from battleship_env import Game, Rules, cell_name
from battleship_env.internal import cell_states

from ...support.plotting import as_label, new_figure
from ..board_image import Highlight, board_image
from ..notes import winner_of
from ..wording import possessive
from .players import PlayerReview
from .shots import Shot
from .text import explained, graph_title, headline, summary
from .timeline import Moment, turning_point

_WIDTH, _LINE_HEIGHT, _CHART_HEIGHT = 11.0, 0.24, 2.2  # inches
_GAP, _CAPTION = 1, 2  # cells between maps, across and down
_SHEET_PIXELS = 1800
_HIT, _MISS, _BEST, _POOR = "#e5383b", "#1fb6f2", "#19b36b", "#f2a33c"


class _Panel(NamedTuple):
    """A strip of the picture: its height in inches, and what fills it."""

    height: float
    draw: Callable[[Axes], None]


def draw_review(
    game: Game,
    sides: list[PlayerReview],
    course: list[Moment],
    mapped: list[PlayerReview],
    lines: dict[str, str],
) -> Figure:
    """Draw the course of the game, and below it each side's shots, with maps if it is `mapped`."""
    parts = [_words("", lines)] if lines else []
    if course:
        parts.append(_Panel(_CHART_HEIGHT, partial(_draw_course, game, course)))
    for side in sides:
        parts.append(_words(f"{possessive(game, side.player)} game", summary(game, side)))
        if side.is_graded:
            parts.append(_Panel(_CHART_HEIGHT, partial(_draw_chances, side)))
        if side.shots and side in mapped:
            parts.append(_maps(side, game.rules))
    heights = [part.height for part in parts]
    figure = new_figure(_WIDTH, sum(heights) + 0.5 * len(parts))
    figure.suptitle(as_label(headline(game)), fontweight="bold")
    strips = figure.subplots(len(parts), squeeze=False, height_ratios=heights)[:, 0]
    for part, axes in zip(parts, strips, strict=True):
        part.draw(axes)
    return figure


def _words(title: str, sentences: dict[str, str]) -> _Panel:
    lines = [each for key, line in sentences.items() for each in wrap(f"{key}: {line}", 130)]

    def draw(axes: Axes) -> None:
        axes.set_title(as_label(title), loc="left", fontweight="bold")
        axes.text(0, 1, as_label("\n".join(lines)), va="top", linespacing=1.5)
        axes.axis("off")

    return _Panel(_LINE_HEIGHT * len(lines), draw)


def _draw_course(game: Game, course: list[Moment], axes: Axes) -> None:
    """Plot player 0's chance against the mean of both sides' shots, which grows with each."""
    shots, chances = [sum(each.shots) / 2 for each in course], [each.chance for each in course]
    for limit, colour in ((np.maximum, _BEST), (np.minimum, _HIT)):
        axes.fill_between(
            shots, limit(chances, 0.5), 0.5, step="post", color=colour, alpha=0.3, linewidth=0
        )
    axes.step(shots, chances, where="post", color="#263238", clip_on=False)
    if swing := turning_point(course, winner_of(game)):
        point = sum(swing[1].shots) / 2, swing[1].chance
        axes.plot(*point, "o", color=_POOR, label="turning point", zorder=3)
    axes.set_title(as_label(graph_title(game)), loc="left")
    axes.set(xlabel="shots a side", xlim=(0, shots[-1]))
    _format_axes(axes)


def _format_axes(axes: Axes) -> None:
    """Give a chart of chances by shot its scales and its legend."""
    axes.set_ylim(0, 1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, frameon=False)


def _draw_chances(review: PlayerReview, axes: Axes) -> None:
    for is_poor, colour, label in ((False, "#cfe8db", "best cell"), (True, _POOR, "poor shot")):
        if shots := [shot for shot in review.shots if bool(shot.label) == is_poor]:
            bars = [shot.number for shot in shots], [shot.best_chance for shot in shots]
            axes.bar(*bars, color=colour, alpha=0.5 if is_poor else 1, label=label)
    for hit, marker, colour, label in ((False, "o", _MISS, "miss"), (True, "X", _HIT, "hit")):
        shots = [shot for shot in review.shots if shot.hit == hit]
        points = [shot.number for shot in shots], [shot.chance for shot in shots]
        axes.scatter(*points, marker=marker, color=colour, label=label, zorder=3, clip_on=False)
    if helped := [shot.number for shot in review.shots if shot.help]:
        axes.plot(helped, [0] * len(helped), "^", color="#263238", label="helped", clip_on=False)
    axes.set(xlabel="shot", ylabel="chance of a hit", xlim=(0, len(review.shots) + 1))
    _format_axes(axes)


def _maps(side: PlayerReview, rules: Rules) -> _Panel:
    """Put all the heat maps on one sheet, which is many times faster than an axes for each."""
    shots, costliest = side.per_volley, side.costliest
    across = max(10, math.isqrt(len(shots)))
    size = max(4, _SHEET_PIXELS // (across * (rules.cols + _GAP)))
    width, height = (rules.cols + _GAP) * size, (rules.rows + _CAPTION) * size
    sheet = Image.new("RGB", (across * width, math.ceil(len(shots) / across) * height), "white")
    title = "Before each shot: brighter is likelier, a ring is the shot, a square the best cell"
    if rules.has_volleys:
        title = "Before each volley: brighter is likelier, rings are its shots, squares expert's"
    key = wrap(" ".join(map(explained, side.poor_shots)), 130)

    def draw(axes: Axes) -> None:
        for index, shot in enumerate(shots):
            left, top = index % across * width, index // across * height + _CAPTION * size
            rivals, states = shot.volley.rivals, cell_states(shot.observation, rules)
            marks = {Highlight.BEST: list(rivals.values()), Highlight.CHOSEN: list(rivals)}
            sheet.paste(board_image(states, shot.chances, size, marks), (left, top))
            weight, caption = "bold" if shot in costliest else "normal", _caption(shot, rules)
            axes.text(left, top - 0.4 * size, caption, fontsize=64 / across, fontweight=weight)
        axes.imshow(sheet)
        axes.set_title("\n".join([title, *key]), loc="left", fontsize="medium")
        axes.axis("off")

    return _Panel(0.92 * _WIDTH * min(sheet.height / sheet.width, 2), draw)


def _caption(shot: Shot, rules: Rules) -> str:
    if rules.has_volleys:
        return f"volley {shot.volley.number}: {shot.volley.grade:.0%}"
    return (
        f"{shot.number}  {cell_name(shot.report.cell, rules)} {shot.label or shot.report.outcome}"
    )
