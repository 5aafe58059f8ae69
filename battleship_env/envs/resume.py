"""Starting one-player games from a position: an observation, and fleets that agree with it."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Bytes, Ints
from ..core.observation import CALLED, CLEARED, HIT, MISS, OPEN, SHIPS, SHOTS_LEFT, SINKING
from ..core.placements import placements
from ..core.state import SoloBoards
from ..core.validation import as_array, shooter_planes
from ..errors import IllegalLayoutError, InputError
from ..notation.cells import cell_name
from ..rules import Rules


def checked_position(
    observation: ArrayLike, boards: SoloBoards, which: Ints, layouts: Ints
) -> Bytes:
    """Return `(len(which), planes, cells)` from one observation, or from one for each game.

    Raises:
        InputError: If no game can go on from the position, or a row of `layouts` disagrees with it.
    """
    rules, given = boards.rules, as_array(observation)
    if given.ndim == 4 and len(given) != boards.count:
        raise InputError(f"got {len(given)} observations for {boards.count} environments")
    planes = shooter_planes(given[which] if given.ndim == 4 else given[None], rules)
    planes = planes.reshape(*planes.shape[:2], rules.cells)
    totals = planes.sum(axis=2)
    if (totals[:, HIT] >= sum(rules.lengths)).any() or not totals[:, SHOTS_LEFT].all():
        raise InputError("the observation is of a game that is over")
    left = totals[:, SHOTS_LEFT]
    if ((left > totals[:, OPEN]) | (left + totals[:, CALLED] > rules.max_volley)).any():
        raise InputError("the observation's volley is larger than these rules allow")
    planes = np.broadcast_to(planes, (len(which), *planes.shape[1:]))
    wrong = _disagreements(planes, layouts, rules)
    if wrong.any():
        row, cell = np.argwhere(wrong)[0]
        where = f" of environment {which[row]}" if boards.count > 1 else ""
        raise IllegalLayoutError(
            f"the layout{where} disagrees with the observation at {cell_name(cell, rules)}"
        )
    return planes


def _disagreements(planes: Bytes, layouts: Ints, rules: Rules) -> Bools:
    """Return `(count, cells)`: where each layout would have given other answers."""
    table, rows = placements(rules), np.arange(len(layouts))
    covered, marked = table.occupancy(layouts), planes != 0
    wrong: Bools = np.where(covered, marked[:, MISS] | marked[:, CLEARED], marked[:, HIT])
    for ship in range(len(rules.fleet) if rules.announces_sinkings else 0):
        own = table.coverage(ship)[layouts[:, ship]]
        sunk = ~(own & ~marked[:, HIT]).any(axis=1, keepdims=True)
        sinking, marks = own & marked[:, SINKING], marked[:, SHIPS + ship]
        if not rules.names_sinkings:  # its plane is the one that holds the cell that sank it
            slots = marked[rows, SHIPS:, sinking.argmax(axis=1)].argmax(axis=1)
            marks = marked[rows, SHIPS + slots]
        # A ship that is hit from end to end has one sinking, and lies on that sinking's marks.
        wrong |= own & ((sinking.sum(axis=1, keepdims=True) != sunk) | (sunk & ~marks))
        if rules.named_hits or rules.shows_sinkings:
            wrong |= marks != (own & (marked[:, HIT] if rules.named_hits else sunk))
    return wrong


def resume(boards: SoloBoards, which: Ints, planes: Bytes) -> None:
    """Bring games that have just started to a `checked_position`. No step has been counted."""
    records, totals = boards.boards, planes.sum(axis=2)
    boards.planes[which, : planes.shape[1]] = planes
    counters = {"open": OPEN, "hits": HIT, "called": CALLED, "shots_left": SHOTS_LEFT}
    for name, plane in counters.items():
        records[name][which] = totals[:, plane]
    records["shots"][which] = totals[:, [MISS, HIT, CALLED]].sum(axis=1)
    # The observation does not keep the order of a volley's calls, so they go in the cells' order.
    rows, cells = planes[:, CALLED].nonzero()
    records["volley"][which[rows], np.arange(len(rows)) - np.searchsorted(rows, rows)] = cells
    rows, cells = planes[:, HIT].nonzero()
    np.subtract.at(records["health"], (which[rows], boards.ship_at[which[rows], cells]), 1)
    health = records["health"][which, : len(boards.rules.fleet)]
    records["afloat"][which] = np.count_nonzero(health, axis=1)
