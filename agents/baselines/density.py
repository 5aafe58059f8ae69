"""Placement density: fire where the most positions of the ships afloat overlap.

The kernels work on the padded `Grid`, so that no position wraps and every loop is one straight pass
that the compiler can vectorise.
"""

from functools import partial

import numpy as np

from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import (
    AFLOAT,
    CALLED,
    OPEN,
    SHIPS,
    Grid,
    kernel,
    lean_kernel,
    placements,
)

from .scoring import ScoringShooter

# A position's weight is the product of a factor for each of its cells: 1 if open, and otherwise:
_LIVE_HIT = 20.0
_NAMED_HIT = 1e4  # the ship is known to lie there
_CALLED = 0.4  # the volley already tries this position, so its next shot should try others
# Most games end in a hunt for a 2-ship, which shots on one colour are sure to find.
_PARITY_BONUS = 1.2


@lean_kernel
def _is_marked(plane: Bytes) -> bool:
    marks = np.int8(0)
    for cell in range(len(plane)):
        marks = np.int8(marks | plane[cell])
    return bool(marks)


@lean_kernel
def _fill_factors(
    planes: Bytes, live: Floats, ship: int, grid: Grid, named: bool, touching: bool, factors: Floats
) -> None:
    """Say how much each cell counts for or against one ship lying on it."""
    rows, cols, width, _ = grid
    for row in range(rows):
        for col in range(cols):
            cell = np.uint32(row * cols + col)  # unsigned, which spares a test for negative indices
            hit = _NAMED_HIT * planes[SHIPS + ship, cell] if named else _LIVE_HIT * live[cell]
            unanswered = planes[OPEN, cell] + _CALLED * planes[CALLED, cell]
            factors[np.uint32(row * width + col)] = unanswered + hit
    # Where ships may not touch, no ship lies diagonal to a live hit.
    for source in range(0 if touching else len(live)):
        if live[source] > 0:
            centre = source + source // cols
            for step in (-width - 1, -width + 1, width - 1, width + 1):
                if centre + step >= 0:
                    factors[centre + step] = 0


@partial(lean_kernel, fastmath={"reassoc"})  # sums may then be vectorised
def _add_density(
    factors: Floats, copies: Ints, width: int, weights: Floats, running: Floats, density: Floats
) -> None:
    """Add to `density` a map that sums to 1 for each of `copies[length]` ships of each length.

    All lengths share the work. A position's weight is that of the one a cell shorter times one more
    factor, and a bow's cell number `length` gets the weights of every position at least that long.
    `weights`, `(longest + 1, 2, bows)`, and `running`, `(2, bows)`, are scratch space.
    """
    longest, bows = len(copies) - 1, weights.shape[2]
    while longest and not copies[longest]:
        longest -= 1
    # Each loop runs over plain rows, which is twice as quick as indexing the whole arrays.
    across, down = running[0], running[1]
    for bow in range(bows):
        across[bow] = down[bow] = 1
    for length in range(1, longest + 1):
        right, below = factors[length - 1 :], factors[(length - 1) * width :]
        lying, standing = weights[length, 0], weights[length, 1]
        for bow in range(bows):
            across[bow] *= right[bow]
            lying[bow] = across[bow]
        for bow in range(bows):
            down[bow] *= below[bow]
            standing[bow] = down[bow]
    for bow in range(bows):
        across[bow] = down[bow] = 0
    for length in range(longest, 0, -1):
        if copies[length]:
            lying, standing, total = weights[length, 0], weights[length, 1], 0.0
            for bow in range(bows):
                total += lying[bow] + standing[bow]
            scale = copies[length] / max(length * total, 1e-30)
            for bow in range(bows):
                across[bow] += scale * lying[bow]
            for bow in range(bows):
                down[bow] += scale * standing[bow]
        right, below = density[length - 1 :], density[(length - 1) * width :]
        for bow in range(bows):
            right[bow] += across[bow]
        for bow in range(bows):
            below[bow] += down[bow]


@kernel
def _density(
    planes: Bytes, live: Floats, lengths: Ints, grid: Grid, named: bool, touching: bool
) -> Floats:
    """Sum over the ships afloat a map of where each could lie: `(batch, cells)`.

    Each map sums to 1, so a short ship, which is harder to find, counts for more on a cell.
    """
    count, _, cells = planes.shape
    (rows, cols, width, bows), longest = grid, max(lengths)
    scores, marked = np.empty((count, cells), np.float32), np.empty(len(lengths), np.bool_)
    copies = np.empty(longest + 1, np.int64)
    reach = bows + (longest + 1) * width
    factors, density = np.zeros(reach), np.zeros(reach)
    weights, running = np.empty((longest + 1, 2, bows)), np.empty((2, bows))
    for game in range(count):
        density.fill(0)
        shortest, unmarked = cells, -1
        for ship, length in enumerate(lengths):
            if planes[game, AFLOAT, ship]:
                shortest = min(shortest, length)
                marked[ship] = named and _is_marked(planes[game, SHIPS + ship])
                unmarked = unmarked if marked[ship] else ship
        # Ships with no named hit have the same factors, so the last of them stands for them all.
        for ship in range(len(lengths)):
            if planes[game, AFLOAT, ship] and (marked[ship] or ship == unmarked):
                copies.fill(0)
                for other, length in enumerate(lengths):
                    alike = other == ship if marked[ship] else not marked[other]
                    copies[length] += alike and planes[game, AFLOAT, other] != 0
                _fill_factors(planes[game], live[game], ship, grid, named, touching, factors)
                _add_density(factors, copies, width, weights, running, density)
        for row in range(rows):
            for col in range(cols):
                bonus = _PARITY_BONUS if shortest == 2 and (row + col) % 2 == 0 else 1.0
                total = density[np.uint32(row * width + col)]
                scores[game, np.uint32(row * cols + col)] = bonus * total
    return scores


class DensityShooter(ScoringShooter):
    """Counts each ship's positions on its own, favouring those that explain live hits."""

    def _score(self, planes: Bytes, live: Floats) -> Floats:
        rules, table = self.rules, placements(self.rules)
        return _density(planes, live, table.lengths, table.grid, rules.named_hits, rules.touching)
