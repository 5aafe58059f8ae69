"""`battleship train`."""

import signal
import sys
from typing import Annotated

import typer

from . import options


def train(
    config: options.ConfigArgument,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KEY=VALUE",
            help="Config keys to change, such as rules=salvo or total_timesteps=2e5.",
            show_default=False,
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on the run in run_dir, or the config's latest.")
    ] = False,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Train an agent, then print its score beside the baselines."""
    from ..support.terminal import say, shell_command
    from ..training.config_files import read_settings, split_overrides, with_overrides
    from ..training.run import train as run_training

    settings = with_overrides(read_settings(config), split_overrides(overrides or []))
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        run = run_training(settings, resume=resume, trust=trust, progress=True)
    finally:
        signal.signal(signal.SIGTERM, before)
    if as_json:
        print(run.to_json())
    else:
        run.table().show()
    folder = f"./{run.folder}" if len(run.folder.parts) == 1 else str(run.folder)
    say(f"To watch it play: {shell_command('battleship', 'watch', folder)}")
    say(f"To play against it: {shell_command('battleship', 'play', '--opponent', folder)}")
