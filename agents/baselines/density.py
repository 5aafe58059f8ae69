"""Placement density: fire where the most positions of the ships afloat overlap."""

import numpy as np

from battleship_env import Plane
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.jit import kernel

from .scoring import ScoringShooter

OPEN, CALLED = int(Plane.OPEN), int(Plane.CALLED)
AFLOAT, SHIPS = int(Plane.AFLOAT), int(Plane.SHIPS)

# A position's weight is the product of a factor for each of its cells: 1 if open, and otherwise:
_LIVE_HIT = 20.0
_NAMED_HIT = 1e4  # the ship is known to lie there
_CALLED = 0.4  # the volley already tries this position, so its next shot should try others
# Most games end in a hunt for a 2-ship, which shots on one colour are sure to find.
_COLOUR_BONUS = 1.2


@kernel
def _add_positions(
    factors: Floats, length: int, stride: int, weights: Floats, density: Floats
) -> None:
    """Add each position's weight, the product of its cells' factors, to its cells.

    The arrays are flat with a zero at the end of each row, so no position wraps, and every loop
    is one straight pass that the compiler can vectorise.
    """
    bows = len(factors) - (length - 1) * stride
    for bow in range(bows):
        weights[bow] = factors[bow]
    for part in range(1, length if bows > 0 else 0):
        shifted = factors[part * stride :]
        for bow in range(bows):
            weights[bow] *= shifted[bow]
    for part in range(length if bows > 0 else 0):
        shifted = density[part * stride :]
        for bow in range(bows):
            shifted[bow] += weights[bow]


@kernel
def _close_corners(live: Floats, cols: int, factors: Floats) -> None:
    """Where ships may not touch, rule out the cells diagonal to a live hit."""
    rows = len(live) // cols
    for cell in range(len(live)):
        if live[cell] > 0:
            for row in (cell // cols - 1, cell // cols + 1):
                for col in (cell % cols - 1, cell % cols + 1):
                    if 0 <= row < rows and 0 <= col < cols:
                        factors[row * (cols + 1) + col] = 0


@kernel
def _fill_factors(
    planes: Bytes, live: Floats, ship: int, cols: int, named: bool, factors: Floats
) -> None:
    """Say how much each cell counts for or against one ship lying on it."""
    for row in range(len(live) // cols):
        for col in range(cols):
            cell = row * cols + col
            hit = _NAMED_HIT * planes[SHIPS + ship, cell] if named else _LIVE_HIT * live[cell]
            factors[cell + row] = planes[OPEN, cell] + _CALLED * planes[CALLED, cell] + hit


@kernel
def _density(
    planes: Bytes, live: Floats, lengths: Ints, cols: int, named: bool, touching: bool
) -> Floats:
    """Sum over the ships afloat a map of where each could lie: `(batch, cells)`.

    Each map sums to 1, so a short ship, which is harder to find, counts for more on a cell.
    """
    count, _, cells = planes.shape
    rows = cells // cols
    scores = np.zeros((count, cells), np.float32)
    factors, weights, density, total = np.zeros((4, rows * (cols + 1)))
    for index in range(count):
        total.fill(0)
        shortest = cells
        for ship, length in enumerate(lengths):
            if not planes[index, AFLOAT, ship]:
                continue
            shortest = min(shortest, length)
            _fill_factors(planes[index], live[index], ship, cols, named, factors)
            if not touching:
                _close_corners(live[index], cols, factors)
            density.fill(0)
            _add_positions(factors, length, 1, weights, density)
            _add_positions(factors, length, cols + 1, weights, density)
            scale = 1 / max(density.sum(), 1e-30)
            for cell in range(len(total)):
                total[cell] += scale * density[cell]
        for row in range(rows):
            for col in range(cols):
                bonus = _COLOUR_BONUS if shortest == 2 and (row + col) % 2 == 0 else 1.0
                scores[index, row * cols + col] = bonus * total[row * (cols + 1) + col]
    return scores


class DensityShooter(ScoringShooter):
    """Counts each ship's positions on its own, favouring those that explain live hits."""

    def _score(self, planes: Bytes, live: Floats) -> Floats:
        rules = self.rules
        return _density(planes, live, self._lengths, rules.cols, rules.named_hits, rules.touching)
