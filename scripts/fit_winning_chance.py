"""Fit the weights of the review's chance of winning: `python scripts/fit_winning_chance.py`.

Each kind of turn and of sinking gets a logistic regression, on games of `density` against itself.
It takes about a minute. `benchmarks/review.py` checks the result on other games.
"""

import json
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from battleship_agents import load
from battleship_agents.analysis.review.win_probability import (
    FEATURES,
    WEIGHTS_FILE,
    features,
    rules_kind,
)
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Plane, Rules
from battleship_env.arrays import NOBODY, Bools, Bytes, Floats, Ints
from battleship_env.core.state import Matches
from battleship_env.placement.uniform import uniform_placer
from battleship_env.players.player import Player, as_player
from battleship_env.players.runner import Runner
from battleship_env.rules import PRESETS

GAMES, SHARE = 6000, 0.1
RULE_SETS = (
    *PRESETS.values(),
    replace(PRESETS["ten-ship"], extra_shot=False),
    Rules(extra_shot=True),
    Rules(salvo=True),
    *(Rules(sinkings=kind, extra_shot=x) for kind in ("unnamed", "silent") for x in (False, True)),
    Rules(salvo=True, sinkings="unnamed"),
)


class Samples(NamedTuple):
    """Positions for `win_probabilities`, each with its game and whether player 0 won that."""

    observations: Bytes
    turns: Ints
    left: Ints
    games: Ints
    won: Bools


def sample_positions(player: Player, games: int, share: float, rng: np.random.Generator) -> Samples:
    """Return data to fit or check the model: a random `share` of the positions of self-play."""
    matches, every = Matches(player.rules, games), np.arange(games)
    runners, kept = [Runner(player, games) for _ in (0, 1)], []
    matches.start(every, every % 2)
    for seat, runner in enumerate(runners):
        matches.place(seat, every, uniform_placer(player.rules).place(games, rng))
        runner.begin(every, rng)
    while (matches.winner == NOBODY).any():
        for seat, runner in enumerate(runners):
            if not len(which := every[matches.turn == seat]):
                continue
            taken = which[rng.random(len(which)) < share]
            both = np.stack([matches.shooter_observations(each, taken) for each in (0, 1)], axis=1)
            between = ~both[:, seat, Plane.CALLED].any(axis=(1, 2))
            at = taken[between]
            kept.append(
                (both[between], np.full(len(at), seat), matches.shots_left_in_turn(seat)[at], at)
            )
            matches.fire(seat, which, runner.choose(matches.info_state(seat), which, rng))
    observations, turns, left, numbers = map(np.concatenate, zip(*kept, strict=True))
    return Samples(observations, turns, left, numbers, matches.winner[numbers] == 0)


def regress(terms: Floats, won: Bools) -> Floats:
    """Return the weights of a logistic regression, by Newton's method with a slight ridge."""
    weights, ridge = np.zeros(terms.shape[1]), np.eye(terms.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-terms @ weights))
        curvature = terms.T * (chances * (1 - chances)) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (won - chances) - weights)
    return weights


if __name__ == "__main__":
    data: dict[str, list[tuple[Floats, Bools]]] = {}
    for number, rules in enumerate(RULE_SETS):
        player, rng = as_player(load("density", rules), rules), stream(Purpose.TRAINING, 0, number)
        observations, turns, left, _, won = sample_positions(player, GAMES, SHARE, rng)
        data.setdefault(rules_kind(rules), []).append(
            (features(observations, turns, left, rules), won)
        )
    fitted = {}
    for kind, parts in data.items():
        weights = regress(*map(np.concatenate, zip(*parts, strict=True)))
        fitted[kind] = dict(zip(FEATURES, weights.round(3).tolist(), strict=True))
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
