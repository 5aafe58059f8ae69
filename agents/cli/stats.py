"""`battleship stats`."""

from typing import Annotated

from typer import Option

from . import options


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
    from ..play.stats import stats
    from ..support.plotting import check_figure_path
    from ..support.terminal import say
    from .review import review

    if plot:
        check_figure_path(plot, force)
    result = stats(progress=True)
    for reason in result.left_out:
        say(f"Left out: {reason}")
    if number is not None:
        review(result.game(number).file, as_json=as_json, plot=plot, force=force)
        return
    if as_json:
        print(result.to_json())
    else:
        result.show(every_game=every_game)
    if plot:
        result.plot(plot, overwrite=force)
