"""The stored form of a game: versioned JSON that says what happened, and nothing derived."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .errors import InputError, quote
from .reading import as_written, unknown, whole_number
from .rules import Rules, rules_from_data, rules_to_data

FORMAT = "battleship-game"
VERSION = 1


@dataclass(frozen=True)
class Record:
    """A game so far. Whether it obeys the rules is for `Game` to find out by replaying it."""

    rules: Rules
    first: int
    layouts: list[list[str] | None]
    ready: list[bool]
    shots: list[str | int]
    notes: dict[str, Any]

    def to_json(self) -> str:
        """Write the record with one key to a line."""
        data = {"format": FORMAT, "version": VERSION, **vars(self)}
        data["rules"] = rules_to_data(self.rules)
        try:
            lines = [f'  "{key}": {json.dumps(data[key], ensure_ascii=False)}' for key in data]
        except (TypeError, ValueError) as error:
            raise InputError(f"a game's notes must be JSON data: {error}") from None
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> "Record":
        """Read a record, or say whether it is cut off, foreign, newer or malformed."""
        data = _parse(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError("it is not a Battleship game record")
        version = whole_number("version", as_written(data.get("version")), 1, 2**31)
        if version > VERSION:
            raise InputError(
                f"it has format version {version}, newer than this release's {VERSION}; "
                "upgrade to open it"
            )
        keys = ["format", "version", *cls.__dataclass_fields__]
        for key in data:
            if key not in keys:
                raise InputError(unknown("key", key, keys))
        layouts = _field(data, "layouts", list)
        data.setdefault("ready", [layout is not None for layout in layouts])
        data.setdefault("notes", {})
        ready = _field(data, "ready", list)
        if len(layouts) != 2 or len(ready) != 2 or not all(isinstance(r, bool) for r in ready):
            raise InputError("layouts and ready must each have one entry for each of two players")
        return cls(
            rules=rules_from_data(_field(data, "rules", object)),
            first=whole_number("first", as_written(_field(data, "first", object)), 0, 1),
            layouts=layouts,
            ready=ready,
            shots=_field(data, "shots", list),
            notes=_field(data, "notes", dict),
        )


def _field(data: Mapping[str, Any], key: str, kind: type) -> Any:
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


def _parse(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError("it is nested too deeply to be a game record") from None
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InputError("it is empty") from None
        if FORMAT not in text and not text.lstrip().startswith("{"):
            raise InputError("it is not a Battleship game record") from None
        if error.pos >= len(text.rstrip()) or not text.rstrip().endswith("}"):
            raise InputError("it is cut off") from None
        raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except InputError:
        raise
    except ValueError:  # Python converts no more than a few thousand digits
        raise InputError("it holds a number that is too long") from None
