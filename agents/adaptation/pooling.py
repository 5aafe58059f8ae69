"""Ways to generalise from a few cells to the whole board, and how far to trust each way.

A *lesson* is a map of how much more often than by chance something happens on each cell. Ten games
say little about one cell, so each lesson pools the counts of cells that it takes to be alike: near
each other, in one ring, mirror images, and so on. Nobody knows in advance which way fits an
opponent. So every lesson predicts each new game, and is trusted by Bayes' rule for how well it did.
"""

from functools import lru_cache

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats
from battleship_env.geometry import symmetries
from battleship_env.styles import rim_distance

FADE = 0.95  # what is left of a game's counts after one more game
_SWITCH = 0.05  # the chance that an opponent changes its ways between two games


@lru_cache(maxsize=4)
def likeness(rules: Rules) -> Floats:
    """Return `(ways, cells, cells)`: how alike each way takes two cells to be, from 0 to 1."""
    row, col = np.divmod(np.arange(rules.cells), rules.cols)
    turns = symmetries(rules.rows, rules.cols)
    squares = (row[:, None] - row) ** 2 + (col[:, None] - col) ** 2
    same, near, around = (np.exp(-squares / (2 * width**2)) for width in (0.1, 1.0, 2.0))
    ring = rim_distance(rules).ravel()
    ways = [
        same,
        near,
        around,
        same[turns].max(axis=0),
        near[turns].max(axis=0),
        near[turns[:4]].max(axis=0),  # flipped, but not turned on its side
        near[turns[[0, 3]]].max(axis=0),  # turned round
        *(kind[:, None] == kind for kind in (ring, row, col)),
    ]
    return np.array(ways, np.float32)


def ratios(rules: Rules, seen: Floats, expected: Floats, doubts: tuple[float, ...]) -> Floats:
    """Return `(..., cells, lessons)`: pooled counts over those expected by chance.

    There is a lesson for each way and each of `doubts`, a count that is added to both sides.
    """
    counts = np.stack([seen, expected]).astype(np.float32)
    # A small product for each way, since one large one would wake the threads of NumPy's BLAS.
    by_way = counts.reshape(-1, rules.cells) @ likeness(rules)
    pooled = np.moveaxis(by_way, 0, -1).reshape(*counts.shape, -1)
    return np.concatenate([(pooled[0] + doubt) / (pooled[1] + doubt) for doubt in doubts], axis=-1)


def first_trust(lessons: int, in_nothing: float) -> Floats:
    """Return the trust before any game: first in assuming nothing, and then in each lesson."""
    return np.append(in_nothing, np.full(lessons, (1 - in_nothing) / lessons))


def next_trust(trust: Floats, log_gains: Floats, first: Floats) -> Floats:
    """Update `trust` by how much likelier each lesson made a game than assuming nothing did."""
    weights = trust * np.exp(log_gains - log_gains.max())
    return np.asarray((1 - _SWITCH) * weights / weights.sum() + _SWITCH * first)
