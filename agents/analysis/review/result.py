"""`review`, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rich.text import Text

from battleship_env import Game, InputError
from battleship_env.internal import StrPath, checked, describe_rules, user_path

from ...support.plotting import Figure
from ...support.results import Result, Table
from ...support.terminal import new_console, progress_bar
from ..notes import people, winner_of
from ..saves import last_played
from ..wording import possessive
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
        return text.story(self.game, self.sides, self.course)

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
            if side.shots and (maps or side is not self.opponent):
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

        return draw_review(self.game, self.sides, self.course, self.players)


@checked
def review(game: Game | StrPath | None = None, *, progress: bool = False) -> Review:
    """Judge both sides' shots and fleets, and follow the chance of winning.

    Args:
        game: A `Game` or a saved game's file, finished or not. The default is the last one played.
        progress: Whether to draw a progress bar.
    """
    if game is None and (game := last_played()) is None:
        raise InputError("there is no game to review yet; play one, or name a saved game's file")
    if not isinstance(game, Game):
        game = Game.load(user_path(game))
    with progress_bar("Reviewing", review_steps(game), show=progress) as advance:
        return Review.of(game, advance)
