"""`battleship compare`."""

from typing import Annotated

from typer import Argument

from . import options


def compare(
    runs: Annotated[
        list[str],
        Argument(
            metavar="RUN",
            help="Run folders, or folders of runs such as a sweep's.",
            show_default=False,
        ),
    ],
    plot: options.PlotOption = None,
    as_json: options.JsonOption = False,
    force: options.ForceOption = False,
) -> None:
    """Compare the learning curves of existing runs, averaged over seeds."""
    from ..support.plotting import check_figure_path
    from ..training import comparison

    if plot:
        check_figure_path(plot, force)
    result = comparison.compare(runs)
    options.report(result, as_json, plot, force)
