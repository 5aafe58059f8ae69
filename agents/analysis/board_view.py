"""One player's grid, as somebody is allowed to see it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from string import ascii_lowercase, ascii_uppercase
from typing import Self

import numpy as np

from battleship_env import Plane, Report, Rules
from battleship_env.arrays import Bytes, Ints
from battleship_env.internal import cell_states

from .partial_layout import PartialLayout

_LETTERS = [letter for letter in ascii_uppercase + ascii_lowercase if letter not in "Xx"]


@dataclass(frozen=True)
class BoardView:
    """One player's grid, holding no more than its viewer may know.

    Attributes:
        observation: What the enemy has learnt of it.
        ships: The fleet, with no ship placed where it is hidden from the viewer.
        latest: The enemy's last turn.
    """

    observation: Bytes
    ships: PartialLayout
    latest: tuple[Report, ...] = ()

    @classmethod
    def hidden(cls, observation: Bytes, rules: Rules, latest: Iterable[Report] = ()) -> Self:
        """Return the shooter's own view, in which no ship shows."""
        return cls(observation, PartialLayout.empty(rules), tuple(latest))

    def states(self) -> Ints:
        """Return the `CellState` of each cell, `(rows, cols)`."""
        return cell_states(self.observation, self.ships.rules, self.ships.positions)

    def is_afloat(self, ship: int) -> bool:
        """Return whether a ship has yet to be sunk, for all that the viewer knows."""
        return self.damage(ship) < self.ships.rules.lengths[ship]

    def damage(self, ship: int) -> int:
        """Return how many hits on a ship the viewer knows of."""
        rules, afloat = self.ships.rules, self.observation[Plane.AFLOAT]
        if not (afloat.flat[ship] if rules.names_sinkings else afloat.any()):
            return rules.lengths[ship]
        seen = self.observation[Plane.HIT].ravel()[self.ships.cells(ship)].sum()
        return int(max(seen, self.observation[Plane.SHIPS + ship].sum() * rules.named_hits))

    def tally(self) -> str:
        """Count the sinkings where they name no ship, since the list of ships then shows none."""
        rules, sunk = self.ships.rules, int(self.observation[Plane.SINKING].sum())
        return f"{sunk} of {len(rules.fleet)} sunk" if sunk and not rules.names_sinkings else ""

    def named_hits(self) -> dict[int, str]:
        """Return the letter of the ship on each cell where a hit has named one."""
        rules = self.ships.rules
        return {
            int(cell): letter
            for ship, letter in enumerate(ship_letters(rules) if rules.named_hits else ())
            for cell in np.flatnonzero(self.observation[Plane.SHIPS + ship])
        }


@cache
def ship_letters(rules: Rules) -> tuple[str, ...]:
    """Give each ship a letter of its own: its initial if that is free, else one from its name."""
    initials = [ship.name.upper()[0] for ship in rules.fleet]
    letters = {initials.index(letter): letter for letter in _LETTERS if letter in initials}
    for index, ship in enumerate(rules.fleet):
        free = [c for c in (*ship.name.upper(), *_LETTERS) if c not in letters.values()]
        letters[index] = letters.get(index) or next(c for c in free if c in _LETTERS)
    return tuple(letters[index] for index in range(len(rules.fleet)))
