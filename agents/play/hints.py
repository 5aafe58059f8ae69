"""Hints and heat maps. They are made from what a player knows, so they give nothing away."""

from threading import Event

import numpy as np

from battleship_env import Game, Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.internal import Runner, as_player, info_state_of

from ..loading import load

_prepared = Event()


def hint(game: Game) -> int:
    """Return what the expert would call in the shooter's seat, the same however often it is asked.

    Like any agent it is shown only its own view, which under salvo includes the shooter's damage.
    """
    expert = as_player(load("expert", game.rules), game.rules, "expert")
    rng = np.random.default_rng(0)
    return Runner.resume(expert, (), rng).call(info_state_of(game, game.turn or 0), rng)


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
    game = spare_game(rules)
    odds(game.observation(0), rules)
    hint(game)
    _prepared.set()


def is_prepared() -> bool:
    """Return whether `prepare` has finished."""
    return _prepared.is_set()


def waiting_for(what: str) -> str:
    """Say what a wait for advice is really for."""
    return what if is_prepared() else "Compiling the solver, which is slow only the first time"
