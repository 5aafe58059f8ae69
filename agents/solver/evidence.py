"""What an observation says about each ship alone: the positions that it may still have.

Arrays over positions have shape `(ships, 2, rows, cols)` throughout the solver: the ship, whether
it points down, and its bow. A layout agrees with an observation just when every ship has an allowed
position, no two ships clash, and every hit is covered.
"""

from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.jit import kernel
from battleship_env.observation import Plane
from battleship_env.positions import least_gap
from battleship_env.rules import Rules

OPEN, MISS, HIT, CLEARED, CALLED, SINKING, AFLOAT, SHOTS_LEFT, SHIPS = map(int, Plane)
UNEXPLAINED = "no layout can explain this observation"


class Evidence(NamedTuple):
    """One observation, in the form that the solver's kernels read."""

    allowed: Bools  # (ships, 2, rows, cols)
    is_open: Bools  # (rows, cols)
    hit: Bools  # (rows, cols)
    lengths: Ints  # (ships,)
    afloat: Bools  # (ships,)
    margin: int  # cells of water that must lie between two ships


def read_evidence(planes: Bytes, rules: Rules) -> Evidence:
    """Read one observation's contiguous planes, and refuse those that are plainly impossible."""
    lengths, margin = np.array(rules.lengths), least_gap(rules) - 1
    afloat = planes[AFLOAT].ravel()[: len(lengths)] != 0
    if not _is_well_formed(planes, afloat):
        raise ValueError(
            f"{UNEXPLAINED}: each cell must be in exactly one of the first five planes, and each "
            "sunk ship must have one sinking hit"
        )
    allowed = _allowed_positions(planes, lengths, afloat, margin, rules.named_hits)
    has_room = allowed.any(axis=(1, 2, 3))
    if not has_room.all():
        raise ValueError(f"{UNEXPLAINED}: {rules.fleet[has_room.argmin()].name} fits nowhere")
    return Evidence(allowed, planes[OPEN] != 0, planes[HIT] != 0, lengths, afloat, margin)


@kernel
def cell_chances(chances: Floats, lengths: Ints) -> Floats:
    """Turn the chance of each position into the chance of a ship on each cell."""
    cells = np.zeros(chances.shape[2:])
    for ship, down, top, left in np.ndindex(chances.shape):
        chance = chances[ship, down, top, left]
        if chance:
            for part in range(lengths[ship]):
                cells[top + part * down, left + part * (1 - down)] += chance
    return cells


@kernel
def _is_well_formed(planes: Bytes, afloat: Bools) -> bool:
    sinkings = 0
    for row, col in np.ndindex(planes.shape[1:]):
        states = 0
        for plane in range(CALLED + 1):
            states += planes[plane, row, col]
        if states != 1 or planes[SINKING, row, col] > planes[HIT, row, col]:
            return False
        sinkings += planes[SINKING, row, col]
    return bool(sinkings + np.count_nonzero(afloat) == len(afloat))


@kernel
def _usable_cells(planes: Bytes, ship: int, afloat: bool, named_hits: bool) -> Bools:
    """Return the cells that a ship may cover, each taken alone."""
    usable = np.empty(planes.shape[1:], np.bool_)
    for row, col in np.ndindex(usable.shape):
        own = planes[SHIPS + ship, row, col]
        if planes[HIT, row, col]:
            anyones = afloat and not named_hits and not planes[SINKING, row, col]
            usable[row, col] = own or anyones
        else:
            usable[row, col] = afloat and (planes[OPEN, row, col] or planes[CALLED, row, col])
    return usable


@kernel
def _count(plane: Bytes, top: int, left: int, bottom: int, right: int) -> int:
    """Count the cells set in a box, which may hang over the edge of the board."""
    total = 0
    for row in range(max(top, 0), min(bottom + 1, plane.shape[0])):
        for col in range(max(left, 0), min(right + 1, plane.shape[1])):
            total += plane[row, col]
    return total


@kernel
def _allowed_positions(
    planes: Bytes, lengths: Ints, afloat: Bools, margin: int, named_hits: bool
) -> Bools:
    _, rows, cols = planes.shape
    allowed = np.zeros((len(lengths), 2, rows, cols), np.bool_)
    hit, sinking = planes[HIT], planes[SINKING]
    for ship, length in enumerate(lengths):
        usable = _usable_cells(planes, ship, afloat[ship], named_hits).view(np.int8)
        own = planes[SHIPS + ship]
        named = _count(own, 0, 0, rows, cols) if named_hits else 0
        for down, top, left in np.ndindex(min(length, 2), rows, cols):
            box = top, left, top + (length - 1) * down, left + (length - 1) * (1 - down)
            if not usable[top, left] or _count(usable, *box) < length:
                continue
            hits = _count(hit, *box)
            fits = hits < length if afloat[ship] else _count(sinking, *box) == 1
            if named_hits:
                fits &= hits == named
            if margin:
                fits &= hits == _count(hit, top - 1, left - 1, box[2] + 1, box[3] + 1)
            allowed[ship, down, top, left] = fits
    return allowed
