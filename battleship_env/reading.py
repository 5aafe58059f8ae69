"""Reading names and numbers as people write them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from .errors import InputError, quote


def simplify(name: str) -> str:
    """Drop case and separators, so that `Ten Ship` and `ten_ship` equal `ten-ship`."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Word the message for a name that is not among `choices`, with the nearest one."""
    by_key = {simplify(choice): choice for choice in choices}
    message = f"unknown {kind} {quote(name)}"
    if near := difflib.get_close_matches(simplify(str(name)[:100]), by_key, n=1):
        return f"{message}; did you mean {by_key[near[0]]!r}?"
    return f"{message}; choose from {', '.join(by_key.values())}"


def match_name(kind: str, name: object, choices: Iterable[str]) -> str:
    """Return the choice that `name` spells, whatever its case and separators."""
    choices = list(choices)
    for choice in choices:
        if isinstance(name, str) and simplify(choice) == simplify(name):
            return choice
    raise InputError(unknown(kind, name, choices))


def as_written(value: Any) -> Any:
    """Return the int that a file means by `8.0` or `"8"`, and any other value as it is."""
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}\s*", value):
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def whole_number(what: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int, refusing other types and anything outside `low` to `high`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{what} must be a whole number, not {quote(value)}")
    number: int = value.__index__()
    if not low <= number <= high:
        raise InputError(f"{what} must be from {low:,} to {high:,}, not {quote(number)}")
    return number
