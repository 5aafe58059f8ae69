"""The `battleship` command.

Commands import what they need when they run, so that `--help` waits for neither Numba nor torch.
"""

import io
import os
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib.metadata import version
from typing import Annotated

import typer

from .evaluate import evaluate
from .exploit import exploit
from .play import play
from .review import review
from .sweep import sweep
from .tournament import tournament
from .train import train

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(train)
app.command()(evaluate)
app.command()(tournament)
app.command()(play)
app.command()(review)
app.command()(sweep)
app.command()(exploit)


def _print_version(asked: bool) -> None:
    if asked:
        print("battleship", version("battleship-rl"))
        raise typer.Exit


@app.callback()
def _battleship(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train Battleship agents, measure them, and play against them."""


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory" * isinstance(error, MemoryError) or type(error).__name__


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake gives one message, or a traceback if BATTLESHIP_DEBUG is set."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII terminal still gets its results
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="battleship")
    except (ValueError, OSError, FloatingPointError, MemoryError, BrokenExecutor) as error:
        if os.environ.get("BATTLESHIP_DEBUG"):
            raise
        print(f"Error: {_explain(error)}", file=sys.stderr)
        sys.exit(1)
