"""The commands that read saved games: `review` and `stats`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def review(
    file: Annotated[
        Path | None, Argument(help="A saved game. The default is the last one played.")
    ] = None,
    as_json: options.JsonOption = False,
    maps: Annotated[
        bool, Option("--maps", help="Print every shot's heat map, not only the costliest three.")
    ] = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Say why a game was won or lost, and judge every shot."""
    from ..analysis.review import review

    output = options.Output(as_json, plot, force)
    output.write(review(file, progress=True), maps=maps)


def stats(
    as_json: options.JsonOption = False,
    every_game: Annotated[
        bool, Option("--all", help="List every game, not only the latest ten.")
    ] = False,
    number: Annotated[
        int | None, Option("--review", metavar="N", help="Review the game with this number.")
    ] = None,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Show your record: wins, streaks, accuracy and where you hide."""
    from ..analysis.stats import stats
    from ..support.terminal import say

    output = options.Output(as_json, plot, force)
    result = stats(progress=True)
    for reason in result.left_out:
        say(f"Left out: {reason}")
    if number is None:
        output.write(result, every_game=every_game)
    else:
        review(result.game(number).file, as_json=as_json, plot=plot, force=force)
