"""What observations say about each ship alone: the positions that it may still have.

A layout agrees with an observation just when every ship has an allowed position, no two ships
clash, and every loose hit is covered. What one module of the solver offers another takes a batch,
so that threads spend their time in kernels.
"""

from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.jit import lean_kernel
from battleship_env.observation import Plane
from battleship_env.positions import least_gap
from battleship_env.rules import Rules
from battleship_env.validation import UNEXPLAINED
from battleship_env.wrecks import read_wrecks

from .grid import Grid

OPEN, MISS, HIT, CLEARED, CALLED, SINKING, AFLOAT, SHOTS_LEFT, SHIPS = map(int, Plane)
# A cell's code for one ship adds these up. No ship has 32 cells, so the sum of the codes under a
# position holds three separate counts.
STRUCK, NEEDED, BARRED = 1, 32, 32 * 32


class Evidence(NamedTuple):
    """A batch of observations, in the form that the solver's kernels read."""

    allowed: Bools  # over positions
    struck: Bytes  # over positions: the hits that each one covers
    is_open: Bools  # a map
    loose: Bools  # a map of the hits that are not known to be part of a wreck
    lengths: Ints  # (ships,)
    margin: int  # cells of water that must lie between two ships
    grid: Grid


def read_evidence(batch: Bytes, rules: Rules) -> Evidence:
    """Read checked observations, and refuse any in which a ship has no room."""
    grid, lengths = Grid.of(rules.rows, rules.cols), np.array(rules.lengths)
    planes = batch.reshape(*batch.shape[:2], rules.cells)
    owners = read_wrecks(planes, lengths, rules.cols).owners
    shape = len(batch), len(lengths), 2, grid.size
    allowed, struck = np.zeros(shape, np.bool_), np.zeros(shape, np.int8)
    codes = np.full(grid.size + max(rules.lengths) * grid.width, BARRED, np.int16)
    sums = np.empty(grid.size, np.int16)
    ship = _allow(planes, owners, lengths, grid, rules.named_hits, codes, sums, allowed, struck)
    if ship >= 0:
        raise InputError(f"{UNEXPLAINED}: {rules.fleet[ship].name} fits nowhere")
    is_open, loose = grid.pad(planes[:, OPEN]), grid.pad(planes[:, HIT] > owners)
    return Evidence(allowed, struck, is_open, loose, lengths, least_gap(rules) - 1, grid)


def cell_chances(chances: Floats, evidence: Evidence) -> Floats:
    """Turn the chance of each position into a map of the chance of a ship on each cell."""
    cells = np.zeros(evidence.is_open.shape)
    _spread(chances, evidence.lengths, evidence.grid.width, cells)
    return cells.clip(max=1)


@lean_kernel
def _spread(chances: Floats, lengths: Ints, width: int, cells: Floats) -> None:
    for game in range(len(chances)):
        for ship in range(len(lengths)):
            for position in range(2 * cells.shape[1]):
                down = int(position >= cells.shape[1])
                bow = position - down * cells.shape[1]
                chance = chances[game, ship, down, bow]
                for part in range(lengths[ship] if chance else 0):
                    cells[game, bow + part * (width if down else 1)] += chance


@lean_kernel
def _allow(
    planes: Bytes,
    owners: Bytes,
    lengths: Ints,
    grid: Grid,
    named_hits: bool,
    codes: Ints,
    sums: Ints,
    allowed: Bools,
    struck: Bytes,
) -> int:
    """Fill `allowed` and `struck`. Return a ship that has no position in some game, or else -1.

    A ship afloat lies on unanswered cells and on hits that may be its own, but not on hits alone.
    A wreck lies on the cells that its plane marks. Both cover every cell known to be theirs.
    """
    for game in range(len(planes)):
        for ship, length in enumerate(lengths):
            afloat, needs = planes[game, AFLOAT, ship] != 0, 0
            for row in range(grid.rows):
                for col in range(grid.cols):
                    cell = np.uint32(row * grid.cols + col)
                    hit, sinking = planes[game, HIT, cell] != 0, planes[game, SINKING, cell] != 0
                    marked, owner = planes[game, SHIPS + ship, cell] != 0, owners[game, cell]
                    needed = (owner == ship + 1) | marked & (named_hits | sinking)
                    unanswered = (planes[game, OPEN, cell] | planes[game, CALLED, cell]) != 0
                    anyones = unanswered | hit & (not sinking) & (not named_hits)
                    usable = (needed | (owner == 0)) & (marked | afloat & anyones)
                    code = STRUCK * hit + NEEDED * needed if usable else BARRED
                    codes[np.uint32(row * grid.width + col)] = code
                    needs += needed
            least = NEEDED * min(needs, length + 1)
            fits = False
            for down in range(min(length, 2)):
                for bow in range(grid.size):
                    sums[bow] = 0
                for part in range(length):
                    offset = np.uint32(part * (grid.width if down else 1))
                    for bow in range(grid.size):
                        sums[bow] += codes[offset + bow]
                for bow in range(grid.size):
                    hits = np.int16(sums[bow] - least)
                    possible = (hits >= 0) & (hits <= np.int16(length - afloat))
                    allowed[game, ship, down, bow] = possible
                    struck[game, ship, down, bow] = hits * possible
                    fits |= bool(possible)
            if not fits:
                return ship
    return -1
