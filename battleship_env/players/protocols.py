"""The agent contract: everything that an agent may offer, in one place.

An agent is any object that fires, either as a `Shooter` or as a `StatefulShooter`. It inherits from
nothing, and all else is optional:

    observation_view   The `View` that it is shown, or the view's name. The default is "board".
    rules              The `Rules` that it was made for. It is refused under any others.
    placer             A `Placer` that hides its fleet, which is otherwise dealt uniformly.
    scores(observations)
                       A score for each cell, as `(batch, rows, cols)` floats, none negative.
    adapted(history)   Opponent modelling. Given the finished games against this opponent as
                       `PastGame`s, oldest first, it returns the agent for the next game, and
                       changes nothing. The first game of a series is played without calling it.
    act_together(agents, observations, rng)
                       A static method that answers for many adapted agents of its class at once,
                       row `i` for `agents[i]`. Without it they are asked one at a time.

`as_player` reads all this once, where an agent enters.
"""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Bytes, Ints

State = NDArray[Any]


@runtime_checkable
class Shooter(Protocol):
    """Chooses shots from observations alone, and keeps no state about a game."""

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell for each of a batch of observations.

        Rows may come from any games, in any order. When `rng` is given, it is the only source of
        chance, so that the caller can repeat a game.
        """


@runtime_checkable
class StatefulShooter(Protocol):
    """Remembers within a game. Its state is one array with a row for each game.

    The caller keeps the state, starts a fresh row for each new game, and passes the rows of the
    games that it asks about.
    """

    def initial_state(self, count: int, rng: np.random.Generator) -> State:
        """Return the state of `count` games before their first shots."""

    def act_with_state(
        self, observations: Bytes, masks: Bools, state: State, rng: np.random.Generator
    ) -> tuple[Ints, State]:
        """Return a cell for each game, and the next state.

        `masks` is True on open cells, or on all cells in a study that withholds the mask.
        """


Agent = Shooter | StatefulShooter


@dataclass(frozen=True, eq=False)
class PastGame:
    """What the end of a game revealed to one of its players.

    Attributes:
        own_layout: The player's positions, as a `Placer` gives them. None in the one-player game.
        enemy_layout: The enemy's positions.
        own_shots: The cells that the player called, in order.
        enemy_shots: The cells that the enemy called, in order. Empty in the one-player game.
        won: Whether the player sank the enemy's fleet.
    """

    own_layout: Ints | None
    enemy_layout: Ints
    own_shots: Ints
    enemy_shots: Ints
    won: bool
