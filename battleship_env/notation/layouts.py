"""Layouts as people write or draw them: reading any form, and writing one."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..core.placements import gaps, placements
from ..errors import IllegalLayoutError, located, quote
from ..formats.files import StrPath, read_text, user_path
from ..rules import Rules, Ship
from .cells import cell_name
from .drawings import is_whole_row, looks_like_row, parse_drawing
from .layout_text import is_position, parse_entries, parse_position, split_entries

LayoutLike = Sequence[Any] | Mapping[str, str] | NDArray[Any] | os.PathLike[str]
"""A position for each ship, as a list, a mapping or text; a drawn grid; or the `Path` of a file."""

_MAX_LINES, _MAX_CHARACTERS = 200, 20_000
_NAMES_A_CELL = re.compile(r"[^\W\d]\d|[a-z]{2}\W+[A-Za-z]\W*\d")  # `A1`, or `Tug a 1`
_COMMENT_OR_BULLET = re.compile(r"^#.*|\s#\s.*|^[-*•]\s")


def position_name(position: int, ship: Ship, rules: Rules) -> str:
    """Write where a ship lies: `A1-A5`, or `H8` for one cell."""
    cells = placements(rules).cells_of(rules.fleet.index(ship), position)
    bow, stern = cell_name(cells[0], rules), cell_name(cells[-1], rules)
    return bow if ship.length == 1 else f"{bow}-{stern}"


def layout_names(positions: Iterable[int], rules: Rules) -> list[str]:
    """Write a layout as one string per ship, in fleet order."""
    return [position_name(*pair, rules) for pair in zip(positions, rules.fleet, strict=True)]


def read_layout(path: StrPath, rules: Rules) -> Ints:
    """Return the positions of the layout that a text file lists or draws."""
    text = read_text(user_path(path))
    with located(os.fspath(path), IllegalLayoutError):
        return parse_layout(text, rules)


def parse_layout(layout: LayoutLike, rules: Rules) -> Ints:
    """Return the positions of a written or drawn layout, or say what is wrong with it."""
    if isinstance(layout, os.PathLike):
        return read_layout(layout, rules)
    positions = np.array(_positions(layout, rules), np.int16)
    for _, _, reason in clashes(positions, rules):
        raise IllegalLayoutError(reason)
    return positions


def _positions(layout: object, rules: Rules) -> list[int]:
    if isinstance(layout, str):
        return _from_text(layout, rules)
    if isinstance(layout, Mapping):
        return _from_entries([f"{name}: {_joined(at)}" for name, at in layout.items()], rules)
    entries = layout.tolist() if isinstance(layout, np.ndarray) else layout
    if not isinstance(entries, Sequence) or len(entries) > _MAX_LINES:
        raise IllegalLayoutError(f"a layout is a list such as ['A1-A5', ...], not {quote(layout)}")
    if len(entries) == len(rules.fleet):
        with suppress(IllegalLayoutError):  # the usual form, which placers return by the thousand
            pairs = zip(entries, rules.fleet, strict=True)
            return [parse_position(text, ship, rules) for text, ship in pairs]
    lines = [_joined(entry) for entry in entries]
    _check_size([line for line in lines if isinstance(line, str)])
    if all(isinstance(line, str) for line in lines) and _is_drawing(lines, rules):
        return parse_drawing(lines, rules)
    return _from_entries(lines, rules)


def _joined(entry: Any) -> Any:
    """Write a list, of a ship's cells or of a row's symbols, as one line."""
    entry = entry.tolist() if isinstance(entry, np.ndarray) else entry
    return ",".join(map(str, entry)) if isinstance(entry, list | tuple) else entry


def _from_text(text: str, rules: Rules) -> list[int]:
    lines = re.sub(r"\],? *\[", "]\n[", text.rstrip("\x1a")).splitlines()
    _check_size(lines)
    if _is_drawing(lines, rules):
        return parse_drawing(lines, rules)
    lines = [_COMMENT_OR_BULLET.sub("", line.strip()) for line in lines if line.strip("[]{}, ")]
    return _from_entries([entry for line in lines for entry in split_entries(line, rules)], rules)


def _check_size(lines: Sequence[str]) -> None:
    if len(lines) > _MAX_LINES or sum(map(len, lines)) > _MAX_CHARACTERS:
        raise IllegalLayoutError(
            f"a layout is over the limit of {_MAX_LINES} lines or {_MAX_CHARACTERS:,} characters"
        )


def _is_drawing(lines: Sequence[str], rules: Rules) -> bool:
    """Whether more lines look like rows of a grid than like entries that name a cell."""
    lines = [line for line in lines if line.strip(" ")]
    rows = sum(
        looks_like_row(line, rules)
        and not _NAMES_A_CELL.search(line)
        and (is_whole_row(line, rules) or not is_position(line))  # `2,C,,,` is not the cell C2
        for line in lines
    )
    return rows >= min(2, rules.rows) and 2 * rows > len(lines)


def _from_entries(entries: Sequence[str], rules: Rules) -> list[int]:
    if len(entries) != len(rules.fleet):
        strays = [e for e in entries if isinstance(e, str) and not re.search(r"\d", e)]
        reason = f"; {quote(strays[0])} names no cell" if strays else ""
        raise IllegalLayoutError(
            f"the fleet has {len(rules.fleet)} ships, but the layout has {len(entries)}{reason}"
        )
    positions = parse_entries(entries, rules)
    return [positions[ship] for ship in range(len(rules.fleet))]


def clashes(positions: Ints, rules: Rules) -> list[tuple[int, int, str]]:
    """List the pairs of ships in a `(ships,)` layout that lie too close, with the reason."""
    table = placements(rules)
    box = table.boxes[np.arange(len(rules.fleet)), positions]
    gap = gaps(box[:, None], box[None])

    def label(ship: int) -> str:
        where = position_name(positions[ship], rules.fleet[ship], rules)
        return f"{rules.fleet[ship].name} at {where}"

    verbs = np.where(gap > 0, "touches", "overlaps")
    pairs = np.argwhere(np.tril(gap <= table.margin, -1)).tolist()
    return [(a, b, f"{label(a)} {verbs[a, b]} {label(b)}") for a, b in pairs]
