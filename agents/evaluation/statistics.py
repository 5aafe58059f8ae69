"""Estimates from the results of games: 95% intervals, and ratings."""

import math

import numpy as np
from numpy.typing import ArrayLike

from battleship_env.arrays import Floats

_MEAN_RATING, _RATING_SCALE = 1500, 400
_QUANTILE = 0.975  # leaves 2.5% on each side


def mean_and_margin(samples: ArrayLike) -> tuple[float, float | None]:
    """Return the mean and the half-width of its 95% interval, which one sample cannot give."""
    from scipy.special import stdtrit  # Student's t; scipy.stats would take a second to import

    values = np.asarray(samples)
    if values.size < 2:
        return float(values.mean()), None
    error = float(values.std(ddof=1)) / math.sqrt(values.size)
    return float(values.mean()), float(stdtrit(values.size - 1, _QUANTILE)) * error


def share_interval(share: float, trials: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share seen in that many independent trials."""
    from scipy.special import ndtri

    z = float(ndtri(_QUANTILE))
    pull = z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    margin = z * math.sqrt(share * (1 - share) / trials + pull / (4 * trials)) / (1 + pull)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def bradley_terry(wins: Floats) -> Floats:
    """Fit `(agents,)` ratings on the Elo scale to `(agents, agents)` wins of row over column.

    Each pair is given one drawn game, which keeps the rating of an unbeaten agent finite.
    """
    wins = wins + 0.5 * (1 - np.eye(len(wins)))
    games, logits = wins + wins.T, np.zeros(len(wins))
    for _ in range(100):  # Newton's method, with its steps held to a safe size
        chance = 1 / (1 + np.exp(logits[None] - logits[:, None]))
        weight = games * chance * (1 - chance)
        curvature = np.diag(weight.sum(axis=1)) - weight + 1
        step = np.linalg.solve(curvature, (wins - games * chance).sum(axis=1))
        logits += step / max(1, np.abs(step).max())
    return np.asarray(_MEAN_RATING + (logits - logits.mean()) * _RATING_SCALE / np.log(10))


def plus_minus(mean: float, margin: float | None, sign: str = "", digits: int = 2) -> str:
    """Write a figure with its margin, as `44.52 ± 0.06`."""
    return f"{mean:{sign}.{digits}f}" + ("" if margin is None else f" ± {margin:.{digits}f}")
