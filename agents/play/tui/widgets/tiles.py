"""What each cell of a grid shows. Every state has a shape of its own as well as a colour."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, lru_cache

import numpy as np
from rich.segment import Segment
from rich.style import Style

from battleship_env import Plane
from battleship_env.arrays import Floats
from battleship_env.internal import CellState

from ....analysis.board_view import BoardView
from ....analysis.heat_map import heat_colours, heat_label, heat_levels

_CURSOR, _LATEST, _BEST = "><", "()", "**"
_HULL = "■■"  # what is left of a ship under a heat map
_ENDS, _SIDES = ("▟▙", "██", "▜▛"), ("▗▖", "▐▌", "▝▘")  # a hull's outline, top to bottom
_SEAS = ("#112f5c", "#0e2952")  # any more green turns teal on a terminal of 256 colours
_STEELS = ("#9aa7b4", "#7c8b9a", "#b9c3cd")
_GOLD, _CYAN, _DARK = "#ffd166", "#6fe7ff", "#101010"


class Peg(Enum):
    """A colour and, for cells one, two and three lines high, a shape: one for each `CellState`."""

    UNKNOWN = ("#2f6290", "·", ". |", "|·|")
    MISS = ("#e8eef4", "●", "▄▄|▀▀", "|▐█▌|")
    HIT = ("#ffffff", "X", "╲╱|╱╲", "╲ ╱|╳|╱ ╲")
    NAMED = ("#ffffff", "@", "@@|@@", "╲ ╱|@|╱ ╲")  # the ship's letter stands for the @
    SUNK = ("#ffb3a7", "▒", "▒▒|▒▒", "▒▒▒|▒▒▒|▒▒▒")
    CLEARED = ("#7fb2dd", "-", "- | -", "|- -|")
    CALLED = (_DARK, "?", "??|??", "|???|")
    SHIP = ("#566371", "■", "▗▖|▝▘", "|■|")
    ILLEGAL = ("#ffffff", "!", "!!|!!", "!!!|!!!|!!!")


_FILLS = {Peg.SUNK: "#6e1414", Peg.CALLED: _GOLD} | dict.fromkeys(
    (Peg.HIT, Peg.NAMED, Peg.ILLEGAL), "#d62828"
)


@dataclass(frozen=True)
class Tile:
    """One cell.

    Attributes:
        peg: What is in it.
        sea: The colour of its water.
        fill: A colour that fills it, or its part of a hull.
        joins: For part of a ship, the sides on which the hull goes on, out of `udlr`.
        heat: A figure to show in place of the peg, and its colour.
        frame: Two characters that point it out from the left and the right.
        letter: The letter of the ship that a hit has named.
    """

    peg: Peg
    sea: str
    fill: str | None = None
    joins: str | None = None
    heat: tuple[str, str] | None = None
    frame: str | None = None
    letter: str = ""

    def showing(self, peg: Peg) -> "Tile":
        """Return the tile with another peg."""
        return replace(self, peg=peg, fill=_FILLS.get(peg, self.fill))


@dataclass(frozen=True)
class Overlay:
    """What is drawn over a board. All but `heat` are cells.

    Attributes:
        heat: A figure from 0 to 1 for each open cell.
        cursor: Where the person points.
        best: Starred.
        marked: Chosen for a volley, but not called yet.
        selected: The ship that is being moved.
    """

    heat: Floats | None = None
    cursor: Iterable[int] = ()
    best: Iterable[int] = ()
    marked: Iterable[int] = ()
    selected: Collection[int] = ()


def tiles_of(view: BoardView, overlay: Overlay) -> list[Tile]:
    """Return a tile for each cell of a grid."""
    ships, cols, states = view.ships, view.ships.rules.cols, view.states()
    tiles = [_tile(states.item(cell), sum(divmod(cell, cols)) % 2) for cell in range(states.size)]
    for cell, letter in view.named_hits().items():
        if tiles[cell].peg is Peg.HIT:
            tiles[cell] = replace(tiles[cell], letter=letter).showing(Peg.NAMED)
    faults = ships.faults()
    for ship in range(len(ships.positions)):
        cells = ships.cells(ship)
        back, ahead = "ud" if (ships.positions[ship] or 0) >= ships.rules.cells else "lr"
        for cell in cells:
            joins = back * (cell != cells[0]) + ahead * (cell != cells[-1])
            peg = Peg.ILLEGAL if ship in faults else tiles[cell].peg
            steel = _GOLD if cell in overlay.selected else _STEELS[ship % len(_STEELS)]
            tiles[cell] = replace(tiles[cell], fill=steel, joins=joins).showing(peg)
    if (heat := overlay.heat) is not None:
        levels = heat_levels(heat, states).ravel()
        for cell in np.flatnonzero(view.observation[Plane.OPEN]).tolist():
            ink, colour = heat_colours(levels[cell])
            label = f"{heat_label(heat.item(cell)):>2}"
            frame = None if tiles[cell].joins is None else _HULL
            tiles[cell] = Tile(Peg.UNKNOWN, colour, heat=(label, ink), frame=frame)
    for cell in overlay.marked:
        tiles[cell] = tiles[cell].showing(Peg.CALLED)
    latest = [shot.cell for shot in view.latest]
    for frame, framed in ((_BEST, overlay.best), (_LATEST, latest), (_CURSOR, overlay.cursor)):
        for cell in framed:
            tiles[cell] = replace(tiles[cell], frame=frame)
    return tiles


@cache
def _tile(state: int, shade: int) -> Tile:
    return Tile(Peg.UNKNOWN, _SEAS[shade]).showing(Peg[CellState(state).name])


@lru_cache(maxsize=4096)
def draw(tile: Tile, width: int, height: int, line: int) -> tuple[Segment, ...]:
    """Draw one line of a tile."""
    ink, *shapes = tile.peg.value
    shape = shapes[height - 1].split("|")[line].replace("@", tile.letter)
    if tile.heat is not None:
        label, ink = tile.heat
        shape = label if line == (height - 1) // 2 else ""
    fill = tile.fill or tile.sea
    if tile.frame == _CURSOR and tile.peg is Peg.UNKNOWN:
        ink, fill = _DARK, _CYAN
    body = Style(color=ink, bgcolor=fill, bold=tile.heat is None)
    left, right = (_edge(tile, side, height, line) for side in (0, 1))
    if len(shape) > width - 2:  # two digits in the smallest cell
        return left, Segment(shape, body)
    return left, Segment(shape.center(width - 2), body), right


def _edge(tile: Tile, side: int, height: int, line: int) -> Segment:
    """Draw a tile's first or last character: a frame, the outline of a hull, or nothing."""
    fill = tile.fill or tile.sea
    if tile.frame == _LATEST and height > 1:
        frame = ("╭╮", *["││"] * (height - 2), "╰╯")[line]
        return Segment(frame[side], Style(color=_GOLD, bgcolor=fill, bold=True))
    if tile.frame is not None:
        ink = tile.heat[1] if tile.heat else _GOLD
        ink, fill = (_DARK, _CYAN) if tile.frame == _CURSOR else (ink, fill)
        frame = tile.frame if line == (height - 1) // 2 else "  "
        return Segment(frame[side], Style(color=ink, bgcolor=fill, bold=True))
    if tile.joins is None or "lr"[side] in tile.joins:
        return Segment(" ", Style(bgcolor=fill))
    top, middle, bottom = _ENDS if "rl"[side] in tile.joins and height > 1 else _SIDES
    outline = middle
    if height > 1 and line == 0 and "u" not in tile.joins:
        outline = top
    elif height > 1 and line == height - 1 and "d" not in tile.joins:
        outline = bottom
    return Segment(outline[side], Style(color=fill, bgcolor=tile.sea))
