"""What observations say about each ship alone: the positions that it may still have.

Throughout the solver, an array over positions has shape `(ships, 2, rows, cols)`: the ship, whether
it points down, and its bow. A layout agrees with an observation just when every ship has an allowed
position, no two ships clash, and every hit is covered.

What one module offers another takes a batch, so that threads spend their time in kernels.
"""

from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.jit import kernel
from battleship_env.observation import Plane
from battleship_env.positions import least_gap
from battleship_env.rules import Rules

OPEN, MISS, HIT, CLEARED, CALLED, SINKING, AFLOAT, SHOTS_LEFT, SHIPS = map(int, Plane)
UNEXPLAINED = "no layout can explain this observation"
SLACK = 1e-9


class Evidence(NamedTuple):
    """A batch of observations, in the form that the solver's kernels read."""

    allowed: Bools  # (batch, ships, 2, rows, cols)
    is_open: Bools  # (batch, rows, cols)
    hit: Bools  # (batch, rows, cols)
    lengths: Ints  # (ships,)
    margin: int  # cells of water that must lie between two ships


def read_evidence(batch: Bytes, rules: Rules) -> Evidence:
    """Read contiguous one-player observations, and refuse any that is plainly impossible."""
    lengths, margin = np.array(rules.lengths), least_gap(rules) - 1
    allowed = np.zeros((len(batch), len(lengths), 2, rules.rows, rules.cols), np.bool_)
    hit, sharing = batch[:, HIT] != 0, np.zeros((len(batch), rules.rows, rules.cols))
    if not _read(batch, lengths, margin, rules.named_hits, allowed, sharing):
        raise InputError(
            f"{UNEXPLAINED}: each cell must be in exactly one of the first five planes, and each "
            "sunk ship must have one sinking hit"
        )
    has_room = allowed.any(axis=(2, 3, 4)).all(axis=0)
    if not has_room.all():
        raise InputError(f"{UNEXPLAINED}: {rules.fleet[has_room.argmin()].name} fits nowhere")
    # A hit that shares its ship with at most n - 1 others takes up at least 1 / n of a ship.
    ships_needed = (hit / sharing.clip(min=SLACK)).sum(axis=(1, 2))
    if (ships_needed > len(lengths) + SLACK).any():
        raise InputError(f"{UNEXPLAINED}: the ships cannot cover every hit")
    return Evidence(allowed, batch[:, OPEN] != 0, hit, lengths, margin)


@kernel
def cell_chances(chances: Floats, lengths: Ints) -> Floats:
    """Turn the chance of each position into that of a ship on each cell: `(batch, rows, cols)`."""
    batch, ships, _, rows, cols = chances.shape
    cells = np.zeros((batch, rows, cols))
    for game, ship, down, top, left in np.ndindex(batch, ships, 2, rows, cols):
        chance = chances[game, ship, down, top, left]
        for part in range(lengths[ship] if chance else 0):
            cells[game, top + part * down, left + part * (1 - down)] += chance
    return cells


@kernel
def _read(
    batch: Bytes, lengths: Ints, margin: int, named_hits: bool, allowed: Bools, sharing: Floats
) -> bool:
    """Fill `allowed` and `sharing`, and say whether every observation is well formed."""
    for game in range(len(batch)):
        planes = batch[game]
        if not _is_well_formed(planes, len(lengths)):
            return False
        loose = _loose_hits(planes, lengths)
        for ship, length in enumerate(lengths):
            _allow(
                planes, loose, ship, length, margin, named_hits, allowed[game, ship], sharing[game]
            )
    return True


@kernel
def _is_well_formed(planes: Bytes, ships: int) -> bool:
    unaccounted = ships
    for row, col in np.ndindex(planes.shape[1:]):
        states = 0
        for plane in range(CALLED + 1):
            states += planes[plane, row, col]
        if states != 1 or planes[SINKING, row, col] > planes[HIT, row, col]:
            return False
        unaccounted -= planes[SINKING, row, col] + planes[AFLOAT, row, col]
    return unaccounted == 0


@kernel
def _loose_hits(planes: Bytes, lengths: Ints) -> Bytes:
    """Return the hits that do not plainly belong to a sunk ship."""
    _, rows, cols = planes.shape
    loose: Bytes = planes[HIT].copy()
    for ship, length in enumerate(lengths):
        located = _count(planes[SHIPS + ship], 0, 0, rows - 1, cols - 1) == length
        for row, col in np.ndindex(rows, cols):
            if planes[SHIPS + ship, row, col] and (located or planes[SINKING, row, col]):
                loose[row, col] = 0
    return loose


@kernel
def _count(plane: Bytes, top: int, left: int, bottom: int, right: int) -> int:
    """Count the cells set in a box, which may hang over the edge of the board."""
    total = 0
    for row in range(max(top, 0), min(bottom + 1, plane.shape[0])):
        for col in range(max(left, 0), min(right + 1, plane.shape[1])):
            total += plane[row, col]
    return total


@kernel
def _allow(
    planes: Bytes,
    loose: Bytes,
    ship: int,
    length: int,
    margin: int,
    named_hits: bool,
    allowed: Bools,
    sharing: Floats,
) -> None:
    """Mark the positions that one ship may have, `(2, rows, cols)`.

    `sharing` keeps for each cell the most hits that an allowed position over it covers.
    """
    _, rows, cols = planes.shape
    afloat = planes[AFLOAT, ship // cols, ship % cols] != 0
    usable = planes[SHIPS + ship].copy()
    for row, col in np.ndindex(rows if afloat else 0, cols):
        usable[row, col] |= planes[OPEN, row, col] | planes[CALLED, row, col]
        usable[row, col] |= loose[row, col] and not named_hits
    hit, sinking = planes[HIT], planes[SINKING]
    named = _count(planes[SHIPS + ship], 0, 0, rows - 1, cols - 1) if named_hits else 0
    for down, top, left in np.ndindex(min(length, 2), rows, cols):
        bottom, right = top + (length - 1) * down, left + (length - 1) * (1 - down)
        if not usable[top, left] or _count(usable, top, left, bottom, right) < length:
            continue
        hits = _count(hit, top, left, bottom, right)
        fits = hits < length if afloat else _count(sinking, top, left, bottom, right) == 1
        if named_hits:
            fits &= hits == named
        if margin:
            fits &= hits == _count(hit, top - 1, left - 1, bottom + 1, right + 1)
        allowed[down, top, left] = fits
        for part in range(length if fits and hits else 0):
            row, col = top + part * down, left + part * (1 - down)
            sharing[row, col] = np.maximum(sharing[row, col], hits)
