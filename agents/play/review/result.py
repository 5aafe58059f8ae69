"""`review`, and what it returns."""

import json
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from battleship_env import Game
from battleship_env.errors import InputError, quote
from battleship_env.files import StrPath

from ...support.plotting import finish
from ...support.results import Result, Table
from ...support.terminal import progress_bar
from ..notes import player_names
from ..saves import last_played
from .analysis import PlayerReview, as_data, review_game, review_steps
from .text import headline, print_reviews

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADER = ("player", "shots", "hits", "accuracy", "luck", "hides better than")


@dataclass(frozen=True, repr=False)
class Review(Result):
    """The review of a game.

    Attributes:
        game: The game.
        players: Each person's `shots`, `hits`, `accuracy`, `luck`, `costliest` shots and `hiding`.
    """

    game: Game
    players: list[PlayerReview]

    def table(self) -> Table:
        """Return each person's main figures. `show` prints the shots too."""
        rows = [
            [
                player_names(self.game)[each.player],
                str(len(each.shots)),
                str(each.hits),
                "" if each.accuracy is None else f"{each.accuracy:.0%}",
                f"{each.luck:+.1f}",
                "" if each.hiding is None else f"{each.hiding.percentile:.0f}% of fleets",
            ]
            for each in self.players
        ]
        return Table(headline(self.game), list(_HEADER), rows)

    def show(self, *, maps: bool = False) -> None:
        """Print every shot, the heat maps of the costliest or of all, and the summary."""
        print_reviews(self.game, self.players, every_map=maps)

    def to_data(self) -> dict[str, Any]:
        """Return the figures, with every shot and its heat map."""
        return as_data(self.game, self.players)

    def to_json(self) -> str:
        """Return what the command prints with `--json`: one line, since heat maps are long."""
        return json.dumps(self.to_data())

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the chances shot by shot and every heat map, and save that if given a path."""
        from .picture import draw_reviews

        return finish(draw_reviews(self.game, self.players), path, overwrite)


def review(game: Game | StrPath | None = None, *, progress: bool = False) -> Review:
    """Judge each shot of a game, and how well the fleet was hidden.

    Args:
        game: A `Game` or a saved game's file, finished or not. The default is the last one played.
        progress: Whether to draw a progress bar.
    """
    if game is None and (game := last_played()) is None:
        raise InputError("there is no game to review yet; play one, or name a saved game's file")
    if isinstance(game, str | os.PathLike):
        game = Game.load(game)
    if not isinstance(game, Game):
        raise InputError(f"review takes a Game or a saved game's file, not {quote(game)}")
    with progress_bar("Reviewing", review_steps(game), show=progress) as advance:
        return Review(game, review_game(game, advance))
