"""Solving the payoff table for a mixture of placers."""

import numpy as np

from battleship_env.arrays import Floats
from battleship_env.placement.styles import STYLES

from ..config import LeagueConfig

_ITERATIONS = 3000


def _softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max())
    return np.asarray(weights / weights.sum())


def solve(table: Floats, smoothing: float, floor: Floats | None = None) -> Floats:
    """Return the placers' shares in a smoothed equilibrium of a `(shooters, placers)` table.

    Each placer gets its `floor` before the rest is shared out. An exact equilibrium would chase
    the table's sampling noise and drop whole styles, so the placers are paid `smoothing` shots per
    nat of entropy. The method is fictitious play, with a soft best response on the placers' side.
    """
    shooters, placers = table.shape
    floor = np.zeros(placers) if floor is None else floor
    rest = max(1 - floor.sum(), 0)
    shares, plays = np.full(placers, 1 / placers), np.zeros(shooters)
    for step in range(1, _ITERATIONS if shooters else 0):
        plays[(table @ (floor + rest * shares)).argmin()] += step
        response = _softmax(plays @ table / plays.sum() / smoothing)
        shares += (response - shares) * 2 / (step + 1)  # later rounds count for more
    return np.asarray(floor + rest * shares)


def training_shares(table: Floats, config: LeagueConfig) -> Floats:
    """Return the mixture that the next shooter trains on, given a league's table so far.

    The styles keep a share even while they are easy, since a shooter that stops meeting one
    forgets it within a round.
    """
    floor = np.zeros(table.shape[1])
    floor[: len(STYLES)] = config.style_share / len(STYLES)
    floor[0] += config.uniform_share
    floor[-1] = config.newest_share
    return solve(table[1:], config.smoothing, floor)
