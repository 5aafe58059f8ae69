"""The stored form of a game that is played somewhere else: its rules and its answers."""

import json
from pathlib import Path

from battleship_env.calls import call_text
from battleship_env.errors import InputError
from battleship_env.files import read_text, write_atomically
from battleship_env.record import read_versioned, required
from battleship_env.rules import rules_from_data, rules_to_data
from battleship_env.tracking import Tracker

FORMAT, VERSION = "battleship-calls", 1


def write_calls(tracker: Tracker, path: Path) -> None:
    """Replace a file with the answers so far."""
    data = {
        "format": FORMAT,
        "version": VERSION,
        "rules": rules_to_data(tracker.rules),
        "volley": tracker.volley,
        "calls": [call_text(report, tracker.rules) for report in tracker.reports],
    }
    write_atomically(path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")


def read_calls(path: Path) -> Tracker:
    """Read what `write_calls` wrote, checking every answer again."""
    text, keys = read_text(path), ("rules", "volley", "calls")
    try:
        data = read_versioned(text, FORMAT, VERSION, keys, "list of answers")
        tracker = Tracker(rules_from_data(required(data, "rules", object)), data.get("volley"))
        tracker.read(required(data, "calls", list))
    except InputError as error:
        raise InputError(f"cannot open {path}: {error}") from None
    return tracker
