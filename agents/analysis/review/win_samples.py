"""Positions from simulated games, with which the chance of winning is fitted and checked."""

from typing import NamedTuple

import numpy as np

from battleship_env import Plane
from battleship_env.arrays import NOBODY, Bools, Bytes, Ints
from battleship_env.core.state import Matches
from battleship_env.placement.uniform import uniform_placer
from battleship_env.players.player import Player
from battleship_env.players.runner import Runner


class Samples(NamedTuple):
    """Positions for `win_probabilities`, each with its game and whether player 0 won that."""

    observations: Bytes
    turns: Ints
    games: Ints
    won: Bools


def sample_positions(player: Player, games: int, share: float, rng: np.random.Generator) -> Samples:
    """Let an agent play itself on uniform fleets, and keep a `share` of the positions at random."""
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
            kept.append((both[between], np.full(between.sum(), seat), taken[between]))
            matches.fire(seat, which, runner.choose(matches.info_state(seat), which, rng))
    observations, turns, numbers = map(np.concatenate, zip(*kept, strict=True))
    return Samples(observations, turns, numbers, matches.winner[numbers] == 0)
