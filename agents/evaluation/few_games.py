"""Taking luck out of as few as 10 games, which cannot fit a weight for every term of luck.

Pilot games of three heuristics, weak to strong, fit those weights beforehand. That leaves three
control variates, each with a mean of 0 whoever plays, and the few games choose only their mixture.
"""

from functools import lru_cache

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import uniform_placer

from ..baselines import BASELINES
from ..support.seeds import Purpose, stream
from .control_variate import MIN_GAMES, RIDGE, leave_one_out, luck_terms, without_luck
from .solo import play_fleets

FEWEST_GAMES = 10
_PILOTS, _PILOT_GAMES = ("random", "hunt", "density"), 1000
_RIDGE = 30.0
_WIDENING = 2.0  # few games are far from normal; `benchmarks/language_models.py` checks coverage


def with_pilot_weights(calls: Ints, shots: Ints, fleets: Bytes, rules: Rules) -> Floats:
    """Return what `without_luck` does, for which `FEWEST_GAMES` are enough."""
    if not FEWEST_GAMES <= len(shots) < MIN_GAMES:
        return without_luck(calls, shots, fleets, rules)
    variates = luck_terms(calls, shots, fleets, rules) @ _pilot_weights(rules)
    return leave_one_out(variates, shots, _RIDGE, _WIDENING)


@lru_cache(maxsize=8)
def _pilot_weights(rules: Rules) -> Floats:
    """Return `(terms, pilots)` weights, each column a ridge regression of that pilot's shots."""
    rng, columns = stream(Purpose.SEARCH, 0, 0, 0, 0), []

    def fit(calls: Ints, shots: Ints, fleets: Bytes, rules: Rules) -> Floats:
        terms = luck_terms(calls, shots, fleets, rules)
        terms -= terms.mean(axis=0)
        gram = terms.T @ terms + RIDGE * np.eye(terms.shape[1])
        columns.append(np.linalg.solve(gram, terms.T @ shots))
        return shots.astype(np.float64)

    layouts = uniform_placer(rules).place(min(_PILOT_GAMES, 300_000 // rules.cells), rng)
    for name in _PILOTS:
        play_fleets(BASELINES[name](rules, None), rules, layouts, rng, uniform=True, adjust=fit)
    return np.transpose(columns)
