"""`battleship play`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def play(
    opponent: Annotated[
        str | None,
        Option(
            metavar="AGENT|human",
            help="A built-in name, a checkpoint, a run folder or module:factory; or human, for two "
            "people at one keyboard. The default is the strongest learned player.",
            show_default=False,
        ),
    ] = None,
    rules: options.RulesOption = None,
    seed: options.SeedOption = None,
    save: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save the game here, rather than in your data folder."),
    ] = None,
    resume: Annotated[Path | None, Option(metavar="FILE", help="Carry on a saved game.")] = None,
    carry_on: Annotated[
        bool, Option("--continue", help="Carry on the last unfinished game.")
    ] = False,
    plain: Annotated[
        bool, Option("--plain", help="Play line by line, as happens when not on a terminal.")
    ] = False,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Play a game against an agent or another person."""
    from ..play.opening import Request
    from ..support.yaml_files import read_rules

    chosen = None if rules is None else read_rules(rules)
    request = Request(opponent, chosen, seed, save, resume, carry_on, trust, force)
    request.check()
    if plain or not _has_full_screen():
        from ..play.line_by_line import play_line_by_line

        play_line_by_line(request)
    else:
        from ..play.app import play_full_screen

        play_full_screen(request)


def _has_full_screen() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
