"""The answers of a game that is played somewhere else, grouped into volleys, and their file."""

import json
import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from battleship_env import InputError, Outcome, Report, Rules, cell_name
from battleship_env.internal import (
    Call,
    CallsLike,
    FileGuard,
    Tracker,
    call_text,
    located,
    parse_calls,
    read_stored,
    rules_from_data,
    rules_to_data,
)

FORMAT, VERSION = "battleship-calls", 2  # version 2 adds `volley_ends`


@dataclass
class _Stored:
    rules: Any
    calls: list[str]
    volley: int | None = None
    volley_ends: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Answers:
    """One shooter's answers so far.

    Attributes:
        tracker: The answers in order, and the size of a volley now.
        volley_ends: The number of answers after each volley before the last change of that size.
    """

    tracker: Tracker
    volley_ends: tuple[int, ...] = ()

    def extended(self, calls: CallsLike, volley: int | None = None) -> "Answers":
        """Return these answers and then `calls`, by the end of which a volley has that size."""
        before, ends = self.tracker.volley, self.volley_ends
        tracker = Tracker(self.tracker.rules, before if volley is None else volley)
        tracker.read(self.tracker.heard())
        tracker.read(calls)
        if tracker.volley != before:
            ends = split_volleys(ends, len(tracker.reports), before, min(before, tracker.volley))
        return Answers(tracker, ends)

    def first(self, count: int) -> "Answers":
        """Return the first `count` answers."""
        tracker = Tracker(self.tracker.rules, self.tracker.volley)
        tracker.read(self.tracker.heard()[:count])
        return Answers(tracker, tuple(end for end in self.volley_ends if end <= count))

    def corrected(self, call: Call) -> "Answers":
        """Return the answers with another for one cell. All that follow must still be true."""
        rules, heard = self.tracker.rules, self.tracker.heard()
        if call.cell not in (cells := [report.cell for report in heard]):
            raise InputError(f"{cell_name(call.cell, rules)} has no answer to correct")
        tracker = self.first(at := cells.index(call.cell)).tracker
        tracker.add(call)
        with located("a later answer would then be wrong"):
            tracker.read([*[""] * (at + 1), *heard[at + 1 :]])  # blanks keep the calls' numbers
        return Answers(tracker, self.volley_ends)

    def volleys(self) -> list[list[Report]]:
        """Return the answers volley by volley. The last may be short of its answers."""
        reports, size = self.tracker.reports, self.tracker.volley
        ends = split_volleys(self.volley_ends, len(reports), size, size)
        return [reports[start:end] for start, end in pairwise((0, *ends))]

    def to_json(self) -> str:
        """Write the file, as version 1 if the answers themselves imply `volley_ends`."""
        rules, is_implied = self.tracker.rules, self.volley_ends == _implied_ends(self.tracker)
        data = {
            "format": FORMAT,
            "version": 1 if is_implied else VERSION,
            "rules": rules_to_data(rules),
            "volley": self.tracker.volley,
            "calls": [call_text(report, rules) for report in self.tracker.heard()],
            **({} if is_implied else {"volley_ends": self.volley_ends}),
        }
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def read(cls, path: Path, guard: FileGuard) -> "Answers":
        """Read the file, and check every answer again."""
        text = guard.read(path)
        with located(f"cannot open {path}"):
            stored = read_stored(text, _Stored, FORMAT, VERSION, "list of answers")
            tracker = Tracker(rules := rules_from_data(stored.rules), stored.volley)
            tracker.read([_as_written(call, rules) for call in stored.calls])
            ends = _implied_ends(tracker) if stored.volley_ends is None else stored.volley_ends
            for start, end in pairwise((0, *ends)):
                if not start < end <= min(start + rules.max_volley, len(tracker.reports)):
                    raise InputError("volley_ends must split the answers into volleys")
        return cls(tracker, ends)


def split_volleys(ends: tuple[int, ...], count: int, most: int, least: int) -> tuple[int, ...]:
    """Extend `ends` to `count` answers, with volleys that shrink from `most` to `least` shots.

    Answers do not say when a ship was lost, so each is taken to be lost as late as it can be.
    Where the count does not come out, the last volley is short.
    """
    while left := count - (done := max(ends, default=0)):
        size = min(most, left - (math.ceil(left / most) - 1) * least)
        ends += (done + (size if size >= least else min(most, left)),)
    return ends


def _implied_ends(tracker: Tracker) -> tuple[int, ...]:
    full, now = tracker.rules.max_volley, tracker.volley
    return split_volleys((), len(tracker.reports), full, now) if now < full else ()


def _as_written(call: str, rules: Rules) -> Report | str:
    """Read a ship's name exactly as `call_text` wrote it: it may look like an answer or a cell.

    Any other line names no ship or was edited by hand, and is left to the forgiving parser.
    """
    cell, _, answer = call.partition(" ")
    outcome, _, rest = answer.partition(" ")
    is_shown = rules.shows_sinkings and outcome == "sunk"
    ship, _, span = rest.rpartition(" ") if is_shown else (rest, "", "")
    if outcome in ("hit", "sunk") and ship in (each.name for each in rules.fleet):
        bare = parse_calls(f"{cell} {outcome} {span}", rules)[0]
        return Report(0, bare.cell, Outcome(outcome), ship, bare.cells)
    return call
