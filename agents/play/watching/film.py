"""A game's frames as pictures, and as a GIF."""

import io
import math
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from battleship_env import Outcome, Plane, Rules
from battleship_env.arrays import Floats
from battleship_env.rendering import Mark, marks

from ..heat import heat_colours, warmth
from ..waters import Waters
from ..wording import last_answer, possessive
from .frames import Frame

if TYPE_CHECKING:
    from .result import Replay

_PAPER, _INK, _FAINT, _GOLD = "#08131f", "#dce6f0", "#7f93a8", "#ffd166"
_SEA, _CLEARED, _STEEL, _HIT, _SUNK = "#0d2137", "#16395c", "#8795a4", "#d62828", "#7a1717"
_ANSWERS = {Outcome.MISS: _FAINT, Outcome.HIT: "#ff8f8f", Outcome.SUNK: _GOLD}
_GRID, _MARGIN, _TOP, _BOTTOM = 280, 30, 78, 62  # pixels: the least for a grid, and around it
_LARGEST_CELL, _SMALLEST_CELL = 40, 16
_FINER = 4  # cells are drawn this much larger and shrunk, which smooths their edges
_LEVELS = 32  # of warmth, which keeps the palette and so the file small
_MOST_FRAMES, _FRAME_MS, _ROUND_MS, _LAST_MS = 200, 220, 900, 4000


