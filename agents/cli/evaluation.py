"""The commands that measure agents: `evaluate`, `tournament` and `exploit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
    from ..evaluation.evaluate import evaluate
    from ..support.plotting import check_figure_path

    output = options.Output(as_json, plot, force)
    if plot_misses:
        check_figure_path(plot_misses, force)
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
    output.write(results, json=results.to_json(per_game=True) if per_game else None)
    if plot_misses:
        results.plot_misses(plot_misses, overwrite=force)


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
    from ..evaluation.tournament import tournament

    output = options.Output(as_json, plot, force)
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
    output.write(results)


def exploit(
    agent: Annotated[str, Argument(help="Anything that evaluate takes.")],
    rules: options.RulesOption = None,
    games: Annotated[int, Option(help="Fresh games behind each figure.")] = 2000,
    search_games: Annotated[
        int, Option(min=8, max=1_000_000, help="Games played in each of the two searches.")
    ] = 8000,
    timesteps: Annotated[
        int | None,
        Option(min=1, max=10**12, help="Steps to train against its placer. The default is PPO's."),
    ] = None,
    series: options.SeriesOption = 1,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Search for the fleets that cost an agent most, and train a shooter against its placer."""
    from ..training.league.exploit import exploit

    output = options.Output(as_json, plot, force)
    results = exploit(
        agent,
        rules,
        games=games,
        search_games=search_games,
        timesteps=timesteps,
        series=series,
        seed=seed or 0,
        trust=trust,
        progress=True,
    )
    output.write(results)
