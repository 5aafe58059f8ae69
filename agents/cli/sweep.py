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
    as_json: options.JsonOption = False,
) -> None:
    """Train a grid of configs times seeds, on every core or a cluster, and rank the results."""
    from ..training import sweep as library

    def show(result: library.SweepResult) -> None:
        if as_json:
            print(result.to_json())
        elif result:
            result.table().show()

    try:
        show(
            library.sweep(
                config,
                overrides or [],
                seeds=seeds,
                workers=workers,
                scheduler=scheduler,
                trust=trust,
                progress=True,
            )
        )
    except library.SweepError as error:
        show(error.result)
        raise
