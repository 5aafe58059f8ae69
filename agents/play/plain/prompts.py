"""Reading lines from the person, saying what is being waited for, and the line-by-line menu."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import Timer

from rich.console import Console
from rich.text import Text

from battleship_env import Rules
from battleship_env.internal import as_rules, describe_rules, simplify

from ...analysis.notes import HUMAN, UNNAMED
from ...support.terminal import say
from .. import menu
from ..commands import command_in
from ..options import GameOptions, first_shooter

_LONG_WAIT = 2  # seconds


def is_interactive() -> bool:
    """Return whether a person is typing and watching, rather than a pipe."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def has_full_screen() -> bool:
    """Return whether the person's terminal can show a whole screen."""
    return is_interactive() and os.environ.get("TERM") != "dumb"


@contextmanager
def waiting(what: str) -> Iterator[None]:
    """Show a spinner and some words or, where nothing can spin, a line if the wait is long."""
    console, notice = Console(stderr=True), Timer(_LONG_WAIT, say, [f"{what}..."])
    if not console.is_interactive:
        notice.start()
    try:
        with console.status(Text(what)):
            yield
    finally:
        notice.cancel()


def read_line(prompt: str) -> str:
    """Return the next line. `quit` is the same as the end of input, and raises `EOFError`."""
    print(prompt, end="", flush=True)
    echoed = False
    try:
        line = input().strip()
        echoed = is_interactive()
    finally:
        if not echoed:
            print()
    if command_in(line) == "quit":
        raise EOFError
    return line


def ask_for_game(options: GameOptions) -> GameOptions:
    """Ask for the rules, the opponent and the first shooter. An empty line keeps the choice."""
    rules = options.rules or Rules()
    _list("Rules", menu.RULE_SETS)
    rules = as_rules(read_line(f"Rules [{describe_rules(rules)}]> ") or rules)
    _list("Opponents", menu.levels(rules) | {"more": "List every agent."})
    usual = options.opponent or menu.DEFAULT_LEVEL
    while simplify(opponent := read_line(f"Opponent [{usual}]> ") or usual) == "more":
        agents = menu.all_agents(rules)
        agents["(a path)"] = agents.pop(menu.CHECKPOINT)
        _list("Agents", agents)
    names: tuple[str, ...] = ()
    if simplify(opponent) == HUMAN:
        pairs = zip(UNNAMED, (*options.names, *UNNAMED[len(options.names) :]), strict=True)
        names = tuple(read_line(f"Name of {who} [{name}]> ") or name for who, name in pairs)
    one, other = names or ("me", "opponent")
    usual = {0: one, 1: other, None: "random"}[options.first]
    first = read_line(f"Who fires first: {one}, {other} or random [{usual}]> ") or usual
    return replace(options.picked(rules, opponent, names), first=first_shooter(first, names))


def _list(title: str, lines: Mapping[str, str]) -> None:
    print(title, *(f"  {name:12}{line}" for name, line in lines.items()), sep="\n")
