"""The constraints that observations put on each ship alone: the positions that it may still have.

A layout agrees with an observation just when every ship has an allowed position, no two ships
clash, and every unassigned hit is covered. The solver works on batches and on the padded `Grid`:
a *map* is `(batch, size)`, and an array *over positions* is `(batch, ships, 2, size)`, indexed by
the ship, whether it points down, and its bow.
"""

from typing import NamedTuple

import numpy as np

from battleship_env import InputError, Rules
from battleship_env.arrays import WATER, Bools, Bytes, Ints
from battleship_env.internal import (
    AFLOAT,
    CALLED,
    HIT,
    OPEN,
    SHIPS,
    SINKING,
    UNEXPLAINED,
    Grid,
    lean_kernel,
    placements,
    sunk_cells,
)

# A cell's code for one ship adds these up. No ship has 32 cells, so the sum of the codes under a
# position holds three separate counts.
IS_HIT, REQUIRED, FORBIDDEN = 1, 32, 32 * 32


class Evidence(NamedTuple):
    """A batch of observations, in the form that the solver's kernels read."""

    allowed: Bools  # over positions
    hits: Bytes  # over positions: how many hits each one covers
    sizes: Ints  # (batch, ships): how many positions are allowed
    is_open: Bools  # a map
    unassigned: Bools  # a map of the hits that are not known to lie on a sunk ship
    lengths: Ints  # (ships,)
    margin: int  # cells of water that must lie between two ships
    grid: Grid


def read_evidence(batch: Bytes, rules: Rules) -> Evidence:
    """Read checked observations, and refuse any in which a ship has no room."""
    table, planes = placements(rules), batch.reshape(*batch.shape[:2], rules.cells)
    grid, lengths, owners = table.grid, table.lengths, np.zeros_like(planes[:, HIT], order="C")
    if rules.names_sinkings:
        owners = sunk_cells(planes, rules).owners
    shape = len(batch), len(lengths), 2, grid.size
    tables = np.zeros(shape, np.bool_), np.zeros(shape, np.int8), np.zeros(shape[:2], np.int64)
    maps = grid.pad(planes[:, OPEN]), grid.pad(planes[:, HIT] > owners)
    evidence = Evidence(*tables, *maps, lengths, table.margin, grid)
    work = np.full((2, grid.size + max(rules.lengths) * grid.width), FORBIDDEN, np.int16)
    told = rules.named_hits, rules.names_sinkings, rules.announces_sinkings
    _allow(planes, owners, told, work, evidence)
    if not evidence.sizes.all():
        ship = np.argwhere(evidence.sizes == 0)[0, 1]
        raise InputError(f"{UNEXPLAINED}: {rules.fleet[ship].name} fits nowhere")
    return evidence


def as_actions(flat: Ints, grid: Grid) -> Ints:
    """Turn flat indices into `(2, size)` into placing actions."""
    down, bow = np.divmod(flat, grid.size)
    return np.asarray(down * grid.rows * grid.cols + bow - bow // grid.width)


@lean_kernel
def _allow(
    planes: Bytes, owners: Bytes, told: tuple[bool, bool, bool], work: Ints, evidence: Evidence
) -> None:
    """Fill `allowed`, `hits` and `sizes`. `told` is whether hits and sinkings are named, or said.

    A ship afloat lies on unanswered cells and on hits that may be its own, but not on hits alone
    unless sinkings are silent. A sunk ship lies on the cells that its plane marks. Both cover every
    cell known to be theirs. Where sinkings are not named, a ship may be that of any plane.
    """
    (named_hits, named, announced), grid, codes, sums = told, evidence.grid, work[0], work[1]
    for game in range(len(planes)):
        for ship, length in enumerate(evidence.lengths):
            for slot in range(ship, ship + 1) if named else range(len(evidence.lengths)):
                afloat, known = planes[game, AFLOAT, slot] != 0 or not announced, 0
                for row in range(grid.rows):
                    for col in range(grid.cols):
                        cell = np.uint32(row * grid.cols + col)
                        hit, sank = planes[game, HIT, cell] != 0, planes[game, SINKING, cell] != 0
                        marked, owner = planes[game, SHIPS + slot, cell] != 0, owners[game, cell]
                        own = (owner == ship + 1) | marked & (named_hits | sank)
                        unanswered = (planes[game, OPEN, cell] | planes[game, CALLED, cell]) != 0
                        anyones = unanswered | hit & (not sank) & (not named_hits)
                        usable = (own | (owner == WATER)) & (marked | afloat & anyones)
                        code = IS_HIT * hit + REQUIRED * own if usable else FORBIDDEN
                        codes[np.uint32(row * grid.width + col)] = code
                        known += own
                required, size = REQUIRED * min(known, length + 1), np.int16(0)
                most_hits = np.int16(length - (afloat and announced))
                for down in range(min(length, 2)):
                    for bow in range(grid.size):
                        sums[bow] = 0
                    for part in range(length):
                        offset = np.uint32(part * (grid.width if down else 1))
                        for bow in range(grid.size):
                            sums[bow] += codes[offset + bow]
                    for bow in range(grid.size):
                        hits = np.int16(sums[bow] - required)
                        possible = (hits >= 0) & (hits <= most_hits)
                        evidence.allowed[game, ship, down, bow] |= possible
                        evidence.hits[game, ship, down, bow] |= hits * possible
                        size = np.int16(size + evidence.allowed[game, ship, down, bow])
                evidence.sizes[game, ship] = size
                if afloat:  # unnamed sinkings have the first planes, and the rest are alike
                    break
