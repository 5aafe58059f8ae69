"""A layout while it is being placed, and the ways to move its ships: by hand or by typing."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from battleship_env import IllegalLayoutError, InputError, Rules
from battleship_env.arrays import Ints
from battleship_env.internal import (
    clashes,
    parse_entries,
    parse_position,
    placements,
    placing_masks,
    position_name,
    quote,
    split_entries,
    uniform_layout,
)


@dataclass(frozen=True)
class PartialLayout:
    """Each ship's position, or None for one not placed. Ships are on the board, but may clash."""

    rules: Rules
    positions: tuple[int | None, ...]

    @classmethod
    def empty(cls, rules: Rules) -> Self:
        """Return a layout with no ship placed."""
        return cls(rules, (None,) * len(rules.fleet))

    @classmethod
    def of(cls, rules: Rules, layout: Ints) -> Self:
        """Wrap a whole layout of `(ships,)` positions."""
        return cls(rules, tuple(layout.tolist()))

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

    def finished(self) -> list[str]:
        """Write a fleet that is ready for battle, or say why it is not."""
        if problem := self.problem():
            raise IllegalLayoutError(problem)
        return [name for name in self.names() if name]

    def cells(self, ship: int) -> list[int]:
        """Return the cells under a ship, bow first."""
        position = self.positions[ship]
        return [] if position is None else placements(self.rules).cells_of(ship, position)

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

    def filled_from(self, other: "PartialLayout") -> Self:
        """Place the ships that are not placed where `other` has them."""
        pairs = zip(self.positions, other.positions, strict=True)
        return replace(self, positions=tuple(b if a is None else a for a, b in pairs))

    def moved(self, ship: int, part: int, row: int, col: int, *, turn: bool = False) -> Self:
        """Bring a ship's cell number `part` as near to `row` and `col` as the board allows."""
        rules, length = self.rules, self.rules.lengths[ship]
        down = (self.positions[ship] or 0) >= rules.cells
        if placements(rules).valid[ship, rules.cells * (down != turn)]:
            down = down != turn
        top = min(row - part * down, rules.rows - (length if down else 1))
        left = min(col - part * (not down), rules.cols - (1 if down else length))
        return self._with({ship: rules.cells * down + max(top, 0) * rules.cols + max(left, 0)})

    def completed(self, rng: np.random.Generator) -> Self:
        """Place the ships that are not placed, at random, or say that there is no room for them."""
        rules, unplaced = self.rules, self.unplaced()
        placed = {ship: where for ship, where in enumerate(self.positions) if where is not None}
        if not placed:
            return self.of(rules, uniform_layout(rules, rng))
        # The masks never lead to a dead end, but they take a fleet's ships in its own order.
        order = [*placed, *sorted(unplaced, key=lambda ship: -rules.lengths[ship])]
        reordered = replace(rules, fleet=tuple(rules.fleet[ship] for ship in order))
        layout = np.array([[placed.get(ship, 0) for ship in order]])
        for count in range(len(placed), len(order)):
            free = np.flatnonzero(placing_masks(reordered, layout, np.array([count])))
            if not len(free):
                raise InputError("the ships that you have placed leave no room for the rest")
            layout[0, count] = rng.choice(free)
        return self._with(dict(zip(order, layout[0].tolist(), strict=True)))

    def typed(self, line: str, selected: int | None = None) -> Self:
        """Place the ships that a line describes, all or none of them.

        A ship that is already placed moves only when it is named or `selected`, or the line is a
        whole fleet.
        """
        entries = split_entries(line, self.rules)
        whole = len(entries) == len(self.positions)
        waiting = self.unplaced() if selected is None else [selected]
        moves = parse_entries(entries, self.rules, None if whole else waiting)
        after = self._with(moves)
        faults = after.faults()
        reason = next((faults[ship] for ship in moves if ship in faults), None)
        if reason and selected is None:  # on a screen, the other ship can be moved next
            raise IllegalLayoutError(reason)
        return after

    def _with(self, moves: dict[int, int]) -> Self:
        positions = (moves.get(ship, position) for ship, position in enumerate(self.positions))
        return replace(self, positions=tuple(positions))
