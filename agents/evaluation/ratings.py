"""Ratings on the Elo scale."""

import numpy as np

from battleship_env.arrays import Floats

_MEAN_RATING, _RATING_SCALE = 1500, 400


def ratings(wins: Floats) -> Floats:
    """Fit Elo-scale Bradley-Terry ratings to a matrix of wins.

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
