"""A game as a series of frames, each with no more in it than a spectator may see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from battleship_env import Game, Report
from battleship_env.arrays import Floats
from battleship_env.game import record_of, replay
from battleship_env.game_agents import GameSeat
from battleship_env.notation import layout_names
from battleship_env.placers import draw_layouts
from battleship_env.players import Player

from ...support.seeds import draw_seed
from ..drafts import Draft
from ..likings import scaled_liking, scores_of
from ..notes import winner_of
from ..waters import Waters

NO_OPPONENT = "a hidden fleet"


@dataclass(frozen=True, eq=False)
class Frame:
    """The table at the start, or after a shot or a volley.

    Attributes:
        reports: Every answer so far.
        targets: The grid that each player fires at. Ships show only once the game is over.
        aims: Each player's liking for the cells there, from 0 to 1, if it offers one.
        turn: Who fires next, or None at the end.
    """

    reports: tuple[Report, ...]
    targets: tuple[Waters, ...]
    aims: tuple[Floats | None, ...]
    turn: int | None


def play_agents(players: Sequence[Player], seed: int) -> tuple[Game, list[Frame]]:
    """Play one agent against a uniform fleet, or two against each other."""
    rules, rng = players[0].rules, np.random.default_rng(seed)
    game = Game(rules, draw_seed(rng), solo=len(players) == 1)
    game.notes["watched"] = players[0].name
    game.notes["opponent"] = NO_OPPONENT if game.solo else players[1].name
    # The seed deals the same fleets whoever plays, unless an agent hides its own.
    for seat in (0, 1):
        game.place(seat)
        if not game.solo and (placer := players[seat].placer):
            game.place(seat, layout_names(draw_layouts(placer, rules, 1, rng)[0], rules))
        game.ready(seat)
    seats = [GameSeat(player, game, seat, rng) for seat, player in enumerate(players)]

    def calls() -> Iterator[int]:
        while game.turn is not None:
            yield seats[game.turn].next_call()

    def aim(seat: int) -> Floats | None:
        if not players[seat].has_scores:
            return None
        scores = scores_of(players[seat], seats[seat].observation()[None])
        return scaled_liking(scores, game.observation(seat))

    return game, _reveal(game, _film(game, calls(), aim))


def replay_record(game: Game) -> list[Frame]:
    """Go through a game again, as far as it was played."""
    rerun = replay(replace(record_of(game), shots=[]))
    return _reveal(game, _film(rerun, (report.cell for report in game.reports), lambda _: None))


def _film(game: Game, calls: Iterator[int], aim: Callable[[int], Floats | None]) -> list[Frame]:
    """Fire the calls in a game that has not begun, and keep a frame for every answer."""
    hidden, shooters = Draft.empty(game.rules), range(1 if game.solo else 2)
    targets = [Waters(game.observation(seat), hidden) for seat in shooters]
    aims = [aim(seat) for seat in shooters]
    frames = [Frame((), tuple(targets), tuple(aims), game.turn)]
    for cell in calls:
        if volley := game.fire(cell):
            seat, turn = volley[0].player, game.turn
            targets[seat] = Waters(game.observation(seat), hidden, tuple(volley))
            # What an agent makes of its grid can also depend on the shots at its own.
            for each in shooters if turn is not None else ():
                aims[each] = aim(each) if each in (seat, turn) else aims[each]
            frames.append(Frame(game.reports, tuple(targets), tuple(aims), turn))
    return frames


def _reveal(game: Game, frames: list[Frame]) -> list[Frame]:
    """Show the fleets in the last frame, if the game is over."""
    if winner_of(game) is not None:
        layouts = record_of(game).layouts
        targets = tuple(
            replace(target, ships=Draft.from_names(game.rules, layouts[1 - seat]))
            for seat, target in enumerate(frames[-1].targets)
        )
        frames[-1] = replace(frames[-1], targets=targets, turn=None)
    return frames
