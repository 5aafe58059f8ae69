"""The image back end for a board: an array of cell states becomes a grid of tiles."""

from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from battleship_env.arrays import Floats, Ints
from battleship_env.internal import CellState

from .heat_map import heat_colours, heat_levels

PAPER, INK, FAINT, STEEL, RED = "#08131f", "#dce6f0", "#7f93a8", "#8795a4", "#d62828"
_FINER = 4  # tiles are drawn this much larger and shrunk, which smooths their edges
_LEVELS = 32  # of heat, which keeps a GIF's palette, and so the file, small
_LOOKS = {  # the tile's colour, its peg, and the peg's colour
    CellState.MISS: ("#0d2137", "dot", INK),
    CellState.HIT: (RED, "cross", "#ffffff"),
    CellState.CLEARED: ("#16395c", "dash", FAINT),
    CellState.CALLED: ("#16395c", "dot", "#ffd166"),
    CellState.SHIP: (STEEL, "square", "#566371"),
    CellState.SUNK: ("#7a1717", "cross", "#ffb3a7"),
}


class Highlight(Enum):
    """An outline round a cell: its colour, and its corners' radius as a share of the side."""

    LATEST = "#ffffff", 1 / 7
    BEST = "#19b36b", 0.0
    CHOSEN = "#1fb6f2", 0.5


def board_image(
    states: Ints, heat: Floats | None, size: int, highlights: Mapping[Highlight, Iterable[int]]
) -> Image.Image:
    """Draw `(rows, cols)` states with `size` pixels to a cell, and `heat` on the unknown ones."""
    levels = np.rint(
        _LEVELS * heat_levels(np.zeros(states.shape) if heat is None else heat, states)
    )
    index = np.where(states == CellState.UNKNOWN, len(_LOOKS) + levels.astype(int), states - 1)
    rows, cols = states.shape
    pixels = _tiles(size)[index].swapaxes(1, 2).reshape(rows * size, cols * size, 3)
    image = Image.fromarray(pixels)
    for highlight, cells in highlights.items():
        colour, radius = highlight.value
        for cell in cells:
            image.paste(colour, (cell % cols * size, cell // cols * size), _outline(size, radius))
    return image


@cache
def _tiles(size: int) -> NDArray[np.uint8]:
    """Return `(tiles, size, size, 3)`: one for each of `_LOOKS`, then one for each heat level."""
    heat = [(heat_colours(level / _LEVELS)[1], "", "") for level in range(_LEVELS + 1)]
    return np.stack([np.asarray(_tile(size, *look)) for look in (*_LOOKS.values(), *heat)])


def _tile(size: int, paper: str, peg: str, ink: str) -> Image.Image:
    side = size * _FINER
    tile = Image.new("RGB", (side, side), PAPER)
    pen, stroke = ImageDraw.Draw(tile), side // 10
    pen.rounded_rectangle(_square(side, min(1 / size, 0.04)), side / 7, paper)
    low, _, high, _ = _square(side, 0.31)
    if peg == "cross":
        pen.line((low, low, high, high), ink, stroke)
        pen.line((low, high, high, low), ink, stroke)
    elif peg == "dot":
        pen.ellipse(_square(side, 0.38), ink)
    elif peg == "dash":
        pen.line((low, side / 2, high, side / 2), ink, stroke // 2)
    elif peg == "square":
        pen.rectangle(_square(side, 0.36), ink)
    return tile.reduce(_FINER)


@cache
def _outline(size: int, radius: float) -> Image.Image:
    side = size * _FINER
    mask, width = Image.new("L", (side, side)), min(max(side // 14, 3 * _FINER), side // 5)
    ImageDraw.Draw(mask).rounded_rectangle(_square(side, 0), side * radius, None, 255, width)
    return mask.reduce(_FINER)


def _square(side: int, inset: float) -> tuple[float, float, float, float]:
    return side * inset, side * inset, side * (1 - inset) - 1, side * (1 - inset) - 1
