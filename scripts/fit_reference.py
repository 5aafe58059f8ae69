"""Fit the weights of the reference shooter, by the policy iteration of `fit_expert_shots.py`.

It starts from a shooter that fires at likely cells, and plays on the board of each memory task.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from fit_expert_shots import APART, FIRST_WEIGHT, improve

from battleship_agents.solver import reference
from battleship_agents.solver.evidence import Evidence
from battleship_agents.solver.shot_values import PHASES, TERMS, Prospects
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.files import write_atomically
from battleship_env.memory_tasks import MEMORY_TASKS

GAMES = 30_000
TASK = "popgym-medium"
TEMPERATURE = 0.025  # shots


def read_hits_alone(planes: Bytes, rules: Rules) -> tuple[Evidence, Prospects]:
    """Read no more of the planes than the reference remembers."""
    answers = reference.MISS * planes[:, Plane.MISS] + reference.HIT * planes[:, Plane.HIT]
    return reference.read_answers(answers, rules)


def fit(games: int, seed: int) -> dict[str, Floats]:
    """Return the weights of the terms in each phase."""
    weights, phases = np.zeros((len(PHASES), len(TERMS))), np.flatnonzero(~APART)
    weights[:, TERMS.index("chance, here")] = FIRST_WEIGHT
    rules, rng = MEMORY_TASKS[TASK].rules, stream(Purpose.TRAINING, seed, 0)
    improve(weights, phases, rules, TEMPERATURE, games, rng, read_hits_alone)
    return {PHASES[phase]: weights[phase] for phase in phases}


def main() -> None:
    """Write the shipped weights afresh."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=GAMES, help="the games to play in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--output", type=Path, default=reference.WEIGHTS, help="default: the shipped file"
    )
    arguments = parser.parse_args()
    shots = {
        phase: dict(zip(TERMS, (weights.round(4) + 0.0).tolist(), strict=True))
        for phase, weights in fit(arguments.games, arguments.seed).items()
    }
    data = {"format": reference.FORMAT, "version": reference.VERSION, "shots": shots}
    write_atomically(arguments.output, json.dumps(data, indent=1) + "\n")


if __name__ == "__main__":
    main()
