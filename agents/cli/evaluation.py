"""The commands that measure agents: `evaluate`, `tournament` and `exploit`."""
# ruff: noqa: B008 - Typer reads each option from its parameter's default

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def evaluate(
    agents: options.AgentsArgument,
    rules: options.RulesOption = None,
    games: int = Option(2000, help="The number of fleets, the same for every agent."),
    placement: str = Option(
        "uniform",
        metavar="STYLE",
        help="How the fleets are hidden: uniform, edges, apart, clustered, human, "
        "an agent that has a placer, a file with one layout, or module:factory.",
    ),
    series: options.SeriesOption = 1,
    repeats: bool = Option(
        False,
        "--repeats",
        help="Count a shot at a closed cell as a shot, and give agents with state no mask.",
    ),
    max_shots: int | None = Option(
        None,
        help="With --repeats, stop a game after this many shots. "
        "Default: twice the cells, plus the ships.",
    ),
    task: str | None = Option(
        None,
        metavar="TASK",
        help="Report the returns on a memory task: "
        "popgym-easy, popgym-medium, popgym-hard or pobax.",
    ),
    keep_mask: bool = Option(
        False, "--keep-mask", help="With --task or --repeats, still show which cells are open."
    ),
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    per_game: bool = Option(
        False, "--per-game", help="Print JSON that also has the shots of each game."
    ),
    plot: options.PlotOption = None,
    plot_misses: Path | None = Option(
        None, metavar="FILE", help="Draw the misses spent hunting for ships and finishing them."
    ),
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Count the shots that agents need to sink the same fleets."""
    arguments = options.forwarded(locals(), "per_game", "plot_misses")
    from ..evaluation.evaluate import evaluate
    from ..support.plotting import check_figure_path

    output = options.Output(as_json, plot, force)
    if plot_misses:
        check_figure_path(plot_misses, force)
    results = evaluate(**arguments, progress=True)
    output.write(results, json=results.to_json(per_game=True) if per_game else None)
    if plot_misses:
        results.plot_misses(plot_misses, overwrite=force)


def tournament(
    agents: options.AgentsArgument,
    rules: options.RulesOption = None,
    games: int = Option(1000, help="The number of games between each pair."),
    series: options.SeriesOption = 1,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Play every pair of agents against each other, and rate them."""
    arguments = options.forwarded(locals())
    from ..evaluation.tournament import tournament

    options.Output(as_json, plot, force).write(tournament(**arguments, progress=True))


def exploit(
    agent: Annotated[str, Argument(metavar="AGENT", help="Anything that evaluate takes.")],
    rules: options.RulesOption = None,
    games: int = Option(2000, help="Fresh games behind each figure."),
    search_games: int = Option(8000, help="Games played in each of the two searches."),
    timesteps: int | None = Option(
        None, help="Steps to train against its placer. The default is PPO's."
    ),
    series: options.SeriesOption = 1,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Find an agent's worst fleets, and attack its own placing."""
    arguments = options.forwarded(locals())
    from ..training.league.exploit import exploit

    options.Output(as_json, plot, force).write(exploit(**arguments, progress=True))
