"""A game as a series of frames, each with no more in it than a spectator may see."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from battleship_env import Game, Report
from battleship_env.arrays import Floats
from battleship_env.internal import Player, Position, Runner, info_state_of, layout_names, record_of

from ...support.seeds import draw_seed
from ..board_view import BoardView
from ..heat_map import scaled_scores
from ..notes import PRACTICE, winner_of
from ..partial_layout import PartialLayout


@dataclass(frozen=True, eq=False)
class Frame:
    """The table at the start, or after a shot or a volley.

    Attributes:
        reports: Every answer so far.
        targets: The grid that each player fires at. Ships show only once the game is over.
        aims: Each player's `(cells,)` scores there, scaled from 0 to 1, if it offers them.
        turn: Who fires next, or None at the end.
    """

    reports: tuple[Report, ...]
    targets: tuple[BoardView, ...]
    aims: tuple[Floats | None, ...]
    turn: int | None


def play_agents(players: Sequence[Player], seed: int) -> tuple[Game, list[Frame]]:
    """Play one agent against a uniform fleet, or two against each other."""
    rules, rng = players[0].rules, np.random.default_rng(seed)
    game = Game(rules, draw_seed(rng), solo=len(players) == 1)
    game.notes["watched"] = players[0].name
    game.notes["opponent"] = PRACTICE if game.solo else players[1].name
    # The seed deals the same fleets whoever plays, unless an agent hides its own.
    for seat in (0, 1):
        game.place(seat)
        if not game.solo and players[seat].placer:
            game.place(seat, layout_names(players[seat].deal(1, rng)[0], rules))
        game.ready(seat)
    runners = [Runner.resume(player, (), rng) for player in players]

    def play() -> Iterator[Position]:
        yield Position(game, [], None)
        while (turn := game.turn) is not None:
            yield Position(
                game, game.fire(runners[turn].call(info_state_of(game, turn), rng)), None
            )

    return game, frames_of(game, play(), players)


def frames_of(
    game: Game, history: Iterable[Position], players: Sequence[Player] = ()
) -> list[Frame]:
    """Return a frame for the start and for each volley, with the scores of `players` if given."""
    seats, hidden = range(1 if game.solo else 2), PartialLayout.empty(game.rules)
    frames, targets = list[Frame](), dict[int, BoardView]()
    aims: list[Floats | None] = [None for _ in seats]
    for then, answers, _ in history:
        if frames and not answers:
            continue
        changed = [answers[0].player] if answers else seats
        targets |= {
            seat: BoardView(then.observation(seat), hidden, tuple(answers)) for seat in changed
        }
        for seat, player in enumerate(players if then.turn is not None else ()):
            # An agent's scores can also depend on the shots at its own grid.
            if player.has_scores and seat in (*changed, then.turn):
                scores = player.cell_scores(player.observe(info_state_of(then, seat)))
                aims[seat] = scaled_scores(scores, targets[seat].observation)
        frames.append(Frame(then.reports, tuple(targets.values()), tuple(aims), then.turn))
    if winner_of(game) is not None:
        fleets = [
            PartialLayout.from_names(game.rules, layout) for layout in record_of(game).layouts
        ]
        revealed = tuple(replace(targets[seat], ships=fleets[1 - seat]) for seat in seats)
        frames[-1] = replace(frames[-1], targets=revealed, turn=None)
    return frames
