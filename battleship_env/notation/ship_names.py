"""Finding the ship that a typed name means."""

import re

from ..errors import InputError, quote
from ..formats.values import simplify, unknown
from ..rules import Rules


def ships_named(text: str, rules: Rules, *, prefixes: bool = True) -> list[int]:
    """Return the ships that `text` could mean, by their places in the fleet.

    The closest kind of match that finds any decides: the exact name, then the name in any case and
    spacing, then its beginning, as in `sub` or `sub 2`. So `Sloop` and `sloop` can be two ships.
    """
    names, key, words = [ship.name for ship in rules.fleet], simplify(text), _words(text)
    matches = (
        lambda name: name.strip() == text.strip(),
        lambda name: simplify(name) == key,
        lambda name: words and "".join(_words(name)) == "".join(words),
        lambda name: prefixes and words and _abbreviates(words, _words(name)),
    )
    for matching in matches:
        if ships := [ship for ship, name in enumerate(names) if matching(name)]:
            return ships
    return []


def parse_ship(text: str, rules: Rules) -> int:
    """Return the place in the fleet of the one ship that `text` names."""
    ships = ships_named(text, rules) if isinstance(text, str) else []
    if not ships:
        raise InputError(unknown("ship", text, [ship.name for ship in rules.fleet]))
    if len(ships) > 1:
        raise InputError(which_ship(text, ships, rules))
    return ships[0]


def which_ship(text: str, ships: list[int], rules: Rules) -> str:
    """Word the message for text that could mean any of `ships`."""
    names = " or ".join(rules.fleet[ship].name for ship in ships)
    return f"{quote(text)} could mean {names}; write the whole name"


def _words(name: str) -> list[str]:
    return [simplify(word) for word in re.findall(r"[^\W\d_]+|\d+", name)]


def _abbreviates(typed: list[str], words: list[str]) -> bool:
    """Whether the typed words begin a run of the name's words. A number must be whole."""
    return any(
        all(
            word == short if short.isdigit() else word.startswith(short)
            for short, word in zip(typed, words[start:], strict=False)
        )
        for start in range(len(words) - len(typed) + 1)
    )
