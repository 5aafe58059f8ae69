"""What each cell of a grid shows. Every state has a shape of its own as well as a colour."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, lru_cache

import numpy as np
from rich.segment import Segment
from rich.style import Style

from battleship_env import Plane
from battleship_env.arrays import Floats
from battleship_env.rendering import Mark, marks

from ..heat import heat_colours, heat_label, warmth
from ..waters import Waters

CURSOR, LATEST, BEST = "><", "()", "**"
_HULL = "■■"  # what is left of a ship under a heat map
_ENDS, _SIDES = ("▟▙", "██", "▜▛"), ("▗▖", "▐▌", "▝▘")  # a hull's outline, top to bottom
_SEAS = ("#112f5c", "#0e2952")  # any more green turns teal on a terminal of 256 colours
_STEELS = ("#9aa7b4", "#7c8b9a", "#b9c3cd")
_GOLD, _CYAN, _DARK = "#ffd166", "#6fe7ff", "#101010"


class Peg(Enum):
    """A cell's colour and, for cells one, two and three lines high, its shape."""

    SEA = ("#2f6290", "·", ". |", "|·|")
    MISS = ("#e8eef4", "●", "▄▄|▀▀", "|▐█▌|")
    HIT = ("#ffffff", "X", "╲╱|╱╲", "╲ ╱|╳|╱ ╲")
    NAMED = ("#ffffff", "@", "@@|@@", "╲ ╱|@|╱ ╲")  # the ship's mark stands for the @
    SUNK = ("#ffb3a7", "#", "##|##", "###|###|###")
    CLEARED = ("#7fb2dd", "~", "~ | ~", "|~ ~|")
    CALLED = (_DARK, "?", "??|??", "|???|")
    SHIP = ("#566371", "■", "▗▖|▝▘", "|■|")
    ILLEGAL = ("#ffffff", "!", "!!|!!", "!!!|!!!|!!!")


_PAPERS = {Peg.SUNK: "#6e1414", Peg.CALLED: _GOLD} | dict.fromkeys(
    (Peg.HIT, Peg.NAMED, Peg.ILLEGAL), "#d62828"
)
_PEGS = {Mark.MISS: Peg.MISS, Mark.HIT: Peg.HIT, Mark.CLEARED: Peg.CLEARED, Mark.CALLED: Peg.CALLED}


@dataclass(frozen=True)
class Tile:
    """One cell.

    Attributes:
        peg: What is in it.
        sea: The colour of its water.
        paper: A colour that fills it, or its part of a hull.
        joins: For part of a ship, the sides on which the hull goes on, out of `udlr`.
        heat: A figure to show in place of the peg, and its colour.
        frame: Two characters that point it out from the left and the right.
        mark: The letter of the ship that a hit has named.
    """

    peg: Peg
    sea: str
    paper: str | None = None
    joins: str | None = None
    heat: tuple[str, str] | None = None
    frame: str | None = None
    mark: str = ""

    def showing(self, peg: Peg) -> "Tile":
        """Return the tile with another peg."""
        return replace(self, peg=peg, paper=_PAPERS.get(peg, self.paper))


def tiles_of(waters: Waters) -> list[Tile]:
    """Return a tile for each cell of a grid."""
    ships, cols = waters.ships, waters.ships.rules.cols
    tiles = [
        _sea_tile(mark, sum(divmod(cell, cols)) % 2)
        for cell, mark in enumerate(marks(waters.observation).ravel().tolist())
    ]
    for cell, letter in waters.named_hits().items():
        tiles[cell] = replace(tiles[cell], mark=letter).showing(Peg.NAMED)
    for cell in waters.wrecks():
        tiles[cell] = tiles[cell].showing(Peg.SUNK)
    faults = ships.faults()
    for ship in range(len(ships.positions)):
        cells = ships.cells(ship)
        back, ahead = "ud" if cells.step == cols else "lr"
        for cell in cells:
            joins = back * (cell != cells[0]) + ahead * (cell != cells[-1])
            peg = Peg.SHIP if tiles[cell].peg is Peg.SEA else tiles[cell].peg
            peg = Peg.ILLEGAL if ship in faults else peg if waters.is_afloat(ship) else Peg.SUNK
            steel = _STEELS[ship % len(_STEELS)]
            tiles[cell] = replace(tiles[cell], paper=steel, joins=joins).showing(peg)
    point_out(tiles, tuple(shot.cell for shot in waters.latest), LATEST)
    return tiles


def lay_heat(tiles: list[Tile], waters: Waters, chances: Floats) -> None:
    """Colour the open cells by their chances, and write these in."""
    levels = warmth(chances, waters.observation).ravel()
    for cell in np.flatnonzero(waters.observation[Plane.OPEN]):
        ink, colour = heat_colours(levels[cell])
        label = f"{heat_label(chances.item(cell)):>2}"
        frame = None if tiles[cell].joins is None else _HULL
        tiles[cell] = Tile(Peg.SEA, colour, heat=(label, ink), frame=frame)


def point_out(tiles: list[Tile], cells: tuple[int, ...], frame: str) -> None:
    """Frame some cells."""
    for cell in cells:
        tiles[cell] = replace(tiles[cell], frame=frame)


@cache
def _sea_tile(mark: Mark, shade: int) -> Tile:
    return Tile(Peg.SEA, _SEAS[shade]).showing(_PEGS.get(mark, Peg.SEA))


@lru_cache(maxsize=4096)
def draw(tile: Tile, width: int, height: int, line: int) -> tuple[Segment, ...]:
    """Draw one line of a tile."""
    ink, shape = tile.peg.value[0], tile.peg.value[height].split("|")[line].replace("@", tile.mark)
    if tile.heat is not None:
        label, ink = tile.heat
        shape = label if line == (height - 1) // 2 else ""
    paper = tile.paper or tile.sea
    if tile.frame == CURSOR and tile.peg is Peg.SEA:
        ink, paper = _DARK, _CYAN
    body = Style(color=ink, bgcolor=paper, bold=tile.heat is None)
    left, right = (_edge(tile, side, height, line) for side in (0, 1))
    if len(shape) > width - 2:  # two digits in the smallest cell
        return left, Segment(shape, body)
    return left, Segment(shape.center(width - 2), body), right


def _edge(tile: Tile, side: int, height: int, line: int) -> Segment:
    """Draw a tile's first or last character: a frame, the outline of a hull, or nothing."""
    paper = tile.paper or tile.sea
    if tile.frame == LATEST and height > 1:
        frame = ("╭╮", *["││"] * (height - 2), "╰╯")[line]
        return Segment(frame[side], Style(color=_GOLD, bgcolor=paper, bold=True))
    if tile.frame is not None:
        ink = tile.heat[1] if tile.heat else _GOLD
        ink, paper = (_DARK, _CYAN) if tile.frame == CURSOR else (ink, paper)
        frame = tile.frame if line == (height - 1) // 2 else "  "
        return Segment(frame[side], Style(color=ink, bgcolor=paper, bold=True))
    if tile.joins is None or "lr"[side] in tile.joins:
        return Segment(" ", Style(bgcolor=paper))
    top, middle, bottom = _ENDS if "rl"[side] in tile.joins and height > 1 else _SIDES
    outline = middle
    if height > 1 and line == 0 and "u" not in tile.joins:
        outline = top
    elif height > 1 and line == height - 1 and "d" not in tile.joins:
        outline = bottom
    return Segment(outline[side], Style(color=paper, bgcolor=tile.sea))
