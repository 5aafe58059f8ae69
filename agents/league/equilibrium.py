"""Solving the payoff table for a mixture of placers."""

import numpy as np

from battleship_env.arrays import Floats

_ITERATIONS = 3000


def _softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max())
    return np.asarray(weights / weights.sum())


def solve(table: Floats, smoothing: float, newest_share: float = 0.0) -> Floats:
    """Return the placers' shares in a smoothed equilibrium of a `(shooters, placers)` table.

    The last placer is the newest, and gets `newest_share` before the rest is shared out. An exact
    equilibrium would chase the table's sampling noise and drop whole styles, so the placers are
    paid `smoothing` shots per nat of entropy. The method is fictitious play, with a soft best
    response on the placers' side.
    """
    shooters, placers = table.shape
    floor = newest_share * (np.arange(placers) == placers - 1)
    shares, plays = np.full(placers, 1 / placers), np.zeros(shooters)
    for step in range(1, _ITERATIONS if shooters else 0):
        plays[(table @ (floor + (1 - newest_share) * shares)).argmin()] += step
        response = _softmax(plays @ table / plays.sum() / smoothing)
        shares += (response - shares) * 2 / (step + 1)  # later rounds count for more
    return np.asarray(floor + (1 - newest_share) * shares)
