"""Reading names, keys, numbers and flags as people write them, in a file or in Python."""

import difflib
import math
import operator
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from ..errors import InputError, quote

COMMA_NUMBER = re.compile(r"[-+]?[0-9]+(?:,[0-9]+)+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_NUMBER_LENGTH = 40


def simplify(name: str) -> str:
    """Drop case and separators, so that `Ten Ship` and `ten_ship` equal `ten-ship`."""
    return re.sub(r"[\s_‐-―-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def nearest(name: object, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """Return the choice that `name` is most like, if their likeness, from 0 to 1, is enough."""
    by_key = {simplify(choice): choice for choice in choices}
    near = difflib.get_close_matches(simplify(str(name)[:100]), by_key, n=1, cutoff=likeness)
    return by_key[near[0]] if near else None


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Word the message for a name that is not among `choices`, with the nearest one."""
    choices = list(dict.fromkeys(choices))
    message = f"unknown {kind} {quote(name)}"
    if near := nearest(name, choices):
        return f"{message}; did you mean {near!r}?"
    return f"{message}; choose from {', '.join(choices)}"


def find_name(name: object, choices: Iterable[str]) -> str | None:
    """Return the choice that `name` spells, whatever its case and separators, if there is one."""
    key = simplify(name) if isinstance(name, str) else None
    return next((choice for choice in choices if simplify(choice) == key), None)


def match_name(kind: str, name: object, choices: Iterable[str]) -> str:
    """Return the choice that `name` spells, or refuse it and suggest the nearest one."""
    choices = list(choices)
    if (choice := find_name(name, choices)) is None:
        raise InputError(unknown(kind, name, choices))
    return choice


def as_number(value: Any) -> Any:
    """Return the number that is meant by `1_000` or `3e-4`, and any other value as it is."""
    if isinstance(value, str) and len(value) <= _MAX_NUMBER_LENGTH:
        for kind in (int, float):
            try:
                number = kind(value.replace("−", "-"))
            except ValueError:
                continue
            return number if math.isfinite(number) else value
    return value


def as_written(value: Any) -> Any:
    """Return the int that is meant by `8.0`, `"8"` or `"4e3"`, and any other value as it is."""
    number = as_number(value)
    return int(number) if isinstance(number, float) and number.is_integer() else number


def as_flag(value: Any) -> Any:
    """Return the bool that is meant by `yes`, `Off` or `"1"`, and any other value as it is."""
    if not isinstance(value, str):
        return value
    return FLAG_WORDS.get(value.strip().lower(), as_written(value))


def refuse_comma(value: object) -> None:
    """Refuse a number written with a comma, since `1,000` is one or a thousand by country."""
    if isinstance(value, str) and COMMA_NUMBER.fullmatch(value):
        raise InputError(
            f"there is a comma in {quote(value)}; "
            "write decimals with a point, as 0.5, and thousands as 1_000"
        )


def whole_number(what: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int, refusing other types and anything outside `low` to `high`."""
    try:
        number = operator.index(None if isinstance(value, bool) else value)  # type: ignore[arg-type]
    except TypeError:
        raise InputError(f"{what} must be a whole number, not {quote(value)}") from None
    if not low <= number <= high:
        raise InputError(f"{what} must be from {low:,} to {high:,}, not {quote(number)}")
    return number
