"""An agent in one refereed `Game`."""

import numpy as np

from .arrays import Bytes
from .game import Game, sight_of
from .history import calls_of, past_game
from .players import Player
from .sides import Runner

__all__ = ["GameSeat", "past_game"]


class GameSeat:
    """Chooses a player's calls in one game."""

    def __init__(self, player: Player, game: Game, seat: int, rng: np.random.Generator) -> None:
        self.player, self._game, self._seat, self._rng = player, game, seat, rng
        self._runner = Runner.resume(player, calls_of(game, seat), rng)

    def next_call(self) -> int:
        """Return the open cell that the player calls now. Ask once for each call."""
        return self._runner.call(sight_of(self._game, self._seat), self._rng)

    def observation(self) -> Bytes:
        """Return what the player is shown now."""
        observation: Bytes = self.player.observe(sight_of(self._game, self._seat))[0]
        return observation
