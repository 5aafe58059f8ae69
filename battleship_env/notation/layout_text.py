"""Layouts written as text.

A layout has an *entry* for each ship: a position, such as `A1-A5` or `a1 down`, with or without a
name in front. Positions are returned as the numbers that `core.placements` defines.
"""

import re
from collections import Counter
from collections.abc import Sequence

from ..errors import IllegalLayoutError, IllegalMoveError, quote
from ..formats.values import unknown
from ..rules import MAX_NAME_LENGTH, Rules, Ship
from .cells import CELL, DASHES, SEPARATOR, cell_name, normalise, parse_cell
from .ship_names import ships_named, which_ship

_STEPS = {  # rows and columns from one cell of a ship to the next
    **dict.fromkeys(("H", "HORIZONTAL", "HORIZONTALLY", "ACROSS", "R", "RIGHT", "EAST"), (0, 1)),
    **dict.fromkeys(("V", "VERTICAL", "VERTICALLY", "D", "DOWN", "SOUTH"), (1, 0)),
    **dict.fromkeys(("L", "LEFT", "WEST"), (0, -1)),
    **dict.fromkeys(("U", "UP", "NORTH"), (-1, 0)),
}
_HEADING = "|".join(_STEPS)
_HEADED = re.compile(rf"({CELL}){SEPARATOR}({_HEADING})")
_CELLS = re.compile(rf"{CELL}(?:{SEPARATOR}{CELL})*")
_SHORT_RANGE = re.compile(rf"^([A-Z])(\d+)\s*[{DASHES}]\s*(\d+)$")  # A1-5
_ENTRY_END = re.compile(rf"(?i)(\b{CELL}\s*[{DASHES}]\s*{CELL}|\b{CELL}\s+(?:{_HEADING}))\s+")
_MAX_ENTRY_LENGTH, _MAX_LINE_LENGTH = 400, 4000


def parse_position(text: str, ship: Ship, rules: Rules) -> int:
    """Return the position of a ship written by its ends, by all its cells, or as `A1 down`."""
    try:
        if headed := _HEADED.fullmatch(_bare(text)):
            first, last = _ends_from(parse_cell(headed[1], rules), headed[2], ship.length, rules)
        else:
            first, last = _ends(text, rules)
    except (IllegalMoveError, IllegalLayoutError) as error:
        raise IllegalLayoutError(f"{ship.name}: {error}") from None
    if (length := _span(first, last, rules)) != ship.length:
        raise IllegalLayoutError(
            f"{ship.name} has length {ship.length}, but {text.strip()} has length {length}"
        )
    return first + (rules.cells if last - first >= rules.cols else 0)


def written_length(text: str, rules: Rules) -> int | None:
    """Return the length that a position spells out, or None for a heading or unreadable text."""
    try:
        return _span(*_ends(text, rules), rules)
    except (IllegalMoveError, IllegalLayoutError):
        return None


def written_cells(text: str, rules: Rules) -> tuple[int, ...]:
    """Return the cells of a position that is written by its ends or by all of them, bow first."""
    first, last = _ends(text, rules)
    return tuple(range(first, last + 1, rules.cols if last - first >= rules.cols else 1))


def is_position(text: str) -> bool:
    """Return whether text has the form of a position, on whatever board."""
    bare = _bare(text)
    return bool(_HEADED.fullmatch(bare) or _CELLS.fullmatch(bare))


def _bare(text: object) -> str:
    """Drop the words around a position that add nothing, as in `from A1 to A5`."""
    bare = re.sub(r"^(?:AT|ON|FROM)\s+", "", normalise(text))
    return _SHORT_RANGE.sub(r"\1\2-\1\3", re.sub(r"\s+TO\s+|\s*(?:->|→)\s*", "-", bare))


def _span(first: int, last: int, rules: Rules) -> int:
    return sum(divmod(last - first, rules.cols)) + 1


def _ends(text: str, rules: Rules) -> tuple[int, int]:
    """Return the top or left end, and the other, of a straight run of cells."""
    if not _CELLS.fullmatch(bare := _bare(text)):
        raise IllegalLayoutError(f"cannot read {quote(text)}; write its ends, as A1-A5, or A1 down")
    cells = sorted(parse_cell(name, rules) for name in re.findall(CELL, bare))
    rows, cols = zip(*(divmod(cell, rules.cols) for cell in cells), strict=True)
    if len(set(rows)) > 1 and len(set(cols)) > 1:
        raise IllegalLayoutError(f"{text.strip()} runs neither across nor down")
    if len(cells) > 2 and not len(cells) == len(set(cells)) == _span(cells[0], cells[-1], rules):
        raise IllegalLayoutError(f"{text.strip()} is neither two ends nor an unbroken run of cells")
    return cells[0], cells[-1]


def _ends_from(start: int, heading: str, length: int, rules: Rules) -> tuple[int, int]:
    (row, col), (down, across) = divmod(start, rules.cols), _STEPS[heading]
    row, col = row + down * (length - 1), col + across * (length - 1)
    if not (0 <= row < rules.rows and 0 <= col < rules.cols):
        raise IllegalLayoutError(f"it would run off the board from {cell_name(start, rules)}")
    end = row * rules.cols + col
    return min(start, end), max(start, end)


