"""One player's grid, as somebody is allowed to see it."""

from dataclasses import dataclass
from functools import cache
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from battleship_env import Plane, Report, Rules
from battleship_env.arrays import Bytes

from .drafts import Draft

_MARKS = [letter for letter in ascii_uppercase + ascii_lowercase if letter not in "Xx"]


@dataclass(frozen=True)
class Waters:
    """One player's grid, holding no more than its viewer may know.

    Attributes:
        observation: What the enemy has learnt of it.
        ships: The fleet, with no ship placed where it is hidden from the viewer.
        latest: The enemy's last turn.
    """

    observation: Bytes
    ships: Draft
    latest: tuple[Report, ...] = ()

    def is_afloat(self, ship: int) -> bool:
        """Return whether a ship has yet to be sunk."""
        return bool(self.observation[Plane.AFLOAT].flat[ship])

    def damage(self, ship: int) -> int:
        """Return how many hits on a ship the viewer knows of."""
        if not self.is_afloat(ship):
            return self.ships.rules.lengths[ship]
        seen = self.observation[Plane.HIT].ravel()[self.ships.cells(ship)].sum()
        return int(max(seen, self.observation[Plane.SHIPS + ship].sum()))

    def wrecks(self) -> list[int]:
        """Return the hits known to lie on sunk ships. A sinking does not say which were its own."""
        known = np.zeros(self.observation.shape[1:], np.int8)
        sunk = [ship for ship in range(len(self.ships.positions)) if not self.is_afloat(ship)]
        for ship in 2 * sunk:  # one wreck that is certain can settle its neighbour
            known.flat[self.ships.cells(ship)] = 1
            candidates = self.observation[Plane.SHIPS + ship] > known
            if candidates.sum() == self.ships.rules.lengths[ship]:
                known |= candidates
        return [int(cell) for cell in np.flatnonzero(known | self.observation[Plane.SINKING])]

    def named_hits(self) -> dict[int, str]:
        """Return the mark of the ship on each cell where a hit has named one."""
        rules = self.ships.rules
        return {
            int(cell): mark
            for ship, mark in enumerate(ship_marks(rules) if rules.named_hits else ())
            for cell in np.flatnonzero(self.observation[Plane.SHIPS + ship])
        }


@cache
def ship_marks(rules: Rules) -> tuple[str, ...]:
    """Give each ship a letter of its own: its initial if that is free, else one from its name."""
    initials = [ship.name.upper()[0] for ship in rules.fleet]
    marks = {initials.index(letter): letter for letter in _MARKS if letter in initials}
    for index, ship in enumerate(rules.fleet):
        free = (c for c in (*ship.name.upper(), *_MARKS) if c in _MARKS and c not in marks.values())
        marks[index] = marks.get(index) or next(free)
    return tuple(marks[index] for index in range(len(rules.fleet)))
