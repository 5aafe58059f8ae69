"""The `battleship` command.

Commands import what they need when they run, so that `--help` waits for neither Numba nor torch.
"""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..support.terminal import STAND_INS
from .evaluation import evaluate, exploit, tournament
from .records import review, stats
from .terminal import advise, play, watch
from .training import compare, export, sweep, train

_FOR_PYTHON = re.compile(r" or \w+=True| \(trust=True in Python\)")


class _Command(TyperCommand):
    """Writes its help without Python's types: a value is called by its `metavar`, or else N."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(str(each.metavar) for each in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, list[tuple[str, str]]] = {}
        parameters: list[Any] = self.get_params(ctx)
        for each in parameters:
            name, text = (each.metavar or "N").strip("[]. "), each.help
            if each.param_type_name == "option":
                name = " / ".join(each.opts + each.secondary_opts) + f" {name}" * (not each.is_flag)
                text += f" Default: {each.default}." * (type(each.default) in (int, str))
            rows.setdefault(f"{each.param_type_name.capitalize()}s", []).append((name, text))
        for title, section in rows.items():
            with formatter.section(title):
                formatter.write_dl(section)


app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    *(play, watch, advise, review, stats),
    *(train, evaluate, tournament, exploit, sweep, compare, export),
):
    app.command(cls=_Command)(_command)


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
    """Say what went wrong, and whether the cause lies with us."""
    from battleship_env import InputError

    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return str(error) or "out of memory"
    if isinstance(error, InputError | OSError | FloatingPointError | BrokenExecutor):
        return _FOR_PYTHON.sub("", str(error)) or type(error).__name__
    return (
        f"{type(error).__name__}: {error}\nThis is a fault in battleship-rl, not in your input. "
        "To see the traceback, set BATTLESHIP_DEBUG=1 and run the command again."
    )


def _show_once(shown: set[str], message: Warning | str, *_: object, **__: object) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        print(f"Note: {_FOR_PYTHON.sub('', str(message))}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. An error gives one message, or a traceback if BATTLESHIP_DEBUG is set."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII terminal still gets its results
        sys.stdout.reconfigure(errors=STAND_INS)
    try:
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)  # a user's module may import its neighbours at any time
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show_once, set())
            app(arguments, prog_name="battleship")
    except Exception as error:
        if os.environ.get("BATTLESHIP_DEBUG"):
            raise
        print(f"Error: {_explain(error)}", file=sys.stderr)
        sys.exit(1)
