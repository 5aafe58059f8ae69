"""The oracle: each ship's posterior given the shots so far and where the other ships really lie.

Moving one ship to any position that keeps its hits and takes no others changes no answer that the
shooter has had. If fleets are dealt uniformly, all those positions are equally likely. Averaging a
figure over them (Rao-Blackwellisation) keeps its mean and removes most of its variance, with no
joint count of layouts. This reads the hidden fleet, so it serves labels and measurements and never
a player.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import WATER, Bools, Bytes, Floats, Ints
from ..errors import InputError
from ..rules import Rules
from .jit import kernel, lean_kernel
from .placements import placements

SEVERAL = -1  # a claim on a cell, beside `WATER` and ship `i`'s own `i + 1`


class OraclePosterior(NamedTuple):
    """Each ship of each game, with the other ships held where they are.

    A cell called in an unfinished volley counts as answered.
    """

    chances: Floats
    """`(batch, ships, cells)`: the chance that the ship covers each cell, its hits included."""
    positions: Ints
    """`(batch, ships)`: the number of positions that the ship could have."""
    hits: Ints
    """`(batch, ships)`: the number of its cells that have been fired at."""
    open_cells: Ints
    """`(batch,)`: the number of cells that may still be fired at."""


def oracle_posterior(
    is_open: Bools | Bytes, fleets: Bytes, rules: Rules, uniform: bool
) -> OraclePosterior:
    """Return each ship's conditional posterior in each game.

    Args:
        is_open: `(batch, cells)`, set on the cells that may still be fired at.
        fleets: `(batch, cells)`, 0 for water and `i + 1` for ship `i`, as `hidden_fleets` gives.
        rules: The rules of the games.
        uniform: Whether the fleets were dealt uniformly. If not, the other positions are not known
            to be as likely as the true one, and each ship is given the true one alone.
    """
    if not is_open.shape == fleets.shape == (len(fleets), rules.cells):
        raise InputError(f"expected two arrays of shape (batch, {rules.cells})")
    if not 0 <= fleets.min(initial=0) <= fleets.max(initial=0) <= len(rules.fleet):
        raise InputError(f"a fleet's cells are numbered from 0 to {len(rules.fleet)}")
    counts = np.zeros((2, len(fleets), len(rules.fleet)), np.int64)
    chances = np.zeros((*counts.shape[1:], rules.cells), np.float32)
    found = OraclePosterior(chances, counts[0], counts[1], np.count_nonzero(is_open, axis=1))
    arrays = np.ascontiguousarray(is_open, np.bool_), np.ascontiguousarray(fleets, np.int8)
    lengths = placements(rules).lengths
    _move_ships(*arrays, lengths, rules.cols, not rules.touching, uniform, found)
    return found


@kernel
def _move_ships(
    is_open: Bools,
    fleets: Bytes,
    lengths: Ints,
    cols: int,
    apart: bool,
    uniform: bool,
    found: OraclePosterior,
) -> None:
    """Fill in `found`, from zeros. Each row and then each column is a line of bits."""
    chances, positions, hits, _ = found
    cells = fleets.shape[1]
    rows, claims = cells // cols, np.zeros(cells, np.int8)
    # By claim, `SEVERAL` last: the cells that its ship may use, those hit, and the count of those.
    room, struck, hits_in = lines = np.zeros((3, len(lengths) + 2, rows + cols), np.int64)
    for game in range(len(fleets)):
        mark_claims(fleets[game], cols, apart, claims)
        lines.fill(0)
        for row, col in np.ndindex(rows, cols):
            cell = row * cols + col
            taken, shot = fleets[game, cell] != WATER, not is_open[game, cell]
            for line, bit in ((row, col), (rows + col, row)):
                room[claims[cell], line] |= (taken | (uniform & (not shot))) << bit
                struck[claims[cell], line] |= (taken & shot) << bit
                hits_in[claims[cell], line] += taken & shot
        for ship, length in enumerate(lengths):
            claim, count, tally = ship + 1, 0, chances[game, ship]
            for row in range(rows):
                hits[game, ship] += hits_in[claim, row]
            for line in range(rows + cols * (length > 1)):
                if hits_in[claim, line] == hits[game, ship]:
                    first, stride = (line * cols, 1) if line < rows else (line - rows, cols)
                    free = room[WATER, line] | room[claim, line]
                    count += _slide(free, struck[claim, line], length, first, stride, tally)
            positions[game, ship] = count
            for cell in range(cells):
                tally[cell] /= np.float32(max(count, 1))


@lean_kernel
def mark_claims(fleet: Bytes, cols: int, apart: bool, claims: Bytes) -> None:
    """Mark each cell with the ship that keeps others off it, or `WATER`, or `SEVERAL`."""
    rows, margin = len(fleet) // cols, int(apart)
    for cell in range(len(fleet)):
        claims[cell] = WATER
    for cell, owner in enumerate(fleet):
        if owner == WATER:
            continue
        for row in range(max(cell // cols - margin, 0), min(cell // cols + margin + 1, rows)):
            for col in range(max(cell % cols - margin, 0), min(cell % cols + margin + 1, cols)):
                near = row * cols + col
                contested = claims[near] != WATER and claims[near] != owner
                claims[near] = SEVERAL if contested else owner


@lean_kernel
def _slide(free: int, struck: int, length: int, first: int, stride: int, tally: Floats) -> int:
    """Tally the cells of a line's positions that are `free` and cover all that is `struck`."""
    window, count = (1 << length) - 1, 0
    bows = covering = step = 0  # which of the last cells were bows, and how many reach this one
    while free >> step:
        fits = ((free >> step) & window == window) & (struck & ~(window << step) == 0)
        bows = bows << 1 | fits
        covering += fits - (bows >> length & 1)
        tally[first + step * stride] += np.float32(covering)
        count += fits
        step += 1
    return count
