"""An agent in one refereed `Game`, and what a finished `Game` can teach it."""

from copy import deepcopy

import numpy as np

from .arrays import Bytes, Ints
from .game import Game, record_of
from .notation import parse_cell, parse_layout
from .players import Player
from .protocols import PastGame
from .record import Record
from .sides import Side
from .views import Sight

_ONLY = np.zeros(1, np.int64)


class GameSeat:
    """Chooses a player's calls in one game, with its view and its state.

    In a resumed game, an agent with state is first shown each position in which it fired.
    """

    def __init__(self, player: Player, game: Game, seat: int, rng: np.random.Generator) -> None:
        self.player, self._game, self._seat, self._rng = player, game, seat, rng
        self._side = Side(player, 1)
        self._side.begin(_ONLY, rng)
        if player.has_state:
            self._catch_up(record_of(game))

    def next_call(self) -> int:
        """Return the open cell that the player calls now. Ask once for each call."""
        sight = self._game._match.sight(self._seat)
        cells = self._side.choose(sight, _ONLY, self._rng)
        self._side.refuse_closed(cells, ~sight.masks(_ONLY)[0, cells])
        return int(cells[0])

    def observation(self) -> Bytes:
        """Return what the player is shown now."""
        sight = self._game._match.sight(self._seat)
        observation: Bytes = sight.show(self.player.observation_view, _ONLY)[0]
        return observation

    def _catch_up(self, record: Record) -> None:
        if not record.shots:
            return
        game = Game(record.rules, first=record.first, solo=record.solo)
        for seat, layout in enumerate(record.layouts):
            game.place(seat, layout)
            game.ready(seat)
        for cell in _cells(record):
            if game.turn == self._seat:
                self._repeat(game._match.sight(self._seat), cell)
            game.fire(cell)

    def _repeat(self, sight: Sight, cell: int) -> None:
        """Have the player call `cell` again: freely if it does so, or else by its mask."""
        before = deepcopy(self._side, {id(self.player): self.player})
        if self._side.choose(sight, _ONLY, self._rng)[0] != cell:
            self._side = before
            only = np.arange(sight.rules.cells)[None] == cell
            self._side.choose(sight._replace(allowed=only), _ONLY, self._rng)


def past_game(game: Game, seat: int) -> PastGame:
    """Return what a finished game revealed to the player in `seat`."""
    own, enemy = (parse_layout(game.reveal(each), game.rules) for each in (seat, 1 - seat))

    def shots(player: int) -> Ints:
        return np.array([each.cell for each in game.reports if each.player == player], np.int64)

    return PastGame(own, enemy, shots(seat), shots(1 - seat), game.winner == seat)


def _cells(record: Record) -> list[int]:
    return [parse_cell(str(shot), record.rules) for shot in record.shots]
