"""The history of a refereed game: each position that it went through, and each player's calls."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..core.views import InfoState
from ..notation.layouts import parse_layout
from ..players.protocols import PastGame
from .referee import Game, Report, called_cells, info_state_of, record_of, replay


class Position(NamedTuple):
    """A game before its first call, or after any call.

    Attributes:
        game: The game at that moment. It is one object, which moves on with the iteration.
        answers: The volley that the last call completed. Empty at the start and within a volley.
        next_call: The cell that `game.turn` called from here, or None in the last position.
    """

    game: Game
    answers: list[Report]
    next_call: int | None


def positions(game: Game) -> Iterator[Position]:
    """Replay a game from its start, call by call."""
    rerun, answers = replay(replace(record_of(game), shots=[])), list[Report]()
    for cell in called_cells(game):
        yield Position(rerun, answers, cell)
        answers = rerun.fire(cell)
    yield Position(rerun, answers, None)


def calls_of(game: Game, seat: int) -> Iterator[tuple[InfoState, int]]:
    """Yield each call of the player in `seat`, with what it knew then, for `Runner.resume`."""
    for then, _, cell in positions(game):
        if cell is not None and then.turn == seat:
            yield info_state_of(then, seat), cell


def past_game(game: Game, seat: int) -> PastGame:
    """Return what a finished game revealed to the player in `seat`."""
    own, enemy = (parse_layout(game.reveal(each), game.rules) for each in (seat, 1 - seat))

    def shots(player: int) -> Ints:
        return np.array([each.cell for each in game.reports if each.player == player], np.int64)

    return PastGame(own, enemy, shots(seat), shots(1 - seat), game.winner == seat)
