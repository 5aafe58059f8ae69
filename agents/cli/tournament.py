"""`battleship tournament`."""

from typing import Annotated

from typer import Option

from . import options


def tournament(
    agents: options.AgentsArgument,
    rules: options.RulesOption = None,
    games: Annotated[int, Option(help="The number of games between each pair.")] = 1000,
    series: options.SeriesOption = 1,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Play two-player games between every pair of agents, and rate them."""
    from ..arena.tournament import tournament
    from ..support.plotting import check_figure_path

    if plot:
        check_figure_path(plot, force)
    results = tournament(
        agents,
        rules,
        games=games,
        series=series,
        seed=seed or 0,
        trust=trust,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    options.report(results, as_json, plot, force)
