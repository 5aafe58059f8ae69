"""`review`, and what it returns."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from battleship_env import Game
from battleship_env.arguments import checked
from battleship_env.errors import InputError
from battleship_env.files import StrPath
from battleship_env.rules import describe_rules

from ...support.plotting import finish
from ...support.results import Result, Table
from ...support.terminal import progress_bar
from ..notes import people, winner_of
from ..saves import last_played
from . import text
from .analysis import PlayerReview, review_sides, review_steps, side_data
from .course import Moment, chart_course
from .printing import print_review

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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

    @classmethod
    def of(cls, game: Game, advance: Callable[[int], None] = lambda _: None) -> "Review":
        """Review a game. The amounts given to `advance` add up to `review_steps`."""
        return cls(game, review_sides(game, advance), chart_course(game))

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

    def show(self, *, maps: bool = False) -> None:
        """Print the shots, the heat maps of the costliest or of all, the graph and the figures."""
        print_review(self, every_map=maps)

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

    def to_json(self) -> str:
        """Return what the command prints with `--json`: one line, since heat maps are long."""
        return json.dumps(self.to_data())

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the chance of winning, the shots and the heat maps, and save that given a path."""
        from .picture import draw_review

        return finish(draw_review(self), path, overwrite)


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
        game = Game.load(game)
    with progress_bar("Reviewing", review_steps(game), show=progress) as advance:
        return Review.of(game, advance)
