"""`battleship evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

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
            "an agent that has a placer, or module:factory."
        ),
    ] = "uniform",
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
    from battleship_env.rules import describe_rules

    from ..arena import evaluation, plots
    from ..arena.chunks import chunk_sizes
    from ..arena.lineup import load_lineup
    from ..loading import load_placer
    from ..support.executors import open_executor
    from ..support.plotting import check_figure_path
    from ..support.terminal import progress_bar

    chunk_sizes(games)
    for path in filter(None, (plot, plot_misses)):
        check_figure_path(path, force)
    chosen, shooters = load_lineup(agents, rules, trust)
    placer = load_placer(placement, chosen, trust=trust)
    with open_executor(workers, scheduler) as pool, progress_bar("Playing", games) as advance:
        results = evaluation.evaluate(
            shooters, chosen, placer, games, seed or 0, executor=pool, advance=advance
        )
    summaries = evaluation.summarise(results, chosen)
    title = f"{describe_rules(chosen)}, {games:,} {placement} fleets"
    if as_json or per_game:
        for summary, result in zip(summaries, results.values(), strict=True):
            summary |= {"rules": describe_rules(chosen), "placement": placement, "seed": seed}
            if per_game:
                summary["shots"] = result.shots.tolist()
        print(json.dumps(summaries, indent=None if per_game else 2))
    else:
        print_summaries(summaries, title)
    if plot:
        plots.plot_finishes(results, title, plot)
    if plot_misses:
        plots.plot_misses(summaries, title, plot_misses)


def print_summaries(summaries: list[dict[str, Any]], title: str) -> None:
    """Print an evaluation as a table, best agent first."""
    from ..arena.statistics import plus_minus
    from ..support.terminal import print_table

    ranked = sorted(summaries, key=lambda summary: summary["mean_shots"])
    references = {"best": ranked[0]["agent"]}
    if "behind_expert" in ranked[0]:
        references = {k: v for k, v in references.items() if v != "expert"} | {"expert": "expert"}
    rows = [
        [
            row["agent"],
            plus_minus(row["mean_shots"], row["ci95"]),
            f"{row['median']:g}",
            f"{row['p90']:g}",
            *(
                ""
                if row["agent"] == name
                else plus_minus(row[f"behind_{label}"], row[f"behind_{label}_ci95"], "+")
                for label, name in references.items()
            ),
        ]
        for row in ranked
    ]
    header = ["agent", "mean shots", "median", "90%", *(f"behind {key}" for key in references)]
    print_table(f"Shots to sink the fleet: {title}, with 95% intervals", header, rows)
