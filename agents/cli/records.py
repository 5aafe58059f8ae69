"""The commands that read saved games: `review` and `stats`."""
# ruff: noqa: B008 - Typer reads each option from its parameter's default

from pathlib import Path

from typer import Argument, Option

from . import options


def review(
    file: Path | None = Argument(None, help="A saved game. The default is the last one played."),
    as_json: options.JsonOption = False,
    maps: bool = Option(
        False, "--maps", help="Print every shot's heat map, not only the costliest three."
    ),
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Say why a game was won or lost, and judge every shot."""
    from ..analysis.review import review

    options.Output(as_json, plot, force).write(review(file, progress=True), maps=maps)


def stats(
    as_json: options.JsonOption = False,
    every_game: bool = Option(False, "--all", help="List every game, not only the latest ten."),
    number: int | None = Option(
        None, "--review", metavar="N", help="Review the game with this number."
    ),
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Show your record: wins, streaks, accuracy and where you hide."""
    from ..analysis.review import review
    from ..analysis.stats import stats
    from ..support.terminal import say

    output = options.Output(as_json, plot, force)
    result = stats(progress=True)
    for reason in result.left_out:
        say(f"Left out: {reason}")
    if number is None:
        output.write(result, every_game=every_game)
    else:
        output.write(review(result.game(number).file, progress=True))
