"""The stored form of a game: versioned JSON that says what happened, and nothing derived."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .errors import InputError, quote
from .reading import as_written, unknown, whole_number
from .rules import Rules, rules_from_data, rules_to_data

FORMAT = "battleship-game"
VERSION = 2  # adds `solo`; any other game is still written as version 1


@dataclass(frozen=True)
class Record:
    """A game so far. Whether it obeys the rules is for `Game` to find out by replaying it."""

    rules: Rules
    first: int
    layouts: list[list[str] | None]
    ready: list[bool]
    shots: list[str | int]
    notes: dict[str, Any]
    solo: bool = False

    def to_json(self) -> str:
        """Write the record with one key to a line."""
        data = {"format": FORMAT, "version": VERSION if self.solo else 1, **vars(self)}
        if not self.solo:
            del data["solo"]
        data["rules"] = rules_to_data(self.rules)
        try:
            lines = [f'  "{key}": {json.dumps(data[key], ensure_ascii=False)}' for key in data]
        except (TypeError, ValueError) as error:
            raise InputError(f"a game's notes must be JSON data: {error}") from None
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> "Record":
        """Read a record, or say whether it is cut off, foreign, newer or malformed."""
        data = read_versioned(text, FORMAT, VERSION, cls.__dataclass_fields__, "game record")
        layouts = required(data, "layouts", list)
        data.setdefault("ready", [layout is not None for layout in layouts])
        data.setdefault("notes", {})
        data.setdefault("solo", False)
        ready = required(data, "ready", list)
        if len(layouts) != 2 or len(ready) != 2 or not all(isinstance(r, bool) for r in ready):
            raise InputError("layouts and ready must each have one entry for each of two players")
        return cls(
            rules=rules_from_data(required(data, "rules", object)),
            first=whole_number("first", as_written(required(data, "first", object)), 0, 1),
            layouts=layouts,
            ready=ready,
            shots=required(data, "shots", list),
            notes=required(data, "notes", dict),
            solo=required(data, "solo", bool),
        )


def read_versioned(
    text: str, name: str, newest: int, keys: Iterable[str], kind: str
) -> dict[str, Any]:
    """Read a JSON object whose `format` is `name`. Messages call it a Battleship `kind`."""
    data = _parse(text, name, kind)
    if not isinstance(data, dict) or data.get("format") != name:
        raise InputError(f"it is not a Battleship {kind}")
    version = whole_number("version", as_written(data.get("version")), 1, 2**31)
    if version > newest:
        raise InputError(
            f"it has format version {version}, newer than this release's {newest}; "
            "upgrade to open it"
        )
    keys = ["format", "version", *keys]
    for key in data:
        if key not in keys:
            raise InputError(unknown("key", key, keys))
    return data


def required(data: Mapping[str, Any], key: str, kind: type) -> Any:
    """Return the value of a key that must be there, and be of some type."""
    if key not in data:
        raise InputError(f"{key} is missing")
    if not isinstance(data[key], kind):
        raise InputError(f"{key} must be a {kind.__name__}, not {quote(data[key])}")
    return data[key]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise InputError(f"the key {quote(key)} is given twice")
        data[key] = value
    return data


def _parse(text: str, name: str, kind: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError(f"it is nested too deeply to be a {kind}") from None
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InputError("it is empty") from None
        if name not in text and not text.lstrip().startswith("{"):
            raise InputError(f"it is not a Battleship {kind}") from None
        if error.pos >= len(text.rstrip()) or not text.rstrip().endswith("}"):
            raise InputError("it is cut off") from None
        raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except InputError:
        raise
    except ValueError:  # Python converts no more than a few thousand digits
        raise InputError("it holds a number that is too long") from None
