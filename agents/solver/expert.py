"""The expert shooter."""

import numpy as np

from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.observation import Plane, shooter_planes
from battleship_env.rules import Rules

from .belief import COUNTING_BUDGET, counted_chances
from .evidence import cell_chances, read_evidence
from .sampling import balanced_chances


class ExpertShooter:
    """Fires at the open cell that is likeliest to hold a ship."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        scores = self.scores(observations).reshape(-1, self.rules.cells)
        return (scores + 1e-12 * (rng or self._rng).random(scores.shape)).argmax(axis=1)

    def scores(self, observations: Bytes) -> Floats:
        """Return the liking for each cell, which is zero on closed cells."""
        batch = shooter_planes(observations, self.rules)
        scores = np.zeros((len(batch), self.rules.rows, self.rules.cols))
        for row in np.flatnonzero(batch[:, Plane.OPEN].any(axis=(1, 2))):
            evidence = read_evidence(batch[row], self.rules)
            counted = counted_chances(evidence, COUNTING_BUDGET)
            chances = counted[0] if counted else balanced_chances(evidence)
            scores[row] = cell_chances(chances, evidence.lengths).sum(axis=0) + 1e-9
        return scores * batch[:, Plane.OPEN]
