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
    locate_sunk_ships,
    placements,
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


def read_evidence(batch: Bytes, rules: Rules, *, hits_only: bool = False) -> Evidence:
    """Read checked observations, and refuse any in which a ship has no room.

    With `hits_only`, no answer names a ship or a sinking, so a ship "afloat" may be wholly hit.
    """
    table, planes = placements(rules), batch.reshape(*batch.shape[:2], rules.cells)
    grid, lengths = table.grid, table.lengths
    owners = locate_sunk_ships(planes, lengths, rules.cols).owners
    shape = len(batch), len(lengths), 2, grid.size
    tables = np.zeros(shape, np.bool_), np.zeros(shape, np.int8), np.zeros(shape[:2], np.int64)
    maps = grid.pad(planes[:, OPEN]), grid.pad(planes[:, HIT] > owners)
    evidence = Evidence(*tables, *maps, lengths, table.margin, grid)
    work = np.full((2, grid.size + max(rules.lengths) * grid.width), FORBIDDEN, np.int16)
    _allow(planes, owners, rules.named_hits and not hits_only, hits_only, work, evidence)
    if not evidence.sizes.all():
        ship = np.argwhere(evidence.sizes == 0)[0, 1]
        raise InputError(f"{UNEXPLAINED}: {rules.fleet[ship].name} fits nowhere")
    return evidence


@lean_kernel
def _allow(
    planes: Bytes, owners: Bytes, named_hits: bool, hits_only: bool, work: Ints, evidence: Evidence
) -> None:
    """Fill `allowed`, `hits` and `sizes`.

    A ship afloat lies on unanswered cells and on hits that may be its own, but not on hits alone.
    A sunk ship lies on the cells that its plane marks. Both cover every cell known to be theirs.
    """
    grid, codes, sums = evidence.grid, work[0], work[1]
    for game in range(len(planes)):
        for ship, length in enumerate(evidence.lengths):
            afloat, known = planes[game, AFLOAT, ship] != 0, 0
            for row in range(grid.rows):
                for col in range(grid.cols):
                    cell = np.uint32(row * grid.cols + col)
                    hit, sinking = planes[game, HIT, cell] != 0, planes[game, SINKING, cell] != 0
                    marked, owner = planes[game, SHIPS + ship, cell] != 0, owners[game, cell]
                    own = (owner == ship + 1) | marked & (named_hits | sinking)
                    unanswered = (planes[game, OPEN, cell] | planes[game, CALLED, cell]) != 0
                    anyones = unanswered | hit & (not sinking) & (not named_hits)
                    usable = (own | (owner == WATER)) & (marked | afloat & anyones)
                    code = IS_HIT * hit + REQUIRED * own if usable else FORBIDDEN
                    codes[np.uint32(row * grid.width + col)] = code
                    known += own
            required, size = REQUIRED * min(known, length + 1), np.int16(0)
            most_hits = np.int16(length - (afloat and not hits_only))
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
                    evidence.allowed[game, ship, down, bow] = possible
                    evidence.hits[game, ship, down, bow] = hits * possible
                    size = np.int16(size + possible)
            evidence.sizes[game, ship] = size
