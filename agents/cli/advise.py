"""`battleship advise`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def advise(
    calls: Annotated[
        list[str] | None,
        Argument(
            metavar="[CALL]...",
            help='Your shots so far with their answers, such as "B4 miss" or "C6 sunk Destroyer". '
            "Without any, they are asked for one by one.",
            show_default=False,
        ),
    ] = None,
    rules: options.RulesOption = None,
    agent: Annotated[
        str, Option("--agent", metavar="AGENT", help="Whom to ask for the shot.")
    ] = "expert",
    volley: Annotated[
        int | None,
        Option(metavar="N", help="Under salvo, your ships afloat, if you have lost any."),
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the answers in this .json file.")
    ] = None,
    resume: Annotated[
        Path | None, Option(metavar="FILE", help="Carry on from saved answers, and add to them.")
    ] = None,
    plain: Annotated[
        bool, Option("--plain", help="Ask line by line, as happens when not on a terminal.")
    ] = False,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Say where to fire next, on a real board or in another app."""
    from ..play import prompts
    from ..play.adviser.desk import new_calls_path, open_desk
    from ..support.plotting import check_figure_path
    from ..support.terminal import say

    if plot:
        check_figure_path(plot, force)
    # Where the calls were not put in quotes, each argument is only a word of one.
    typed = calls if calls and all(" " in each for each in calls) else ", ".join(calls or ())
    with prompts.waiting(f"Loading {agent}; the first time also compiles its code"):
        desk = open_desk(
            typed, rules, agent, volley, resume=resume, save=save, force=force, trust=trust
        )
    if calls or as_json or plot:
        if as_json:
            print(desk.advice.to_json())
        else:
            desk.advice.show()
        if plot:
            desk.advice.plot(plot, overwrite=force)
        return
    desk.path = desk.path or new_calls_path()
    try:
        if plain or not prompts.has_full_screen():
            from ..play.adviser.plain import advise_line_by_line

            advise_line_by_line(desk)
        else:
            from ..play.screens.adviser import AdviserScreen
            from ..play.screens.single import show_page

            show_page(AdviserScreen(desk))
    finally:
        if farewell := desk.farewell():
            say(farewell)
