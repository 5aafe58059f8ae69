"""Cells and layouts as people write them: `B4`, `A1-A5`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from string import ascii_uppercase

import numpy as np

from .arrays import Ints
from .errors import IllegalLayoutError, IllegalMoveError, MalformedCellError, quote
from .positions import boxes, cells_of, gaps, least_gap
from .rules import Rules, Ship, as_rules

_SEPARATOR = r"[\s,:.‐-―−-]*"
_CELL = rf"(?:[A-Z]{_SEPARATOR}[0-9]{{1,3}}|[0-9]{{1,3}}{_SEPARATOR}[A-Z])"
_ENDS = re.compile(rf"({_CELL})(?![0-9])(?:\s+TO\s+|{_SEPARATOR})({_CELL})|({_CELL})")
_MAX_LENGTH = 100


def _normalise(text: object) -> str:
    if not isinstance(text, str) or len(text) > _MAX_LENGTH:
        return ""
    return unicodedata.normalize("NFKC", text).strip().upper()


def cell_name(cell: int, rules: Rules | str = "classic") -> str:
    """Return the name of a cell index: 31 is `B4` on a 10×10 board."""
    rules = as_rules(rules)
    if not 0 <= cell < rules.cells:
        raise IllegalMoveError(f"cell {cell} is off the board, which has 0 to {rules.cells - 1}")
    row, col = divmod(int(cell), rules.cols)
    return f"{ascii_uppercase[col]}{row + 1}"


def parse_cell(text: str, rules: Rules | str = "classic") -> int:
    """Return the index of a cell written as `B4`, `b 4`, `B-4` or `4B`."""
    rules = as_rules(rules)
    name = _normalise(text)
    if not re.fullmatch(_CELL, name):
        raise MalformedCellError(f"{quote(text)} is not a cell; write a letter and a number, as B4")
    letter, number = re.sub("[^A-Z]", "", name), int(re.sub("[^0-9]", "", name))
    row, col = number - 1, ascii_uppercase.index(letter)
    if not (0 <= row < rules.rows and col < rules.cols):
        last = cell_name(rules.cells - 1, rules)
        raise IllegalMoveError(f"{letter}{number} is off the board, which runs from A1 to {last}")
    return row * rules.cols + col


def position_name(position: int, ship: Ship, rules: Rules) -> str:
    """Write where a ship lies: `A1-A5`, or `H8` for one cell."""
    cells = cells_of(rules, position, ship.length)
    bow, stern = cell_name(cells[0], rules), cell_name(cells[-1], rules)
    return bow if ship.length == 1 else f"{bow}-{stern}"


def parse_position(text: str, ship: Ship, rules: Rules) -> int:
    """Return the position of a ship written by its two ends, in either order."""
    ends = _ENDS.fullmatch(_normalise(text))
    if not ends:
        raise IllegalLayoutError(
            f"{ship.name}: cannot read {quote(text)}; write its ends, as A1-A5"
        )
    try:
        cells = [parse_cell(end, rules) for end in ends.groups() if end]
    except IllegalMoveError as error:
        raise IllegalLayoutError(f"{ship.name}: {error}") from None
    (top, left), (bottom, right) = divmod(min(cells), rules.cols), divmod(max(cells), rules.cols)
    if top != bottom and left != right:
        raise IllegalLayoutError(f"{ship.name}: {text.strip()} runs neither across nor down")
    length = bottom - top + right - left + 1
    if length != ship.length:
        raise IllegalLayoutError(
            f"{ship.name} has length {ship.length}, but {text.strip()} has length {length}"
        )
    return min(cells) + (rules.cells if top != bottom else 0)


def layout_names(positions: Iterable[int], rules: Rules) -> list[str]:
    """Write a layout as one string per ship, in fleet order."""
    return [position_name(*pair, rules) for pair in zip(positions, rules.fleet, strict=True)]


def parse_layout(layout: Sequence[str], rules: Rules) -> Ints:
    """Return the positions of a written layout, or say what is wrong with it."""
    if isinstance(layout, str) or not isinstance(layout, Sequence | np.ndarray):
        raise IllegalLayoutError(f"a layout is a list such as ['A1-A5', ...], not {quote(layout)}")
    if len(layout) != len(rules.fleet):
        raise IllegalLayoutError(
            f"the fleet has {len(rules.fleet)} ships, but the layout has {len(layout)}"
        )
    pairs = zip(layout, rules.fleet, strict=True)
    positions = np.array([parse_position(text, ship, rules) for text, ship in pairs], np.int16)
    for _, _, reason in clashes(positions, rules):
        raise IllegalLayoutError(reason)
    return positions


def clashes(positions: Ints, rules: Rules) -> list[tuple[int, int, str]]:
    """List the pairs of ships that lie too close, each with the reason in words."""
    box = boxes(rules, positions, np.array(rules.lengths))
    gap = gaps(box[:, None], box[None])

    def label(ship: int) -> str:
        where = position_name(positions[ship], rules.fleet[ship], rules)
        return f"{rules.fleet[ship].name} at {where}"

    return [
        (
            one,
            other,
            f"{label(one)} {'touches' if gap[one, other] > 0 else 'overlaps'} {label(other)}",
        )
        for one, other in np.argwhere(np.tril(gap < least_gap(rules), -1)).tolist()
    ]
