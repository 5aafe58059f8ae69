"""`battleship watch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def watch(
    agent: Annotated[
        str,
        Argument(
            metavar="AGENT",
            help="A built-in name, a checkpoint, a run folder or module:factory; or a saved game.",
            show_default=False,
        ),
    ],
    opponent: Annotated[
        str | None,
        Argument(metavar="[AGENT]", help="Its opponent. Without one, nobody fires back."),
    ] = None,
    rules: options.RulesOption = None,
    seed: options.SeedOption = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save the game as a .json record, for review.")
    ] = None,
    gif: Annotated[
        Path | None, Option(metavar="FILE", help="Write the game as a .gif instead of showing it.")
    ] = None,
    chances: Annotated[
        bool, Option("--chances", help="Map the chance of a ship, not each agent's own aim.")
    ] = False,
    plain: Annotated[
        bool, Option("--plain", help="Print line by line, as happens when not on a terminal.")
    ] = False,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Watch one agent or two play, or a saved game again."""
    from ..play import prompts
    from ..play.watching import watch
    from ..support.terminal import say, shell_command

    with prompts.waiting("Preparing the game; the first one also compiles its code"):
        replay = watch(
            agent,
            opponent,
            rules=rules,
            seed=seed,
            save=save,
            gif=gif,
            chances=chances,
            overwrite=force,
            trust=trust,
        )
    if gif:
        replay.table().show()
        say(f"Wrote {gif}")
    elif plain or not prompts.has_full_screen():
        from ..play.watching.plain import watch_line_by_line

        watch_line_by_line(replay, chances=chances)
    else:
        from ..play.screens.single import show_page
        from ..play.screens.watching import WatchScreen

        show_page(WatchScreen(replay, chances=chances))
        say(replay.title())
    if save:
        say(f"To go through it: {shell_command('battleship', 'review', save)}")
