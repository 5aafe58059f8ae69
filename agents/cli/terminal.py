"""The commands with a full screen: `play`, `watch` and `advise`."""
# ruff: noqa: B008 - Typer reads each option from its parameter's default

import gc
import sys
from contextlib import nullcontext
from pathlib import Path

from typer import Argument, Option

from . import options

# With Python's default, a fifth of the start goes to collecting garbage among new modules.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def play(
    opponent: str | None = Option(
        None,
        metavar="WHO",
        help="easy, medium or hard; human, for two people at one keyboard; or any agent that "
        "evaluate takes. The default is hard, or medium under house rules.",
    ),
    rules: options.RulesOption = None,
    seed: options.SeedOption = None,
    save: Path | None = Option(
        None, metavar="FILE", help="Save the game here, rather than in your data folder."
    ),
    resume: Path | None = Option(
        None, metavar="GAME", help="Carry on a saved game: its file, or its number in stats."
    ),
    practice: bool = Option(False, "--practice", help="Sink a fleet alone. Nobody fires back."),
    carry_on: bool = Option(False, "--continue", help="Carry on the last unfinished game."),
    plain: options.PlainOption = False,
    first: str = Option(
        "random", metavar="WHO", help="Who fires first: me, opponent, a --name, or random."
    ),
    name: list[str] | None = Option(
        None, metavar="NAME", help="A person's name, for two people. Give it twice."
    ),
    learn: bool = Option(
        True,
        help="Whether the hard opponent learns from your finished games. "
        "It does, unless you give --seed.",
    ),
    forget: bool = Option(
        False, "--forget", help="Make opponents forget your games so far. None is deleted."
    ),
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Play a game against an agent or another person."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from battleship_env import InputError
    from battleship_env.internal import as_rules

    from ..analysis import saves
    from ..play import messages, threads
    from ..play.options import GameOptions, first_shooter
    from ..play.plain import prompts
    from ..support.terminal import say

    if practice and opponent is not None:
        raise InputError("--practice has no opponent, so leave out --opponent")
    if resume is not None:
        from ..analysis.stats.games import game_file

        resume = game_file(resume)
    opponent = "practice" if practice else opponent
    names, chosen = tuple(name or ()), None if rules is None else as_rules(",".join(rules))
    first_player = first_shooter(first, names)
    request = GameOptions(
        opponent, chosen, seed, save, resume, carry_on, trust, force, first_player, names, learn
    )
    request.check()
    if forget:
        saves.forget()
        say(messages.FORGOTTEN)
    if plain or not prompts.has_full_screen():
        from ..play.plain.game import play_plain as run
    else:
        from ..play.tui.game import play_full_screen as run
    with threads.abandoning_jobs() if sys.stdin.isatty() else nullcontext():
        run(request)


def watch(
    agent: str | None = Argument(
        None,
        metavar="[PLAYER]",
        help="An agent such as expert or runs/ppo, or a saved game: its file, or its number in "
        "stats. Without one, expert plays density.",
    ),
    opponent: str | None = Argument(
        None, metavar="[OPPONENT]", help="A second agent. Without one, nobody fires back."
    ),
    rules: options.RulesOption = None,
    seed: options.SeedOption = None,
    save: Path | None = Option(
        None, metavar="FILE", help="Save the game as a .json record, for review."
    ),
    gif: Path | None = Option(
        None, metavar="FILE", help="Write the game as a .gif instead of showing it."
    ),
    chances: bool = Option(
        False,
        "--chances",
        help="Show each cell's chance of a ship, not where the agent wants to fire.",
    ),
    plain: options.PlainOption = False,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Watch one agent or two play, or a saved game again."""
    arguments = options.forwarded(locals(), "plain")
    from ..analysis.stats.games import game_file
    from ..analysis.watch import watch
    from ..play.plain import prompts
    from ..support.terminal import say, shell_command

    if agent is None:
        arguments |= {"agent": "expert", "opponent": "density"}
    elif agent.removeprefix("#").isdecimal():
        arguments["agent"] = game_file(agent)
    with prompts.waiting("Preparing the game; the first one also compiles its code"):
        replay = watch(**arguments, overwrite=force)
    if gif:
        replay.table().show()
        say(f"Wrote {gif}")
    elif plain or not prompts.has_full_screen():
        from ..play.plain.watch import watch_line_by_line

        watch_line_by_line(replay, chances=chances)
    else:
        from ..play.tui.screens.watch import WatchScreen
        from ..play.tui.single import show_page

        show_page(WatchScreen(replay, chances=chances))
        say(replay.title())
    if save:
        say(f"To go through it: {shell_command('battleship', 'review', save)}")


def advise(
    calls: list[str] | None = Argument(
        None,
        metavar="[SHOT ...]",
        help='Your shots so far with their answers, such as "B4 miss" or "C6 sunk Destroyer". '
        "Without any, they are asked for one by one.",
    ),
    rules: options.RulesOption = None,
    agent: str = Option("expert", "--agent", metavar="AGENT", help="Whom to ask for the shot."),
    volley: int | None = Option(
        None, metavar="N", help="Under salvo, how many ships you have left."
    ),
    save: Path | None = Option(None, metavar="FILE", help="Keep the answers in this .json file."),
    resume: Path | None = Option(
        None, metavar="FILE", help="Carry on from saved answers, and add to them."
    ),
    carry_on: bool = Option(False, "--continue", help="Carry on from your last answers."),
    plain: options.PlainOption = False,
    as_json: options.JsonOption = False,
    plot: options.PlotOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Say where to fire next, on a real board or in another app."""
    from ..play.advice_session import AdviceSession, last_calls_path, new_calls_path
    from ..play.plain import prompts
    from ..support.terminal import say

    output = options.Output(as_json, plot, force)
    resume = resume or (last_calls_path() if carry_on else None)
    # Where the calls were not put in quotes, each argument is only a word of one.
    typed = calls if calls and all(" " in each for each in calls) else ", ".join(calls or ())
    with prompts.waiting(f"Loading {agent}; the first time also compiles its code"):
        session = AdviceSession(
            typed,
            options.joined(rules),
            agent,
            volley,
            resume=resume,
            save=save,
            force=force,
            trust=trust,
        )
    if calls or as_json or plot:
        output.write(session.advice)
        return
    session.path = session.path or new_calls_path()
    try:
        if plain or not prompts.has_full_screen():
            from ..play.plain.advice import advise_line_by_line

            advise_line_by_line(session)
        else:
            from ..play.tui.screens.advice import AdviserScreen
            from ..play.tui.single import show_page

            show_page(AdviserScreen(session))
    finally:
        if farewell := session.farewell():
            say(farewell)
