"""Hints and heat maps. They are made from observations alone, so they give nothing away."""

from threading import Event

import numpy as np

from battleship_env import Game, Rules
from battleship_env.arrays import Bytes, Floats

from ..loading import load

_prepared = Event()


def hint(observation: Bytes, rules: Rules) -> int:
    """Return the cell that the expert would fire at, the same however often it is asked."""
    return int(load("expert", rules).act(observation[None], np.random.default_rng(0))[0])


def odds(observation: Bytes, rules: Rules) -> Floats:
    """Return the chance of a ship on each cell."""
    from ..solver import posterior  # a game starts without waiting for the solver

    return posterior(observation, rules).probabilities


def spare_game(rules: Rules) -> Game:
    """Return a game between random fleets, in which player 0 is to fire the first shot."""
    game = Game(rules, seed=0, first=0)
    for player in (0, 1):
        game.place(player)
        game.ready(player)
    return game


def prepare(rules: Rules) -> None:
    """Compile the solver, or load it from the cache. It is meant to run in the background."""
    opening = spare_game(rules).observation(0)
    odds(opening, rules)
    hint(opening, rules)
    _prepared.set()


def is_prepared() -> bool:
    """Return whether `prepare` has finished."""
    return _prepared.is_set()


def waiting_for(what: str) -> str:
    """Say what a wait for advice is really for."""
    return what if is_prepared() else "Compiling the solver, which is slow only the first time"
