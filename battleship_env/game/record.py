"""The stored form of a game: versioned JSON that says what happened, and nothing derived."""

import json
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..formats.values import as_written, whole_number
from ..formats.versioned import read_stored
from ..rules import Rules, rules_from_data, rules_to_data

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
        stored = read_stored(text, _Stored, FORMAT, VERSION, "game record")
        return cls(
            rules=rules_from_data(stored.rules),
            first=whole_number("first", as_written(stored.first), 0, 1),
            layouts=list(stored.layouts),
            ready=list(stored.ready or (layout is not None for layout in stored.layouts)),
            shots=stored.shots,
            notes=stored.notes,
            solo=stored.solo,
        )


@dataclass
class _Stored:
    """The keys of the file. Rules and layouts have readers of their own."""

    rules: Any
    first: int | float | str
    layouts: tuple[Any, Any]
    shots: list[str | int]
    ready: tuple[bool, bool] | None = None
    notes: dict[str, Any] = field(default_factory=dict)
    solo: bool = False
