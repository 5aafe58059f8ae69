"""A game's frames as pictures, and as a GIF."""

import io
import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from string import ascii_uppercase

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from battleship_env import Game, Outcome
from battleship_env.arrays import Floats

from ..board_image import FAINT, INK, PAPER, RED, STEEL, Highlight, board_image
from ..board_view import BoardView
from ..wording import last_answer, possessive
from .frames import Frame

_ANSWERS = {Outcome.MISS: FAINT, Outcome.HIT: "#ff8f8f", Outcome.SUNK: "#ffd166"}
_GRID, _MARGIN, _TOP, _BOTTOM = 280, 30, 78, 84  # pixels: the least for a grid, and around it
_LARGEST_CELL, _SMALLEST_CELL = 40, 16
_MOST_FRAMES, _FRAME_MS, _VOLLEY_MS, _LAST_MS = 200, 220, 900, 4000


def animate(game: Game, frames: Sequence[Frame], draw: Callable[[Frame], Image.Image]) -> bytes:
    """Return a GIF that loops. A very long game shows only every few frames."""
    shown = [*frames[: -1 : math.ceil(len(frames) / _MOST_FRAMES)], frames[-1]]
    # With one palette for all, only what changes from frame to frame is stored.
    samples = [draw(frame) for frame in (*shown[:: len(shown) // 4 + 1], shown[-1])]
    sheet = Image.new("RGB", (samples[0].width, samples[0].height * len(samples)))
    for index, sample in enumerate(samples):
        sheet.paste(sample, (0, index * sample.height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (draw(f).quantize(palette=palette, dither=Image.Dither.NONE) for f in shown)
    pause = _VOLLEY_MS if game.rules.has_volleys else _FRAME_MS * (2 if game.solo else 1)
    duration, gif = [pause] * len(rest) + [_LAST_MS] if rest else _LAST_MS, io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return gif.getvalue()


def draw_frame(game: Game, frame: Frame, title: str, heats: Sequence[Floats | None]) -> Image.Image:
    """Draw each shooter's grid under its heat map, with the fleet and the last answer below."""
    rows, cols = game.rules.rows, game.rules.cols
    size = min(max(_GRID // max(rows, cols), _SMALLEST_CELL), _LARGEST_CELL)
    width, bottom = max(cols * size, _GRID), _TOP + rows * size
    whole = len(heats) * (width + _MARGIN + 10) + _MARGIN - 10
    image = Image.new("RGB", (whole, bottom + _BOTTOM), PAPER)
    pen = ImageDraw.Draw(image)
    _write(pen, (whole / 2, 20), title, INK, 15, whole - 20, bold=True)
    for shooter, (view, heat) in enumerate(zip(frame.targets, heats, strict=True)):
        middle = _MARGIN + shooter * (width + _MARGIN + 10) + width // 2
        left, latest = middle - cols * size // 2, {Highlight.LATEST: [r.cell for r in view.latest]}
        image.paste(board_image(view.states(), heat, size, latest), (left, _TOP))
        for col in range(cols):
            _write(pen, (left + (col + 0.5) * size, _TOP - 10), ascii_uppercase[col], FAINT, 11)
        for row in range(rows):
            _write(pen, (left - 11, _TOP + (row + 0.5) * size), str(row + 1), FAINT, 11)
        shots = sum(report.player == shooter for report in frame.reports)
        _write(pen, (middle, 47), f"{possessive(game, shooter)} shots: {shots}", INK, 13, width)
        if game.rules.names_sinkings:
            _draw_fleet(pen, (middle, bottom + 16), view, width)
        elif game.rules.announces_sinkings:
            sunk = sum(r.player == shooter and r.outcome is Outcome.SUNK for r in frame.reports)
            _write(pen, (middle, bottom + 16), f"{sunk} of {len(game.rules.fleet)} sunk", STEEL, 13)
        if view.latest:
            answer, outcome = last_answer(game, view.latest)
            _write(pen, (middle, bottom + 42), answer, _ANSWERS[outcome], 13, width)
    key = ["• miss", "× hit", *["dark × sunk"] * game.rules.announces_sinkings, "□ last shot"]
    key += ["bright: a good shot"] * any(heat is not None for heat in heats)
    _write(pen, (whole / 2, bottom + 68), "   ".join(key), FAINT, 11, whole - 4)
    return image


def _draw_fleet(
    pen: ImageDraw.ImageDraw, centre: tuple[int, int], view: BoardView, room: int
) -> None:
    """Draw a bar for each ship, which is only an outline once the ship is sunk."""
    lengths = view.ships.rules.lengths
    unit = min(11, room / (sum(lengths) + len(lengths)))
    x, y = centre[0] - unit * (sum(lengths) + len(lengths) - 1) / 2, centre[1]
    for ship, length in enumerate(lengths):
        fill, outline = (STEEL, STEEL) if view.is_afloat(ship) else (None, RED)
        bar = x, y - 4, x + length * unit, y + 4
        pen.rounded_rectangle(bar, min(4, unit // 3), fill, outline)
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
