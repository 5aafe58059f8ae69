"""An agent's liking for each cell, as a heat map shows it."""

import numpy as np

from battleship_env import Plane
from battleship_env.arrays import Bytes, Floats
from battleship_env.errors import user_code
from battleship_env.players import Player


def scores_of(player: Player, view: Bytes) -> Floats:
    """Return the flat scores of an agent that has them, for a batch of one observation."""
    with user_code(f"{player.name}'s scores", player.agent):
        return np.asarray(player.agent.scores(view), np.float64).reshape(player.rules.cells)


def scaled_liking(liking: Floats, observation: Bytes) -> Floats:
    """Spread the liking for the open cells from 0 to 1. Other cells get 0."""
    rated = (observation[Plane.OPEN].ravel() == 1) & np.isfinite(liking)
    # Scores may be counts, chances or logits, so only their order and spacing mean anything.
    scaled = np.zeros(len(liking))
    if rated.any():
        low, spread = liking[rated].min(), np.ptp(liking[rated])
        scaled[rated] = (liking[rated] - low) / spread if spread else 1.0
    return scaled
