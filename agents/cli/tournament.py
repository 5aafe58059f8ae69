"""`battleship tournament`."""

import json
from typing import Annotated, Any

from typer import Option

from . import options


def tournament(
    agents: options.AgentsArgument,
    rules: options.RulesOption = None,
    games: Annotated[int, Option(help="The number of games between each pair.")] = 1000,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Play two-player games between every pair of agents, and rate them."""
    import numpy as np

    from battleship_env.rules import describe_rules

    from ..arena.chunks import chunk_sizes
    from ..arena.lineup import load_lineup
    from ..arena.plots import plot_win_rates
    from ..arena.tournament import play_tournament, standings
    from ..support.executors import open_executor
    from ..support.plotting import check_figure_path
    from ..support.terminal import progress_bar

    chunk_sizes(games)
    if plot:
        check_figure_path(plot, force)
    chosen, shooters = load_lineup(agents, rules, trust)
    total = games * len(shooters) * (len(shooters) - 1) // 2
    with open_executor(workers, scheduler) as pool, progress_bar("Playing", total) as advance:
        results = play_tournament(
            shooters, chosen, games, seed or 0, executor=pool, advance=advance
        )
    table = standings(results)
    title = f"{describe_rules(chosen)}, {games:,} games a pair"
    if as_json:
        print(json.dumps(table, indent=2))
    else:
        _print_standings(table, title)
    if plot:
        rates = np.full((len(table), len(table)), np.nan)
        rates[~np.eye(len(table), dtype=bool)] = [
            m["win_rate"] for r in table for m in r["matches"]
        ]
        plot_win_rates([row["agent"] for row in table], rates, title, plot)


def _print_standings(table: list[dict[str, Any]], title: str) -> None:
    from ..support.terminal import print_table

    rows = []
    for rank, row in enumerate(table):
        for index, match in enumerate(row["matches"][rank:] or [None]):
            cells = [row["agent"], f"{row['rating']:.0f}"] if index == 0 else ["", ""]
            if match:
                low, high = match["interval95"]
                cells += [match["opponent"], f"{match['win_rate']:.1%}", f"{low:.1%} to {high:.1%}"]
            rows.append(cells)
    print_table(
        f"Tournament: {title}", ["agent", "rating", "against", "wins", "95% interval"], rows
    )
