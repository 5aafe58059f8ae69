"""The commands that read saved games: `review` and `stats`."""
# ruff: noqa: B008 - Typer reads each option from its parameter's default

from contextlib import suppress
from pathlib import Path

from typer import Argument, Option

from . import options


def review(
    file: Path | None = Argument(
        None,
        metavar="[GAME]",
        help="A saved game: its file, or its number in stats. The default is your last game.",
    ),
    plain: bool = Option(
        False, "--plain", help="Print the review, instead of stepping through it."
    ),
    as_json: options.JsonOption = False,
    maps: bool = Option(
        False, "--maps", help="Print every shot's heat map, not only the costliest three."
    ),
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Say why a game was won or lost, and judge every shot."""
    from ..analysis.review.result import load_game, review
    from ..analysis.stats.games import game_file
    from ..play.plain import prompts

    output, game = options.Output(as_json, plot, force), load_game(file and game_file(file))
    if as_json or plot or maps or plain or not prompts.has_full_screen():
        output.write(result := review(game, progress=not plain), maps=maps)
        if plain and not as_json and prompts.is_interactive():
            from ..play.plain.review import offer_retries

            with suppress(EOFError):
                offer_retries(result)
    else:
        from ..play.tui.screens.review import ReviewScreen
        from ..play.tui.single import show_page

        show_page(ReviewScreen(game))


def stats(
    as_json: options.JsonOption = False,
    every_game: bool = Option(False, "--all", help="List every game, and show where you hide."),
    number: int | None = Option(
        None, "--review", metavar="N", help="Review the game with this number."
    ),
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
) -> None:
    """Show your record: your wins, and your accuracy over time."""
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
