"""Placing a fleet one ship at a time, with a mask that never leads to a dead end."""

from functools import lru_cache

import numpy as np

from ..arrays import Bools, Ints
from ..core.geometry import clash
from ..core.jit import kernel, lean_kernel
from ..core.placements import placements
from ..errors import InputError
from ..rules import Rules, describe_rules

SEARCH_BUDGET = 100_000  # positions tried in completing the fleet after one candidate


@lean_kernel
def _is_clear(packed: Ints, layout: Ints, ship: int) -> bool:
    """Whether `ship` clashes with none of the ships before it."""
    for other in range(ship - 1, -1, -1):
        if clash(packed[ship, layout[ship], 0], packed[other, layout[other], 1]):
            return False
    return True


@kernel
def _can_complete(packed: Ints, valid: Bools, layout: Ints, placed: int) -> bool:
    """Search depth first for positions of the ships from `placed` on, within the budget.

    The search that the next step makes along a completion found here is a part of this one, so
    it succeeds within the budget too. That is why a masked placement cannot get stuck.
    """
    ships, positions = valid.shape
    ship = placed
    layout[placed:] = -1
    for _ in range(SEARCH_BUDGET):
        if not placed <= ship < ships:
            break
        layout[ship] += 1
        if layout[ship] == positions:
            layout[ship] = -1
            ship -= 1
        elif valid[ship, layout[ship]] and _is_clear(packed, layout, ship):
            ship += 1
    return bool(ship == ships)


@kernel
def _masks(packed: Ints, valid: Bools, layouts: Ints, placed: Ints) -> Bools:
    masks = np.zeros((len(layouts), valid.shape[1]), np.bool_)
    for row, layout in enumerate(layouts):
        ship = placed[row]
        for position in np.flatnonzero(valid[ship]):
            layout[ship] = position
            if _is_clear(packed, layout, ship):
                masks[row, position] = _can_complete(packed, valid, layout, ship + 1)
    return masks


def _search(rules: Rules, layouts: Ints, placed: Ints) -> Bools:
    table, scratch = placements(rules), np.array(layouts, np.int64, order="C")
    return _masks(table.packed, table.valid, scratch, placed.astype(np.int64))


@lru_cache(maxsize=16)
def first_ship_mask(rules: Rules) -> Bools:
    """Return the positions open to the first ship, or refuse a fleet too dense to search."""
    mask: Bools = _search(rules, np.zeros((1, len(rules.fleet)), int), np.zeros(1, int))[0]
    if not mask.any():
        raise InputError(
            f"the fleet is too dense to place by actions under {describe_rules(rules)} rules: "
            f"no way to finish it was found in {SEARCH_BUDGET:,} steps. List long ships first"
        )
    return mask


def placing_masks(rules: Rules, layouts: Ints, placed: Ints) -> Bools:
    """Return `(count, 2 * cells)`: where each layout's next ship may go after `placed` ships."""
    masks = np.tile(first_ship_mask(rules), (len(layouts), 1))
    begun = placed > 0
    masks[begun] = _search(rules, layouts[begun], placed[begun])
    return masks
