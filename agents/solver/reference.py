"""The reference shooter of the memory tasks: perfect recall, and a posterior from hits alone.

It is the expert under silent sinkings, without the exact counts and playouts.
"""

from dataclasses import replace

import numpy as np

from battleship_env import Rules, View
from battleship_env.arrays import Bools, Bytes, Ints
from battleship_env.internal import (
    AFLOAT,
    HIT,
    MISS,
    OPEN,
    RulesLike,
    as_rules,
    check_view,
    observation_shape,
)

from .belief import relaxed_marginals
from .evidence import Evidence, read_evidence
from .expert.features import CHUNK_CELLS, Features, read_features
from .expert.weights import shipped_weights

TIE = 1e-6  # shots


class ReferenceShooter:
    """Remembers every answer of the `hit-only` view, and assumes that fleets are dealt uniformly.

    Its state is `OPEN`, `MISS` or `HIT` for each cell. It never repeats a shot, and needs no mask.
    """

    observation_view = View.HIT_ONLY

    def __init__(self, rules: RulesLike = "classic") -> None:
        self.rules = as_rules(rules)
        check_view(View.HIT_ONLY, self.rules)

    def initial_state(self, count: int, rng: np.random.Generator) -> Bytes:
        """Return `(count, cells)` boards of which nothing is known."""
        return np.full((count, self.rules.cells), OPEN, np.int8)

    def act_with_state(
        self, observations: Bytes, masks: Bools, state: Bytes, rng: np.random.Generator
    ) -> tuple[Ints, Bytes]:
        """Note each game's last answer, and return the best cell. Ties are broken at random.

        Raises:
            InputError: If no layout can explain a game's answers.
        """
        called, hit = observations[:, :-1] != 0, observations[:, -1:] != 0
        # A repeated shot is answered as a miss, even on a ship.
        answers = np.where(called & (state == OPEN), np.where(hit, HIT, MISS), state)
        values, size = np.empty(state.shape), CHUNK_CELLS // self.rules.cells
        for start in range(0, len(state), size):
            evidence, features = read_answers(answers[start : start + size], self.rules)
            maps = evidence.grid.board(features.values(shipped_weights(silent=True).shots))
            values[start : start + size] = maps.reshape(-1, self.rules.cells)
        best = values >= values.max(axis=1, keepdims=True) - TIE
        return (best * (1 + rng.random(best.shape))).argmax(axis=1), answers.astype(np.int8)


def read_answers(answers: Bytes, rules: Rules) -> tuple[Evidence, Features]:
    """Return the evidence in `(games, cells)` answers, and the features of each shot."""
    planes = np.zeros((len(answers), observation_shape(rules)[0], rules.cells), np.int8)
    planes[:, OPEN], planes[:, HIT], planes[:, AFLOAT] = answers == OPEN, answers == HIT, 1
    silent = replace(rules, sinkings="silent", named_hits=False)
    evidence = read_evidence(planes, silent)
    return evidence, read_features(relaxed_marginals(evidence)[0], evidence, silent)
