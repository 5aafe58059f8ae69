"""The commands that make and use runs: `train`, `sweep`, `compare` and `export`."""
# ruff: noqa: B008 - Typer reads each option from its parameter's default

import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def train(
    config: options.ConfigArgument,
    overrides: list[str] | None = Argument(
        None,
        metavar="[KEY=VALUE ...]",
        help="Config keys to change, such as rules=salvo or total_timesteps=2e5.",
    ),
    resume: bool = Option(
        False, "--resume", help="Carry on the run in run_dir, or the config's latest."
    ),
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Train an agent, then print its score beside the baselines."""
    from ..support.terminal import say, shell_command
    from ..training.config.settings import read_settings, split_overrides, with_overrides
    from ..training.run import train as run_training

    settings = with_overrides(read_settings(config), split_overrides(overrides or []))
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        run = run_training(settings, resume=resume, trust=trust, progress=True)
    finally:
        signal.signal(signal.SIGTERM, before)
    options.Output(as_json).write(run)
    folder = f"./{run.folder}" if len(run.folder.parts) == 1 else str(run.folder)
    flags = ["--trust"] * run.needs_trust
    say(f"To watch it play: {shell_command('battleship', 'watch', folder, *flags)}")
    say(f"To play against it: {shell_command('battleship', 'play', '--opponent', folder, *flags)}")


def sweep(
    config: options.ConfigArgument,
    overrides: list[str] | None = Argument(
        None,
        metavar="[KEY=A,B,C ...]",
        help="Config keys to change. Every combination of the listed values is run.",
    ),
    seeds: int = Option(1, help="Seeds for each, from the config's seed up."),
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Train a grid of configs and seeds, and rank the results."""
    arguments = options.forwarded(locals(), "overrides")
    from ..training.experiments import SweepError, sweep

    output = options.Output(as_json)
    try:
        output.write(sweep(**arguments, overrides=overrides or [], progress=True))
    except SweepError as error:
        if as_json or error.result:
            output.write(error.result)
        raise


def compare(
    runs: Annotated[
        list[str],
        Argument(metavar="RUN ...", help="Run folders, or folders of runs such as a sweep's."),
    ],
    plot: options.PlotOption = None,
    as_json: options.JsonOption = False,
    force: options.ForceOption = False,
) -> None:
    """Compare the learning curves of runs, averaged over seeds."""
    from ..training.experiments import comparison

    options.Output(as_json, plot, force).write(comparison.compare(runs))


def export(
    agent: Annotated[
        str,
        Argument(
            metavar="AGENT", help="A shipped network such as ppo, a checkpoint or a run folder."
        ),
    ],
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="Where to write the model.")],
    rules: options.RulesOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Write an agent's network as a checked ONNX file."""
    from ..exporting import export

    path = export(agent, file, options.joined(rules), overwrite=force, trust=trust, progress=True)
    print(f"Wrote {path}. Its shot is the argmax of its first output, `preferences`.")
