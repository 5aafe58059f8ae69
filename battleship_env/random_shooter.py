"""The shooter that fires at random, which is the duel's default opponent."""

import numpy as np

from .arrays import Bytes, Floats, Ints
from .jit import kernel
from .observation import Plane, shooter_planes
from .rules import Rules

OPEN = int(Plane.OPEN)


@kernel
def _pick_open(planes: Bytes, rng: np.random.Generator) -> Ints:
    """Draw cells until one is open. A full board, whose game is over, gets cell 0."""
    count, _, cells = planes.shape
    picks = np.zeros(count, np.int64)
    for row in range(count):
        for attempt in range(2**62):
            cell = int(rng.random() * cells)
            if planes[row, OPEN, cell]:
                picks[row] = cell
                break
            if attempt == cells and not planes[row, OPEN].any():
                break
    return picks


class RandomShooter:
    """Fires at any open cell with equal chance."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        planes = shooter_planes(observations, self.rules)
        return _pick_open(planes.reshape(*planes.shape[:2], self.rules.cells), rng or self._rng)

    def scores(self, observations: Bytes) -> Floats:
        """Return 1 on every open cell."""
        return shooter_planes(observations, self.rules)[:, OPEN].astype(np.float32)
