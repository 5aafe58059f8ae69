"""The words that the game obeys when they are typed, in either of its forms."""

import difflib
from collections.abc import Iterable

from battleship_env.errors import InputError
from battleship_env.reading import simplify

_SYNONYMS = {
    "auto": ("random", "autoplace", "randomise", "randomize", "shuffle", "deal"),
    "ready": ("done", "start", "go", "ok", "okay"),
    "yes": ("y",),
    "no": ("n",),
    "back": ("unready",),
    "keep": (),
    "favourite": ("favorite", "fav"),
    "hint": (),
    "map": ("heat", "heatmap"),
    "resign": ("surrender", "giveup"),
    "rematch": ("again", "playagain"),
    "review": (),
    "lessons": (),
    "stats": ("record",),
    "menu": ("new", "newgame"),
    "board": (),
    "help": ("?",),
    "quit": ("q", "exit"),
}
_COMMANDS = {word: command for command, others in _SYNONYMS.items() for word in (command, *others)}


def command_in(line: str) -> str | None:
    """Return the command that a line spells, whatever its case or closing punctuation."""
    return _COMMANDS.get(simplify(line[:100]).rstrip(".!"))


def refuse_typo(line: str, offered: Iterable[str]) -> None:
    """Refuse a lone word that is near to one of the commands on offer."""
    if line.isalpha() and (near := difflib.get_close_matches(line.casefold()[:20], offered)):
        raise InputError(f"there is no such command; did you mean {near[0]}?")
