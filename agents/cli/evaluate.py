"""`battleship evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def evaluate(
    agents: options.AgentsArgument,
    rules: options.RulesOption = None,
    games: Annotated[int, Option(help="The number of fleets, the same for every agent.")] = 2000,
    placement: Annotated[
        str,
        Option(
            help="How the fleets are hidden: uniform, edges, apart, clustered, human, "
            "an agent that has a placer, a file with one layout, or module:factory."
        ),
    ] = "uniform",
    series: options.SeriesOption = 1,
    repeats: Annotated[
        bool,
        Option(
            "--repeats",
            help="Count a shot at a closed cell as a shot, and give agents with state no mask.",
        ),
    ] = False,
    max_shots: Annotated[
        int | None,
        Option(
            help="With --repeats, stop a game after this many shots.",
            show_default="twice the cells plus the ships",
        ),
    ] = None,
    task: Annotated[
        str | None,
        Option(
            help="Report the returns on a memory task: "
            "popgym-easy, popgym-medium, popgym-hard or pobax."
        ),
    ] = None,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    per_game: Annotated[
        bool, Option("--per-game", help="Print JSON that also has the shots of each game.")
    ] = False,
    plot: options.PlotOption = None,
    plot_misses: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw the misses spent hunting for ships and finishing them."),
    ] = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Count the shots that agents need to sink the same fleets."""
    from ..arena.evaluation import evaluate
    from ..support.plotting import check_figure_path

    for path in filter(None, (plot, plot_misses)):
        check_figure_path(path, force)
    results = evaluate(
        agents,
        rules,
        games=games,
        placement=placement,
        series=series,
        repeats=repeats,
        max_shots=max_shots,
        task=task,
        seed=seed or 0,
        trust=trust,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    if as_json or per_game:
        print(results.to_json(per_game=per_game))
    else:
        results.table().show()
    if plot:
        results.plot(plot, overwrite=force)
    if plot_misses:
        results.plot_misses(plot_misses, overwrite=force)
