"""The agent across the table, with what it remembers of this game and of earlier ones."""

import numpy as np

from battleship_env import Game
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.errors import InputError, user_code
from battleship_env.game_agents import GameSeat
from battleship_env.placers import as_placer, draw_layouts
from battleship_env.players import Player

from .advice import spare_game
from .history import past_games
from .likings import scaled_liking, scores_of
from .notes import AGENT

_SAMPLED_SHOTS = 64


class Opponent:
    """An agent in one game. Making one can take seconds, and so can asking it.

    Args:
        player: The agent, as it is before it has met anyone.
        game: A new or resumed game. The agent is shown only its own view of it.
        rng: The source of its chance.
        learn: Whether an agent that can adapt is shown the person's finished games.

    Attributes:
        player: As given.
        learns: Whether it adapts to the person.
        games_learnt: How many games it has been shown.
    """

    def __init__(
        self, player: Player, game: Game, rng: np.random.Generator, *, learn: bool
    ) -> None:
        self.player, self._game, self._rng = player, game, rng
        self.learns = learn and player.adapts
        history = past_games(game.rules) if self.learns else []
        self.games_learnt = len(history)
        self._adapted = player.after(history)
        self._warm_up()
        self._seat = GameSeat(self._adapted, game, AGENT, self._shooting_rng())

    def hide_fleet(self) -> Ints:
        """Return the positions of its ships."""
        rules = self._game.rules
        placer = as_placer(self._adapted.placer or "uniform", rules)
        layout: Ints = draw_layouts(placer, rules, 1, self._rng)[0]
        return layout

    def choose(self) -> int:
        """Return its next call, which the caller must then make."""
        return self._seat.next_call()

    def view(self) -> Bytes:
        """Return a copy of what it is shown now, as a batch of one."""
        return self._seat.observation()[None]

    def inclination(self, view: Bytes, observation: Bytes) -> Floats:
        """Return its liking for each cell that is open in `observation`, from 0 to 1."""
        return scaled_liking(self._liking(view), observation)

    def lessons(self) -> list[str]:
        """Return what it has noticed in the finished games, this one included once it is over."""
        adapted = self.player.after(past_games(self._game.rules))
        with user_code(adapted.name, adapted.agent):
            return [str(lesson) for lesson in getattr(adapted.agent, "lessons", list)()]

    def _liking(self, view: Bytes) -> Floats:
        """Return its scores or, if it offers none, how often it chooses each cell."""
        player, cells = self._adapted, self._game.rules.cells
        if player.has_scores:
            return scores_of(player, view)
        if player.has_state:
            raise InputError(f"{player.name} offers no scores, so its aim cannot be shown")
        answer = player.act(view.repeat(_SAMPLED_SHOTS, axis=0), np.random.default_rng(0))
        counts = np.bincount(player.checked(answer, _SAMPLED_SHOTS), minlength=cells)
        return counts.astype(np.float64)

    def _warm_up(self) -> None:
        """Ask for a shot in a spare game, so that kernels load now and not in the first move."""
        spare = spare_game(self._game.rules)
        spare.fire(GameSeat(self._adapted, spare, 0, np.random.default_rng(0)).next_call())

    def _shooting_rng(self) -> np.random.Generator:
        """Keep the seed of an agent with a state, so that resuming rebuilds that very state."""
        if not self._adapted.has_state:
            return self._rng
        seed = self._game.notes.get("opponent_seed")
        if type(seed) is not int or seed < 0:
            seed = self._game.notes["opponent_seed"] = int(self._rng.integers(2**32))
        return np.random.default_rng(seed)
