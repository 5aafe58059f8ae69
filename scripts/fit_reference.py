"""Fit the weights for silent sinkings and `reference`, as `fit_expert_shots.py` does for the rest.

It starts from a shooter that fires at likely cells, and plays on the board of each memory task.
"""

import fitting
import numpy as np
from fit_expert_shots import APART, FIRST_WEIGHT, improve

from battleship_agents.solver import reference
from battleship_agents.solver.evidence import Evidence
from battleship_agents.solver.expert.features import FEATURES, PHASES, Features
from battleship_agents.solver.expert.weights import SILENT
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.envs.memory_tasks import MEMORY_TASKS

GAMES = 30_000
TASK = "popgym-medium"
TEMPERATURE = 0.025  # shots


def read_hits_alone(planes: Bytes, rules: Rules) -> tuple[Evidence, Features]:
    """Read no more of the planes than the reference remembers."""
    answers = Plane.MISS * planes[:, Plane.MISS] + Plane.HIT * planes[:, Plane.HIT]
    return reference.read_answers(answers, rules)


def fit(games: int, seed: int) -> Floats:
    """Return the weights of the features in each phase."""
    weights, phases = np.zeros((len(PHASES), len(FEATURES))), np.flatnonzero(~APART)
    weights[:, FEATURES.index("chance, here")] = FIRST_WEIGHT
    rules, rng = MEMORY_TASKS[TASK].rules, stream(Purpose.TRAINING, seed, 0)
    improve(weights, phases, rules, TEMPERATURE, games, rng, read_hits_alone)
    return weights[phases]


if __name__ == "__main__":
    fitting.run(__doc__, fit, GAMES, SILENT)
