"""Reading lines from the person, saying what is being waited for, and the line-by-line menu."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import Timer

from battleship_env import Rules
from battleship_env.internal import as_rules, describe_rules, preset_name, simplify

from ...analysis.notes import HUMAN, UNNAMED
from ...support.terminal import say
from .. import house_rules, menu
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
    """Name a wait if it is long. A screen reader would speak a spinner."""
    notice = Timer(_LONG_WAIT, say, [f"{what}..."])
    notice.start()
    try:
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
    house = house_rules.remembered() if preset_name(rules) else rules
    _list("Rules", menu.rule_sets(house))
    answer = read_line(f"Rules [{describe_rules(rules)}]> ")
    is_house = simplify(answer).startswith(menu.HOUSE) and not os.path.lexists(answer)
    rules = _ask_for_house_rules(house or Rules()) if is_house else as_rules(answer or rules)
    suggested = menu.suggested_level()
    _list("Opponents", menu.levels(rules, suggested) | {"more": "List every agent."})
    usual = options.opponent or suggested
    while simplify(opponent := read_line(f"Opponent [{usual}]> ") or usual) == "more":
        agents = menu.all_agents(rules)
        agents["(a path)"] = agents.pop(menu.CHECKPOINT)
        _list("Agents", agents)
    names: tuple[str, ...] = ()
    if simplify(opponent) == HUMAN:
        pairs = zip(UNNAMED, (*options.names, *UNNAMED[len(options.names) :]), strict=True)
        names = tuple(read_line(f"Name of {who} [{name}]> ") or name for who, name in pairs)
    if simplify(opponent) == menu.PRACTICE:
        return options.picked(rules, opponent, names)
    one, other = names or ("me", "opponent")
    usual = {0: one, 1: other, None: "random"}[options.first]
    first = read_line(f"Who fires first: {one}, {other} or random [{usual}]> ") or usual
    return replace(options.picked(rules, opponent, names), first=first_shooter(first, names))


def _ask_for_house_rules(rules: Rules) -> Rules:
    answers = house_rules.as_answers(rules)
    for name, (text, choices) in house_rules.QUESTIONS.items():
        offered = f" ({', '.join(choices)})" if choices else ""
        answers[name] = read_line(f"{text}{offered} [{answers[name]}]> ") or answers[name]
    return house_rules.remember(house_rules.from_answers(answers, rules))


def _list(title: str, lines: Mapping[str, str]) -> None:
    print(title, *(f"  {name:12}{line}" for name, line in lines.items()), sep="\n")
