"""`battleship sweep`."""

from typing import Annotated

from typer import Argument, Option

from . import options


def sweep(
    config: options.ConfigArgument,
    overrides: Annotated[
        list[str] | None,
        Argument(
            metavar="KEY=A,B,C",
            help="Config keys to change. Every combination of the listed values is run.",
            show_default=False,
        ),
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Seeds for each, from the config's seed up.")] = 1,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    trust: options.TrustOption = False,
) -> None:
    """Train a grid of configs times seeds, on every core or a cluster, and rank the results."""
    from battleship_env.errors import InputError

    from ..training.config_files import read_settings
    from ..training.sweep.grid import expand

    root, points = expand(read_settings(config), overrides or [], seeds)

    # Only now, so that a mistake in the grid is reported without waiting for torch.
    from ..support.executors import open_executor
    from ..support.terminal import say
    from ..support.threads import usable_cores
    from ..training.league.run import run_any
    from ..training.sweep.report import report
    from ..training.sweep.runner import claim_sweep, pending_runs, run_all

    runs, total = pending_runs(points, trust), sum(len(point.configs) for point in points)
    if workers is None and scheduler is None:
        workers = max(usable_cores() // max(point.configs[0].threads for point in points), 1)
    with open_executor(workers, scheduler) as executor, claim_sweep(root):
        assert executor is not None
        say(f"Sweeping in {root}: {len(runs)} runs to do, {total - len(runs)} already finished")
        failures = run_all(runs, run_any, executor)
        report(root, points)
    if failures:
        raise InputError(f"{failures} of {total} runs failed; the same command tries them again")
