"""The stored form of a game that is played somewhere else: its rules and its answers."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from battleship_env import Outcome, Report, Rules, parse_cell
from battleship_env.calls import call_text
from battleship_env.errors import InputError
from battleship_env.files import FileGuard
from battleship_env.rules import rules_from_data, rules_to_data
from battleship_env.tracking import Tracker
from battleship_env.versioned import read_stored

from .planning import extend_volleys
from .result import Advice

FORMAT, VERSION = "battleship-calls", 2


@dataclass
class _Answers:
    """The file. It is written as version 1 unless it needs `volley_ends`."""

    rules: Any
    calls: list[str]
    volley: int | None = None
    volley_ends: tuple[int, ...] | None = None


def calls_json(advice: Advice) -> str:
    """Return the answers so far, as they are stored."""
    tracker, ends = advice.tracker, advice.volley_ends
    is_implied = ends == _implied_ends(tracker)
    data = {
        "format": FORMAT,
        "version": 1 if is_implied else 2,
        "rules": rules_to_data(tracker.rules),
        "volley": tracker.volley,
        "calls": [call_text(report, tracker.rules) for report in tracker.heard()],
        **({} if is_implied else {"volley_ends": ends}),
    }
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def read_calls(path: Path, guard: FileGuard) -> tuple[Tracker, tuple[int, ...]]:
    """Return a file's answers, all checked again, and its `volley_ends`."""
    text = guard.read(path)
    try:
        stored = read_stored(text, _Answers, FORMAT, VERSION, "list of answers")
        tracker = Tracker(rules := rules_from_data(stored.rules), stored.volley)
        tracker.read([_as_written(call, rules) for call in stored.calls])
        ends = _implied_ends(tracker) if stored.volley_ends is None else stored.volley_ends
        sizes = range(1, rules.max_volley + 1)
        if not all(b - a in sizes and b <= len(tracker.reports) for a, b in pairwise((0, *ends))):
            raise InputError("volley_ends must split the answers into volleys")
    except InputError as error:
        raise InputError(f"cannot open {path}: {error}") from None
    return tracker, ends


def _implied_ends(tracker: Tracker) -> tuple[int, ...]:
    """Return the `volley_ends` of a file that gives none."""
    full, now = tracker.rules.max_volley, tracker.volley
    return extend_volleys((), len(tracker.reports), full, now) if now < full else ()


def _as_written(call: str, rules: Rules) -> Report | str:
    """Read what `call_text` wrote, since a ship's name may look like an answer or a cell.

    A line in any other form was edited by hand, and is left to the forgiving parser.
    """
    match call.split(" ", 2):
        case [cell, "hit" | "sunk" as outcome, ship] if ship in (each.name for each in rules.fleet):
            return Report(0, parse_cell(cell, rules), Outcome(outcome), ship)
    return call
