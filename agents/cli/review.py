"""`battleship review`."""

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
    """Say why a game was won or lost, and judge every shot."""
    from ..play.review import review
    from ..support.plotting import check_figure_path

    if plot:
        check_figure_path(plot, force)
    result = review(file, progress=True)
    if as_json:
        print(result.to_json())
    else:
        result.show(maps=maps)
    if plot:
        result.plot(plot, overwrite=force)
