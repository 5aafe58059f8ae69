"""`review`, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from rich.text import Text

from battleship_env import Game, InputError
from battleship_env.internal import (
    Runner,
    StrPath,
    as_player,
    checked,
    describe_rules,
    info_state_of,
    record_of,
    replay,
    user_path,
)

from ...solver.expert import ExpertShooter
from ...support.plotting import Figure
from ...support.results import Result, Table
from ...support.terminal import new_console, progress_bar
from ..notes import PRACTICE, people, winner_of
from ..saves import last_played
from ..wording import counted, possessive
from . import text
from .graph import graph
from .players import PlayerReview, review_sides, review_steps, side_data
from .timeline import Moment, win_timeline

_GRAPH_WIDTHS, _GRAPH_HEIGHT = (20, 79), 7


@dataclass(frozen=True, repr=False)
class Review(Result):
    """The review of a game.

    Attributes:
        game: The game.
        sides: For each side that fires, its `shots`, `hits`, `accuracy`, `luck`, `costliest`
            shots, `poor_shots` and `hiding`.
        course: The `chance` that player 0 wins, at the start and after each volley.
    """

    game: Game
    sides: list[PlayerReview]
    course: list[Moment]
    _json_indent = None

    @classmethod
    def of(cls, game: Game, advance: Callable[[int], None] = lambda _: None) -> "Review":
        """Review a game. The amounts given to `advance` add up to `review_steps`."""
        return cls(game, review_sides(game, advance), win_timeline(game))

    @property
    def opponent(self) -> PlayerReview | None:
        """The side of the agent that a person played against, if there was one."""
        return self.sides[1] if people(self.game) == (0,) and not self.game.solo else None

    @property
    def players(self) -> list[PlayerReview]:
        """The other sides: the people, or the agents of a game that was watched."""
        return [side for side in self.sides if side is not self.opponent]

    def story(self) -> dict[str, str]:
        """Say why the game was won and where it turned, a sentence under each heading."""
        if not self.game.solo or self.game.winner is None:
            return text.story(self.game, self.sides, self.course)
        shots = counted(len(expert_game(self.game).reports), "shot")
        return {"Expert": f"it sinks this same fleet in {shots}."}

    def table(self) -> Table:
        """Return each side's main figures. `show` prints the shots too."""
        rows = [text.side_row(self.game, side) for side in self.sides]
        footer = text.headed(self.story()).plain
        return Table(text.headline(self.game), list(text.SIDE_HEADER), rows, footer)

    @checked
    def show(self, *, maps: bool = False) -> None:
        """Print each side's shots and heat maps, and last the whole game, which stays in view.

        Without `maps`, only the costliest shots have a map, and an opponent's shots are left out.
        """
        console, game = new_console(), self.game
        for side in self.sides:
            if side.is_graded and (maps or side is not self.opponent):
                text.print_shots(console, game, side, every_map=maps)
            title = Text(f"{possessive(game, side.player)} game", "bold underline")
            console.print(title, text.headed(text.summary(game, side)), "", sep="\n")
        if self.course:
            width = sorted((*_GRAPH_WIDTHS, console.width))[1]
            title = Text(text.graph_title(game), "bold")
            console.print(title, graph(self.course, width, _GRAPH_HEIGHT), "", sep="\n")
        replace(self.table(), footer="").show()
        if story := self.story():
            console.print(text.headed(story))

    def to_data(self) -> dict[str, Any]:
        """Return the figures, with every shot and its heat map."""
        return {
            "rules": describe_rules(self.game.rules),
            "winner": winner_of(self.game),
            "why": self.story().get("Why"),
            "winning_chance": [
                {"shots": list(moment.shots), "chance": round(moment.chance, 4)}
                for moment in self.course
            ],
            "players": [side_data(self.game, side) for side in self.players],
            "opponent": side_data(self.game, self.opponent) if self.opponent else None,
        }

    def _figure(self) -> Figure:
        """Draw the chance of winning, the shots and the heat maps."""
        from .figure import draw_review

        return draw_review(self.game, self.sides, self.course, self.players, self.story())


def expert_game(game: Game) -> Game:
    """Return the one-player game of `expert` against the fleet that player 0 has sunk."""
    rerun, rng = replay(replace(record_of(game), shots=[], notes={})), np.random.default_rng(0)
    rerun.notes |= {"watched": "expert", "opponent": PRACTICE}
    runner = Runner.resume(as_player(ExpertShooter(game.rules), game.rules, "expert"), (), rng)
    while rerun.turn is not None:
        rerun.fire(runner.call(info_state_of(rerun, 0), rng))
    return rerun


def load_game(path: StrPath | None) -> Game:
    """Open a saved game, by default the last one played."""
    if path is None and (path := last_played()) is None:
        raise InputError("there is no game to review yet; play one, or name a saved game's file")
    return Game.load(user_path(path))


@checked
def review(game: Game | StrPath | None = None, *, progress: bool = False) -> Review:
    """Judge both sides' shots and fleets, and follow the chance of winning.

    Args:
        game: A `Game` or a saved game's file, finished or not. The default is the last one played.
        progress: Whether to draw a progress bar.
    """
    game = game if isinstance(game, Game) else load_game(game)
    with progress_bar("Reviewing", review_steps(game), show=progress) as advance:
        return Review.of(game, advance)