def animate(replay: "Replay", chances: bool) -> bytes:
    """Return a GIF that loops. A very long game shows only every few frames."""
    *frames, last = replay.frames
    shown = [*frames[:: math.ceil(len(replay.frames) / _MOST_FRAMES)], last]
    # With one palette for all, only what changes from frame to frame is stored.
    samples = [
        draw_frame(replay, frame, chances) for frame in (*shown[:: len(shown) // 4 + 1], last)
    ]
    sheet = Image.new("RGB", (samples[0].width, samples[0].height * len(samples)))
    for index, sample in enumerate(samples):
        sheet.paste(sample, (0, index * sample.height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *others = (
        draw_frame(replay, frame, chances).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in shown
    )
    pause = _ROUND_MS if replay.game.rules.salvo else _FRAME_MS * (3 - len(replay.shooters))
    durations, gif = [pause] * len(others) + [_LAST_MS], io.BytesIO()
    first.save(
        gif,
        "GIF",
        save_all=True,
        append_images=others,
        duration=durations if others else _LAST_MS,
        loop=0,
    )
    return gif.getvalue()


def draw_frame(replay: "Replay", frame: Frame, chances: bool = False) -> Image.Image:
    """Draw each shooter's grid under its heat map, with the fleet and the last answer below."""
    game, rules = replay.game, replay.game.rules
    size = _cell_size(rules)
    width, height = max(rules.cols * size, _GRID), rules.rows * size
    whole = len(replay.shooters) * (width + _MARGIN + 10) + _MARGIN - 10
    image = Image.new("RGB", (whole, _TOP + height + _BOTTOM), _PAPER)
    pen = ImageDraw.Draw(image)
    headline = replay.caption(frame) if frame is replay.frames[-1] else replay.title()
    _write(pen, (whole / 2, 20), headline, _INK, 15, whole - 20, bold=True)
    for shooter, waters in enumerate(frame.targets):
        middle = _MARGIN + shooter * (width + _MARGIN + 10) + width // 2
        heat = replay.heat(frame, shooter, chances=chances)
        corner = middle - rules.cols * size // 2, _TOP
        _draw_grid(image, corner, waters, heat.values if heat else None)
        shots = sum(report.player == shooter for report in frame.reports)
        _write(pen, (middle, 47), f"{possessive(game, shooter)} shots: {shots}", _INK, 13, width)
        _draw_fleet(pen, (middle, _TOP + height + 16), waters, width)
        if waters.latest:
            answer, outcome = last_answer(game, waters.latest)
            _write(pen, (middle, _TOP + height + 42), answer, _ANSWERS[outcome], 13, width)
    return image


def _cell_size(rules: Rules) -> int:
    return min(max(_GRID // max(rules.rows, rules.cols), _SMALLEST_CELL), _LARGEST_CELL)


def _draw_grid(
    image: Image.Image, corner: tuple[int, int], waters: Waters, heat: Floats | None
) -> None:
    rules, known, pen = waters.ships.rules, waters.observation, ImageDraw.Draw(image)
    (left, top), size = corner, _cell_size(rules)
    for col in range(rules.cols):
        _write(pen, (left + (col + 0.5) * size, top - 10), ascii_uppercase[col], _FAINT, 11)
    for row in range(rules.rows):
        _write(pen, (left - 11, top + (row + 0.5) * size), str(row + 1), _FAINT, 11)
    levels = warmth(known[Plane.OPEN] * 0.0 if heat is None else heat, known)
    afloat = [ship for ship in range(len(rules.fleet)) if waters.is_afloat(ship)]
    hulls = {cell for ship in afloat for cell in waters.ships.cells(ship)}
    wrecks, latest = waters.wrecks(), {report.cell for report in waters.latest}
    for cell, mark in enumerate(marks(known).ravel().tolist()):
        if mark == Mark.UNKNOWN:
            level = round(levels.item(cell) * _LEVELS) / _LEVELS
            paper, peg = (_STEEL, "ship") if cell in hulls else (heat_colours(level)[1], "")
        elif mark == Mark.HIT:
            paper, peg = _SUNK if cell in wrecks else _HIT, "cross"
        else:
            paper, peg = (_SEA, "dot") if mark == Mark.MISS else (_CLEARED, "dash")
        row, col = divmod(cell, rules.cols)
        image.paste(_tile(size, paper, peg, cell in latest), (left + col * size, top + row * size))


@cache
def _tile(size: int, paper: str, peg: str, ringed: bool) -> Image.Image:
    side = size * _FINER
    tile = Image.new("RGB", (side, side), _PAPER)
    pen, stroke = ImageDraw.Draw(tile), side // 10

    def square(inset: float) -> tuple[float, float, float, float]:
        return side * inset, side * inset, side * (1 - inset) - 1, side * (1 - inset) - 1

    outline = "#ffffff" if ringed else None
    pen.rounded_rectangle(square(1 / size), side / 7, paper, outline, 2 * _FINER)
    low, _, high, _ = square(0.31)
    if peg == "cross":
        pen.line((low, low, high, high), "#ffffff" if paper == _HIT else "#ffb3a7", stroke)
        pen.line((low, high, high, low), "#ffffff" if paper == _HIT else "#ffb3a7", stroke)
    elif peg == "dot":
        pen.ellipse(square(0.38), _INK)
    elif peg == "dash":
        pen.line((low, side / 2, high, side / 2), _FAINT, stroke // 2)
    elif peg == "ship":
        pen.rectangle(square(0.36), "#566371")
    return tile.reduce(_FINER)


def _draw_fleet(
    pen: ImageDraw.ImageDraw, centre: tuple[int, int], waters: Waters, room: int
) -> None:
    """Draw a bar for each ship, which is only an outline once the ship is sunk."""
    lengths = waters.ships.rules.lengths
    unit = min(11, room / (sum(lengths) + len(lengths)))
    x, y = centre[0] - unit * (sum(lengths) + len(lengths) - 1) / 2, centre[1]
    for ship, length in enumerate(lengths):
        fill, outline = (_STEEL, _STEEL) if waters.is_afloat(ship) else (None, _HIT)
        pen.rounded_rectangle(
            (x, y - 4, x + length * unit, y + 4), min(4, unit // 3), fill, outline
        )
        x += (length + 1) * unit


def _write(
    pen: ImageDraw.ImageDraw,
    centre: tuple[float, float],
    text: str,
    ink: str,
    size: int,
    room: float = math.inf,
    *,
    bold: bool = False,
) -> None:
    """Write a line, smaller and then cut short if it needs more than `room`."""
    text = text[:200]
    while _font(size, bold).getlength(text) > room:
        size, text = (size - 1, text) if size > 10 else (size, text[:-2] + "…")
    pen.text(centre, text, ink, _font(size, bold), anchor="mm")


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)
