"""The shooter that fires at random, which is the duel's default opponent."""

import numpy as np

from ..arrays import Bytes, Floats, Ints
from ..core.jit import kernel
from ..core.observation import OPEN
from ..core.validation import shooter_planes
from ..rules import Rules


@kernel
def pick_open(planes: Bytes, rows: Ints, chances: Floats) -> Ints:
    """Return the open cell that a chance in [0, 1) points at in each of `rows`, if one is open."""
    picks = np.zeros(len(rows), np.int64)
    open_cells = np.zeros(planes.shape[2] + 1, np.int64)
    for index, row in enumerate(rows):
        found = np.uint64(0)  # unsigned, which spares Numba a test for negative indices
        for cell in range(planes.shape[2]):
            open_cells[found] = cell
            found += np.uint64(planes[row, OPEN, cell] != 0)
        picks[index] = open_cells[int(chances[index] * found)]
    return picks


class RandomShooter:
    """Fires at any open cell with equal chance."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        planes = shooter_planes(observations, self.rules)
        flat = planes.reshape(*planes.shape[:2], self.rules.cells)
        return pick_open(flat, np.arange(len(flat)), (rng or self._rng).random(len(flat)))

    def scores(self, observations: Bytes) -> Floats:
        """Return 1 on every open cell."""
        return shooter_planes(observations, self.rules)[:, OPEN].astype(np.float32)
