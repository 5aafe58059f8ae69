"""Hints and heat maps. They are made from what a player knows, so they give nothing away."""

from threading import Event

import numpy as np

from battleship_env import Game, Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.game_agents import GameSeat
from battleship_env.players import as_player

from ..loading import load

_BUDGET = 100 * 100 * 10  # turns times cells times ships; a longer game gets rougher chances
_prepared = Event()


def hint(game: Game) -> int:
    """Return what the expert would call in the shooter's seat, the same however often it is asked.

    Like any agent it is shown only its own view, which under salvo includes the shooter's damage.
    """
    expert = as_player(load("expert", game.rules), game.rules, "expert")
    return GameSeat(expert, game, game.turn or 0, np.random.default_rng(0)).next_call()


def odds(observation: Bytes, rules: Rules) -> Floats:
    """Return the chance of a ship on each cell."""
    from ..solver import posterior  # a game starts without waiting for the solver

    return posterior(observation, rules).probabilities


def effort_per_turn(turns: int, rules: Rules) -> float:
    """Return the share of the solver's full effort for each of a player's turns in a whole game."""
    return _BUDGET / max(_BUDGET, turns * rules.cells * len(rules.fleet))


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