def split_name(entry: str, rules: Rules) -> tuple[list[int], str]:
    """Return the ships that an entry's name could mean, if it has one, and its position."""
    if not isinstance(entry, str) or len(entry) > _MAX_ENTRY_LENGTH:
        raise IllegalLayoutError(f"cannot read {quote(entry)}; write a ship's ends, as A1-A5")
    entry = entry.strip()
    gaps = [gap for gap in re.finditer(r"[\s:,;=]+", entry) if gap.start() <= MAX_NAME_LENGTH + 2]
    cuts = [(entry[: gap.start()], entry[gap.end() :]) for gap in gaps[::-1]]  # longest name first
    readable = [(name, where) for name, where in cuts if is_position(where)]
    for name, where in readable:
        if ships := ships_named(name, rules, prefixes=False):
            return ships, where
    if is_position(entry):
        return [], entry
    for name, where in readable + [cut for cut in cuts if len(cut[0]) > 2]:
        if ships := ships_named(name, rules):
            return ships, where
    if readable and re.match(r"\W*[^\W\d]{3}", name := readable[-1][0]):
        raise IllegalLayoutError(unknown("ship", name, [ship.name for ship in rules.fleet]))
    return [], entry


def split_entries(line: str, rules: Rules) -> list[str]:
    """Cut a line into entries. Commas and spaces also occur inside one, so each cut is tried."""
    if len(line) > _MAX_LINE_LENGTH:
        raise IllegalLayoutError(f"{quote(line)} is too long to be a layout")
    bare = re.sub(r"""^[\[({]|[\])}]$|["']""", "", " ".join(line.split()))
    cuts = [
        [piece.strip() for piece in pieces if piece.strip(" \t,;")]
        for pieces in (
            [line],
            bare.split(";"),
            re.split("[,;]", bare),
            _ENTRY_END.sub("\\1\n", bare).split("\n"),
            bare.split(),
        )
    ]
    readable = [sum(_can_place(entry, rules) for entry in cut) for cut in cuts]
    for cut, count in zip(cuts, readable, strict=True):
        if count == len(cut):
            return cut
    # Some entry is at fault. A cut that reads most of the others lets the message name it.
    best = cuts[readable.index(max(readable))]
    return best if 2 * max(readable) > len(best) else cuts[0]


def _can_place(entry: str, rules: Rules) -> bool:
    """Whether an entry could place some ship of the fleet."""
    try:
        where = _bare(split_name(entry, rules)[1])
    except IllegalLayoutError:
        return False
    if len(re.findall(CELL, where)) > 2 and re.search(f"[{DASHES}]", where) and " " in where:
        return False  # `A1-A2 A3-A4` is two ships in a row
    return bool(_HEADED.fullmatch(where)) or written_length(where, rules) in rules.lengths


def parse_entries(
    entries: Sequence[str], rules: Rules, unplaced: Sequence[int] | None = None
) -> dict[int, int]:
    """Return the position that the entries give each ship. Clashes are not looked for.

    An entry without a name takes the first of the `unplaced` ships, by default all, that has its
    length. So a ship that is already placed moves only when it is named.
    """
    waiting = list(range(len(rules.fleet)) if unplaced is None else unplaced)
    positions: dict[int, int] = {}
    read = [(entry, *split_name(entry, rules)) for entry in entries]
    # Whole names go first, so that a short one is left with the ships that no other means.
    for entry, ships, where in sorted((r for r in read if r[1]), key=lambda r: len(r[1])):
        ship = _choose(entry, ships, written_length(where, rules), waiting, rules)
        if ship in positions:
            raise IllegalLayoutError(f"{rules.fleet[ship].name} is placed twice")
        positions[ship] = parse_position(where, rules.fleet[ship], rules)
        waiting = [other for other in waiting if other != ship]
    nameless = [where for _, ships, where in read if not ships]
    for ship, where in _pair(nameless, waiting, rules):
        positions[ship] = parse_position(where, rules.fleet[ship], rules)
    return positions


def _choose(
    entry: str, ships: list[int], length: int | None, waiting: list[int], rules: Rules
) -> int:
    """Return the ship that a name means, given the length written and the ships still to place."""
    ships = [ship for ship in ships if rules.lengths[ship] == length] or ships
    if len(ships) == 1:
        return ships[0]
    unplaced = [ship for ship in ships if ship in waiting]
    if unplaced and len({rules.lengths[ship] for ship in ships}) == 1:
        return unplaced[0]
    raise IllegalLayoutError(which_ship(entry, ships, rules))


def _pair(wheres: list[str], waiting: list[int], rules: Rules) -> list[tuple[int, str]]:
    """Give positions to waiting ships by length, or else in order, which shows the fault."""
    lengths = [written_length(where, rules) for where in wheres]
    if len(wheres) > len(waiting):
        ship = rules.lengths.index(lengths[-1]) if lengths[-1] in rules.lengths else 0
        if not is_position(wheres[-1]):
            raise IllegalLayoutError(
                f"cannot read {quote(wheres[-1])}; write a ship's name and ends"
            )
        raise IllegalLayoutError(
            f"no ship is left to place at {wheres[-1]}; to move a ship, "
            f"name one, as in {rules.fleet[ship].name} {wheres[-1]}"
        )
    if Counter(filter(None, lengths)) - Counter(rules.lengths[ship] for ship in waiting):
        return list(zip(waiting, wheres, strict=False))
    left, pairs = list(waiting), []
    in_order = all(n in (None, rules.lengths[s]) for s, n in zip(waiting, lengths, strict=False))
    given = list(zip(wheres, lengths, strict=True))
    for where, length in given if in_order else sorted(given, key=lambda pair: pair[1] is None):
        ship = next(ship for ship in left if length in (None, rules.lengths[ship]))
        left.remove(ship)
        pairs.append((ship, where))
    return pairs
