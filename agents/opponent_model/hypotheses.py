"""Bayesian model averaging over ways to generalise from a few games.

A *hypothesis* says how much more often than under uniform play something happens: it is a ratio of
counts, with a pseudo-count added to both. Ten games say little about one cell, so each hypothesis
on cells smooths the counts with its own kernel: neighbours, rings, mirror images, and so on. Every
hypothesis predicts each new game, and its weight follows by Bayes' rule with a fixed share.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats
from battleship_env.internal import placements, symmetries

KERNELS = 10
DECAY = 0.95  # what is left of a game's counts after one more game
_SWITCH = 0.05  # the probability that an opponent changes its ways between two games
_STORED_NAMES = {"games": "exposure", "expected": "exposure", "trust": "weights"}


@dataclass(frozen=True, eq=False)
class HypothesisMixture:
    """Decayed counts of one trait of an opponent, and the posterior over hypotheses about it.

    Attributes:
        seen: The counts.
        exposure: What they are set against: the games so far, or the counts of uniform play.
        weights: The posterior. Index 0 is the null hypothesis, that play is uniform.
    """

    NULL_PRIOR: ClassVar[float]
    ALTERNATIVES: ClassVar[int]  # the other hypotheses, which share the rest of the prior

    rules: Rules
    seen: Floats
    exposure: Floats
    weights: Floats

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({_STORED_NAMES.get(name, name): value for name, value in state.items()})

    @classmethod
    def initial(cls, rules: Rules, *shape: int) -> Self:
        """Return the model before any game, with counts of some shape."""
        others = np.full(cls.ALTERNATIVES, (1 - cls.NULL_PRIOR) / cls.ALTERNATIVES)
        return cls(rules, np.zeros(shape), np.zeros(()), np.append(cls.NULL_PRIOR, others))

    def _updated(self, seen: Floats, exposure: Floats, log_likelihoods: Floats) -> Self:
        """Return the model with new counts, and weights updated by one game's likelihoods."""
        weights = self.weights * np.exp(log_likelihoods - log_likelihoods.max())
        prior = self.initial(self.rules).weights
        weights = (1 - _SWITCH) * weights / weights.sum() + _SWITCH * prior
        return type(self)(self.rules, seen, exposure, weights)


@lru_cache(maxsize=4)
def _smoothers(rules: Rules) -> Floats:
    """Return `(KERNELS, cells, cells)`: how alike each kernel takes two cells to be, 0 to 1."""
    row, col = np.divmod(np.arange(rules.cells), rules.cols)
    group = symmetries(rules.rows, rules.cols)
    squares = (row[:, None] - row) ** 2 + (col[:, None] - col) ** 2
    same, near, around = (np.exp(-squares / (2 * width**2)) for width in (0.1, 1.0, 2.0))
    kernels = [
        same,
        near,
        around,
        same[group].max(axis=0),
        near[group].max(axis=0),
        near[group[:4]].max(axis=0),  # flipped, but not turned on its side
        near[group[[0, 3]]].max(axis=0),  # turned round
        *(kind[:, None] == kind for kind in (placements(rules).rim.ravel(), row, col)),
    ]
    return np.array(kernels, np.float32)


def smoothed_ratios(
    rules: Rules, seen: Floats, expected: Floats, pseudo_counts: tuple[float, ...]
) -> Floats:
    """Return `(..., cells, hypotheses)` ratios of counts, for each kernel and each pseudo-count."""
    counts = np.stack(np.broadcast_arrays(seen, expected)).astype(np.float32)
    # A small product for each kernel, since one large one would wake the threads of NumPy's BLAS.
    by_kernel = counts.reshape(-1, rules.cells) @ _smoothers(rules)
    above, below = np.moveaxis(by_kernel, 0, -1).reshape(*counts.shape, -1)
    return np.concatenate([(above + count) / (below + count) for count in pseudo_counts], axis=-1)
