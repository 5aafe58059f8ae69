"""A fleet while it is being placed, and the ways to move its ships: by hand or by typing."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from battleship_env import IllegalLayoutError, Rules, Ship, cell_name, parse_cell
from battleship_env.errors import quote
from battleship_env.notation import clashes, parse_position, position_name
from battleship_env.positions import cells_of, on_board
from battleship_env.reading import simplify, unknown

_HEADING = re.compile(r"(.+?)[ ,]+(across|right|horizontal|down|vertical)", re.IGNORECASE)
_MISSPELT_NAME = re.compile(r"([^\W\d]{3,}(?: \d+)?)\W+\S")
_MAX_LINE_LENGTH = 2000


@dataclass(frozen=True)
class Draft:
    """Each ship's position, or None for one not placed. Ships are on the board, but may clash."""

    rules: Rules
    positions: tuple[int | None, ...]

    @classmethod
    def empty(cls, rules: Rules) -> Self:
        """Return a draft with no ship placed."""
        return cls(rules, (None,) * len(rules.fleet))

    @classmethod
    def from_names(cls, rules: Rules, names: object) -> Self:
        """Read what `names` wrote."""
        if not isinstance(names, list) or len(names) != len(rules.fleet):
            raise IllegalLayoutError(f"{quote(names)} is not a list of {len(rules.fleet)} ships")
        pairs = zip(names, rules.fleet, strict=True)
        return cls(rules, tuple(n if n is None else parse_position(n, s, rules) for n, s in pairs))

    def names(self) -> list[str | None]:
        """Write each position as `A1-A5`."""
        pairs = zip(self.positions, self.rules.fleet, strict=True)
        return [None if p is None else position_name(p, ship, self.rules) for p, ship in pairs]

    def cells(self, ship: int) -> range:
        """Return the cells under a ship, bow first."""
        position = self.positions[ship]
        length = self.rules.lengths[ship]
        return range(0) if position is None else cells_of(self.rules, position, length)

    def unplaced(self) -> list[int]:
        """Return the ships still to be placed."""
        return [ship for ship, position in enumerate(self.positions) if position is None]

    def faults(self) -> dict[int, str]:
        """Return the ships that break the rules, each with a reason."""
        placed = [ship for ship, position in enumerate(self.positions) if position is not None]
        if not placed:
            return {}
        rules = replace(self.rules, fleet=tuple(self.rules.fleet[ship] for ship in placed))
        found = clashes(np.array([self.positions[ship] for ship in placed]), rules)
        return {placed[ship]: reason for *pair, reason in found for ship in pair}

    def problem(self) -> str | None:
        """Say why the fleet is not ready for battle, if it is not."""
        if missing := self.unplaced():
            names = ", ".join(self.rules.fleet[ship].name for ship in missing)
            return f"you have yet to place {names}"
        return next(iter(self.faults().values()), None)

    def filled_from(self, other: "Draft") -> Self:
        """Place the ships that are not placed where `other` has them."""
        pairs = zip(self.positions, other.positions, strict=True)
        return replace(self, positions=tuple(b if a is None else a for a, b in pairs))

    def moved(self, ship: int, part: int, row: int, col: int, *, turn: bool = False) -> Self:
        """Bring a ship's cell number `part` as near to `row` and `col` as the board allows."""
        rules, length = self.rules, self.rules.lengths[ship]
        down = (self.positions[ship] or 0) >= rules.cells
        if on_board(rules)[ship, rules.cells * (down != turn)]:
            down = down != turn
        top = min(row - part * down, rules.rows - (length if down else 1))
        left = min(col - part * (not down), rules.cols - (1 if down else length))
        return self._with(ship, rules.cells * down + max(top, 0) * rules.cols + max(left, 0))

    def typed(self, line: str) -> Self:
        """Place the ships that a line describes, all or none of them.

        A ship is written by its ends, `A1-A5`, or by its bow and heading, `A1 down`, with or
        without its name in front. Several are separated by commas, or a whole fleet by spaces.
        """
        if len(line) > _MAX_LINE_LENGTH:
            raise IllegalLayoutError(f"{quote(line)} is too long to be a layout")
        orders = self._orders(line)
        draft = self.empty(self.rules) if len(orders) == len(self.positions) else self
        moved = []
        for order in orders:
            ship, position = draft._read(order)
            draft = draft._with(ship, position)
            moved.append(ship)
        faults = draft.faults()
        if reason := next((faults[ship] for ship in moved if ship in faults), None):
            raise IllegalLayoutError(reason)
        return draft

    def _with(self, ship: int, position: int) -> Self:
        before, after = self.positions[:ship], self.positions[ship + 1 :]
        return replace(self, positions=(*before, position, *after))

    def _orders(self, line: str) -> list[str]:
        """Cut a line into ships. Commas and spaces also occur inside one, so try the line whole."""
        bare = re.sub(r"""^\s*[\[(]|[\])]\s*$|["']""", "", line)
        listed = [order for order in re.split("[,;]", bare) if order.strip()]
        spaced = bare.split() if len(bare.split()) == len(self.positions) else []
        for orders in filter(None, ([line], listed, spaced)):
            with suppress(ValueError):
                self.empty(self.rules)._read(orders[0])
                return orders
        return listed if len(listed) > 2 else [line]

    def _read(self, order: str) -> tuple[int, int]:
        """Return the ship that an order means, and its new position."""
        fleet, words = self.rules.fleet, order.split()
        for cut in range(len(words), 0, -1):
            head, where = simplify("".join(words[:cut])).rstrip(":"), " ".join(words[cut:])
            for ship in range(len(fleet)):
                if where and head == simplify(fleet[ship].name).rstrip(":"):
                    return ship, _position(where, fleet[ship], self.rules)
        if named := _MISSPELT_NAME.match(order.strip()):
            raise IllegalLayoutError(unknown("ship", named[1], [ship.name for ship in fleet]))
        return self._read_nameless(order.strip())

    def _read_nameless(self, where: str) -> tuple[int, int]:
        """Choose the first unplaced ship that fits, or else the only placed one that does."""
        fleet, waiting = self.rules.fleet, self.unplaced()
        if waiting and _HEADING.fullmatch(where):
            return waiting[0], _position(where, fleet[waiting[0]], self.rules)
        fits = {}
        for ship in range(len(fleet)):
            with suppress(ValueError):
                fits[ship] = _position(where, fleet[ship], self.rules)
        chosen = [ship for ship in waiting if ship in fits][:1] or list(fits)
        if len(chosen) > 1:
            example = f"{fleet[chosen[0]].name} {where}"
            raise IllegalLayoutError(f"several ships fit there; name one, as in {example}")
        ship = (chosen or waiting or [0])[0]  # where none fits, the next ship gives the reason
        return ship, _position(where, fleet[ship], self.rules)


def _position(where: str, ship: Ship, rules: Rules) -> int:
    """Read a position written by its ends, or by its bow and heading."""
    headed = _HEADING.fullmatch(where)
    if not headed:
        return parse_position(where, ship, rules)
    bow = parse_cell(headed[1], rules)
    down = headed[2].lower() in ("down", "vertical") and ship.length > 1
    if not on_board(rules)[rules.fleet.index(ship), bow + rules.cells * down]:
        start = cell_name(bow, rules)
        raise IllegalLayoutError(f"{ship.name} would run off the board from {start}")
    return bow + rules.cells * down
