"""`battleship review`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def review(
    file: Annotated[
        Path | None,
        Argument(help="A saved game. The default is the last one played.", show_default=False),
    ] = None,
    as_json: options.JsonOption = False,
    maps: Annotated[
        bool, Option("--maps", help="Print every shot's heat map, not only the costliest three.")
    ] = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Judge each shot of a saved game, and how well the fleet was hidden."""
    from battleship_env import Game
    from battleship_env.errors import InputError

    from ..play.review.analysis import as_data, review_game, review_steps
    from ..play.review.text import print_reviews
    from ..play.saves import last_played
    from ..support.plotting import check_figure_path
    from ..support.terminal import progress_bar

    if plot:
        check_figure_path(plot, force)
    if not (file := file or last_played()):
        raise InputError("there is no game to review yet; play one, or name a saved game's file")
    game = Game.load(file)
    with progress_bar("Reviewing", review_steps(game)) as advance:
        reviews = review_game(game, advance)
    if as_json:
        print(json.dumps(as_data(game, reviews)))
    else:
        print_reviews(game, reviews, every_map=maps)
    if plot:
        from ..play.review.picture import draw_reviews

        draw_reviews(game, reviews, plot)
