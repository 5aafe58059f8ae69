"""A board as an array of cell states, from which every drawing of it is made, and as text."""

from collections.abc import Iterable
from enum import IntEnum
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Bytes, Ints
from ..core.observation import Plane
from ..core.placements import placements
from ..rules import Rules


class CellState(IntEnum):
    """What a viewer knows of a cell. The first five are the observation's first five planes."""

    UNKNOWN = 0
    MISS = 1
    HIT = 2
    CLEARED = 3
    CALLED = 4
    SHIP = 5
    """An open cell of a ship that the viewer can see."""
    SUNK = 6
    """A hit that is known to lie on a sunk ship."""


SYMBOLS = np.array(list("~•X-?#X"))
"""The character of each state, so that `SYMBOLS[states]` is ready for `grid_text`."""


def cell_states(observation: Bytes, rules: Rules, layout: Iterable[int | None] = ()) -> Ints:
    """Return the `CellState` of each cell, as `(rows, cols)`.

    Args:
        observation: What the shooter knows of the board: `(planes, rows, cols)`.
        rules: The rules of the game.
        layout: The position of each ship that the viewer can see, and None for any other.
    """
    planes = observation.reshape(len(observation), -1) != 0
    states: Ints = planes[: Plane.CALLED + 1].argmax(axis=0)
    visible = np.zeros((len(rules.fleet), rules.cells), np.bool_)
    for ship, position in enumerate(layout):
        if position is not None:
            visible[ship, placements(rules).cells_of(ship, position)] = True
    states[visible.any(axis=0) & planes[Plane.OPEN]] = CellState.SHIP
    hits = planes[Plane.HIT]
    is_sunk = visible[(visible <= hits).all(axis=1)].any(axis=0) | _certainly_sunk(planes, rules)
    states[is_sunk if planes[Plane.AFLOAT].any() else hits] = CellState.SUNK
    return states.reshape(observation.shape[1:])


def _certainly_sunk(planes: Bools, rules: Rules) -> Bools:
    """Return `(cells,)`: the hits that lie in every position that fits some sinking."""
    table, ships = placements(rules), range(len(rules.fleet))
    sunk = [ship for ship in ships if not planes[Plane.AFLOAT, ship]]
    certain = np.zeros((len(ships), rules.cells), np.bool_)
    for ship in 2 * sunk:  # twice, since a ship that is certain can settle its neighbour
        certain[ship] = False
        marked, covers, count = planes[Plane.SHIPS + ship] & ~certain.any(axis=0), [], 0
        for other in [ship] if rules.names_sinkings else ships:  # else `ship` is only a number
            cells = table.cells[other][table.valid[other]]
            fitting = cells[marked[cells].all(axis=1) & planes[Plane.SINKING][cells].any(axis=1)]
            covers.append(fitting.ravel())
            count += len(fitting)
        certain[ship] = np.bincount(np.concatenate(covers), minlength=rules.cells) == (count or -1)
    return np.asarray(certain.any(axis=0) | planes[Plane.SINKING])


def grid_text(symbols: NDArray[np.str_]) -> str:
    """Draw `(rows, cols)` characters, with lettered columns and numbered rows."""
    header = "   " + " ".join(ascii_uppercase[: symbols.shape[1]])
    return "\n".join([header, *(f"{n:2} {' '.join(row)}" for n, row in enumerate(symbols, 1))])
