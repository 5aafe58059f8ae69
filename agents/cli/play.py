"""`battleship play`."""

import gc
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options

# With Python's default, a fifth of the start goes to collecting garbage among new modules.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def play(
    opponent: Annotated[
        str | None,
        Option(
            metavar="AGENT|human",
            help="easy, medium or hard; a built-in name, a checkpoint, a run folder or "
            "module:factory; or human, for two people at one keyboard. The default is hard, "
            "or medium under custom rules.",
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
    first: Annotated[
        str, Option(metavar="WHO", help="Who fires first: me, opponent, a --name, or random.")
    ] = "random",
    name: Annotated[
        list[str] | None,
        Option(help="A person's name, for two people. Give it twice.", show_default=False),
    ] = None,
    learn: Annotated[
        bool,
        Option(
            help="Let an opponent that can do so learn from your finished games. --seed "
            "turns this off."
        ),
    ] = True,
    forget: Annotated[
        bool, Option("--forget", help="Make opponents forget your games so far. None is deleted.")
    ] = False,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Play a game against an agent or another person."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from battleship_env.rules import as_rules

    from ..play import history, prompts, threads, words
    from ..play.opening import Request, first_shooter
    from ..support.terminal import say

    names, chosen = tuple(name or ()), None if rules is None else as_rules(rules)
    first_player = first_shooter(first, names)
    request = Request(
        opponent, chosen, seed, save, resume, carry_on, trust, force, first_player, names, learn
    )
    request.check()
    if forget:
        history.forget()
        say(words.FORGOTTEN)
    if plain or not prompts.has_full_screen():
        from ..play.line_by_line import play_line_by_line as run
    else:
        from ..play.app import play_full_screen as run
    with threads.abandoning_jobs() if sys.stdin.isatty() else nullcontext():
        run(request)
