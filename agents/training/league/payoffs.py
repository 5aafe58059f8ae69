"""What a fleet costs a shooter, which is the payoff of a league's game."""

from collections.abc import Callable

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import Agent, Matches, Runner, as_player, uniform_placer

from ...baselines.density import DensityShooter
from ...evaluation.chunks import chunk_sizes
from ...evaluation.duels import play_out
from ...evaluation.solo import play_fleets

Payoff = Callable[[Agent, Rules, Ints, np.random.Generator], Floats]

# Between equals on a 10x10 board, one shot more loses about one duel in thirty. So the keys that
# are given in shots keep their meaning when a league is scored by wins.
LOSS_IN_SHOTS = 30.0


def shots_needed(shooter: Agent, rules: Rules, layouts: Ints, rng: np.random.Generator) -> Floats:
    """Return the shots that sink each layout."""
    parts = [play_fleets(shooter, rules, part, rng).shots for part in _chunks(layouts)]
    return np.concatenate(parts).astype(np.float64)


def duels_lost(shooter: Agent, rules: Rules, layouts: Ints, rng: np.random.Generator) -> Floats:
    """Return `LOSS_IN_SHOTS` for each layout behind which `density` beats the shooter, else 0."""
    players, lost = [as_player(each, rules) for each in (shooter, DensityShooter(rules))], []
    for part in _chunks(layouts):
        count = len(part)
        matches, runners = Matches(rules, count), [Runner(player, count) for player in players]
        fleets = uniform_placer(rules).place(count, rng), part
        play_out(matches, runners, fleets, rng.integers(2, size=count), rng)
        lost.append(matches.winner == 1)
    return np.where(np.concatenate(lost), LOSS_IN_SHOTS, 0.0)


PAYOFFS: dict[str, Payoff] = {"shots": shots_needed, "wins": duels_lost}


def _chunks(layouts: Ints) -> list[Ints]:
    """Split layouts into the chunks that evaluation plays side by side."""
    return np.split(layouts, np.cumsum(chunk_sizes(len(layouts)))[:-1])
