"""Hints and heat maps. They are made from observations alone, so they give nothing away."""

import numpy as np

from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.errors import InputError

from ..loading import load
from ..solver import posterior
from .session import AGENT, Session, shots_of

_SAMPLED_SHOTS = 64


def hint(observation: Bytes, rules: Rules) -> int:
    """Return the cell that the expert would fire at, the same however often it is asked."""
    return shots_of(load("expert", rules), "expert", rules, observation, np.random.default_rng(0))[
        0
    ]


def odds(observation: Bytes, rules: Rules) -> Floats:
    """Return the chance of a ship on each cell."""
    return posterior(observation, rules).probabilities


def inclination(observation: Bytes, session: Session) -> Floats:
    """Return the agent's liking for each open cell, from 0 to 1.

    An agent that offers no scores is asked for many shots, and these are counted.
    """
    agent, name, rules = session.agent, session.names[AGENT], session.rules
    assert agent is not None
    if hasattr(agent, "scores"):
        try:
            liking = np.asarray(agent.scores(observation[None]), np.float64).reshape(rules.cells)
        except Exception as error:  # a user's own code, which must not end the game
            raise InputError(f"{name} gave no score for each cell: {error}") from error
    else:
        cells = shots_of(agent, name, rules, observation, np.random.default_rng(0), _SAMPLED_SHOTS)
        liking = np.bincount(cells, minlength=rules.cells).astype(np.float64)
    rated = (observation[Plane.OPEN].ravel() == 1) & np.isfinite(liking)
    # Scores may be counts, chances or logits, so only their order and spacing mean anything.
    scaled = np.zeros(rules.cells)
    if rated.any():
        low, spread = liking[rated].min(), np.ptp(liking[rated])
        scaled[rated] = (liking[rated] - low) / spread if spread else 1.0
    return scaled
