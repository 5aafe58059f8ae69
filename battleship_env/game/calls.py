"""Calls and answers as people write them: `B4 miss`, `c5 hit`, `C6: sunk Destroyer C5-C6`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..errors import InputError, quote
from ..formats.values import nearest, unknown
from ..notation.cells import CELL, DASHES, as_seen, cell_name, parse_cell
from ..notation.layout_text import written_cells
from ..notation.ship_names import ships_named
from ..rules import NO_COUNTS, NO_ISLANDS, Rules
from .referee import Outcome, Report

MAX_LINE_LENGTH = 4000
_LONGEST_ANSWER = 100
_WORDS = {
    **dict.fromkeys(("miss", "missed", "misses", "water", "splash"), Outcome.MISS),
    **dict.fromkeys(("hit", "hits", "struck"), Outcome.HIT),
    **dict.fromkeys(("sunk", "sank", "sink", "sinks", "sunken", "destroyed"), Outcome.SUNK),
}
# A letter is an answer only as the first word, since later it may begin a ship's name.
_LETTERS = dict.fromkeys("mo", Outcome.MISS) | dict.fromkeys("hx", Outcome.HIT)
_LETTERS["s"] = Outcome.SUNK
_FILLERS = (
    "a",
    "all",
    "and",
    "at",
    "from",
    "i",
    "is",
    "it",
    "my",
    "on",
    "the",
    "was",
    "you",
    "your",
)
_WORD = re.compile(r"[^\W_]+")
# `4B` must end a word, or `Destroyer 2 C5` would hold a cell too many. `b4miss` needs no gap.
_CELL = rf"(?<![^\W_]){CELL}(?:(?<=\d)|(?![^\W_]))"
_FIRST_CELL = re.compile(rf"(?i)\W*(?:(?:fire|shoot)\b\W*(?:at\b\W*)?)?({_CELL})")
_CELL_START = re.compile(rf"(?=({_CELL}))")
_NUMBERING = re.compile(r"(?i)(?:^|(?<=[,;\n]))\s*#?\d{1,3}[.):]?(?=\s+[a-z]\d)")  # 1. B4 miss
_THE_REST = re.compile(
    r"(?i)(?:^|[,;\s])(?:and )?((?:all |the )*(?:all|rest|others?) miss(?:ed|es)?)\W*$"
)
_NEXT_ANSWER = re.compile(rf"(?i)[,;\n]\s*(?=(?:{'|'.join([*_WORDS, *_LETTERS])})\b)")
_SINKS = re.compile(r"(?i)\b(?:s|s[uai]nk\w*|destroyed)\b")
# Two ends that have an answer of their own, as in `A1-A3 miss`, are two calls.
_SHIP_ENDS = re.compile(
    rf"(?i)(?<![^\W_])[a-z]\d{{1,2}}(?:\s*[{DASHES}]\s*[a-z]?|\s+to\s+[a-z])\d{{1,2}}\b"
    rf"(?![ :]*(?:{'|'.join([*_WORDS, *_LETTERS])})\b)"
)
_COUNT = re.compile(
    r"(?i)(?:^|\d[,:;]?|[a-z]{2}[,:;])\s*\b(?:\d|one|two|three|four|five) hits?(?:,|\W*$)"
)


@dataclass(frozen=True)
class Call:
    """A cell and what was said of it.

    Attributes:
        cell: The cell's index.
        outcome: The answer, or None if there is none yet.
        ships: The ships that a name in the answer could mean, by their places in the fleet.
        cells: Where a sunk ship is said to lie, bow first.
    """

    cell: int
    outcome: Outcome | None = None
    ships: tuple[int, ...] = ()
    cells: tuple[int, ...] = ()


def call_text(report: Report, rules: Rules) -> str:
    """Write an answered shot as `parse_calls` reads it."""
    ends = dict.fromkeys(cell_name(cell, rules) for cell in (*report.cells[:1], *report.cells[-1:]))
    words = cell_name(report.cell, rules), report.outcome, report.ship, "-".join(ends)
    return " ".join(filter(None, words))


def parse_calls(line: str, rules: Rules, expected: Sequence[int] = ()) -> list[Call]:
    """Return the calls on a line, such as `b4 miss, C5: Hit. Carrier.` or `A1 A3 A5 miss`.

    An answer that names no cell, such as `sunk destroyer`, goes to the next of `expected`. A last
    `all miss` or `the rest miss` goes to those that are left.
    """
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(f"a line of calls is over the limit of {MAX_LINE_LENGTH:,} characters")
    text = _NUMBERING.sub("", as_seen(line)).strip()
    if _COUNT.search(text):
        raise InputError(f"{quote(text)} counts hits, and {NO_COUNTS}")
    names = " ".join(ship.name for ship in rules.fleet).casefold()  # one may be `R2-D2`
    shown = [ends for ends in _SHIP_ENDS.findall(text) if ends.casefold() not in names]
    if not (shown and _SINKS.search(text)):
        return _with_listed_cells(_with_the_rest(text, rules, expected), rules)
    text = _SHIP_ENDS.sub(lambda ends: " " if ends[0] in shown else ends[0], text)
    calls = _with_the_rest(text.strip(), rules, expected)
    for ends in shown:
        cells = written_cells(ends, rules)
        fits = [i for i, c in enumerate(calls) if c.outcome is Outcome.SUNK and c.cell in cells]
        if not fits:
            raise InputError(f"{ends} does not include the cell that sank the ship")
        calls[fits[0]] = replace(calls[fits[0]], cells=cells)
    return calls


def _with_listed_cells(calls: list[Call], rules: Rules) -> list[Call]:
    """Read the last cells of `C6 sunk Destroyer C5 C6` as the ship's, since they repeat its own."""
    answered = [call for call in calls if call.outcome is not None]
    listed = [call.cell for call in calls[len(answered) :]]
    if not (answered and answered[-1].outcome is Outcome.SUNK and answered[-1].cell in listed):
        return calls
    cells = written_cells(" ".join(cell_name(cell, rules) for cell in listed), rules)
    return [*answered[:-1], replace(answered[-1], cells=cells)]


def _with_the_rest(text: str, rules: Rules, expected: Sequence[int]) -> list[Call]:
    if (rest := _THE_REST.search(text)) is None:
        return _calls(text, rules, expected)
    calls = _calls(text[: rest.start()], rules, expected) if rest.start() else []
    if calls and calls[-1].outcome is None:  # A1 A3 all miss
        return _calls(text, rules, expected)
    named = {call.cell for call in calls}
    if not named < set(expected):
        raise InputError(f"{quote(rest[1])} does not say which cells; name them, as A1 C3 miss")
    return [*calls, *(Call(cell, Outcome.MISS) for cell in expected if cell not in named)]


def _calls(text: str, rules: Rules, expected: Sequence[int]) -> list[Call]:
    if _FIRST_CELL.match(text):
        return _cells_first(text, rules)
    waiting = list(expected)
    return [_answer_first(part, rules, waiting) for part in _NEXT_ANSWER.split(text)]


def _cells_first(text: str, rules: Rules) -> list[Call]:
    calls, unanswered = list[Call](), list[int]()
    while found := _FIRST_CELL.match(text):
        unanswered.append(parse_cell(found[1], rules))
        answer, text = _leading_answer(text[found.end() :], rules)
        if answer.outcome is not None:
            calls += [replace(answer, cell=cell) for cell in unanswered]
            unanswered.clear()
    return [*calls, *map(Call, unanswered)]


def _leading_answer(text: str, rules: Rules) -> tuple[Call, str]:
    """Split off the longest answer that ends at a cell, since a ship's name may look like one."""
    starts = _CELL_START.finditer(text, endpos=_LONGEST_ANSWER)
    first, *others = *(found.start() for found in starts), len(text)
    for end in reversed(others):
        with suppress(InputError):
            return _answer(text[:end], rules), text[end:]
    return _answer(text[:first], rules), text[first:]


def _answer_first(text: str, rules: Rules, waiting: list[int]) -> Call:
    """Read `miss at B4`, `sunk C6 Destroyer`, or an answer alone."""
    for found in _CELL_START.finditer(text):
        try:
            answer = _answer(f"{text[: found.start()]} {text[found.end(1) :]}", rules)
        except InputError:
            continue
        return replace(answer, cell=parse_cell(found[1], rules))
    answer = _answer(text, rules)
    if answer.outcome is None or not waiting:
        raise InputError(f"{quote(text)} names no cell; write a cell and its answer, as B4 miss")
    return replace(answer, cell=waiting.pop(0))


def _answer(text: str, rules: Rules) -> Call:
    """Read an outcome and a ship's name, in either order, into a call that has no cell yet."""
    if len(text) > _LONGEST_ANSWER:
        raise InputError(f"{quote(text.strip())} is too long to be an answer")
    words, outcomes = list(_WORD.finditer(text)), set[Outcome]()
    start, end = 0, len(text)
    for side in (0, -1):
        while words and not (outcomes and ships_named(text[start:end], rules, prefixes=False)):
            word = words[side][0].casefold()
            if outcome := _WORDS.get(word) or (_LETTERS.get(word) if start == side == 0 else None):
                outcomes.add(outcome)
            elif word not in _FILLERS:
                break
            taken = words.pop(side)
            start, end = (taken.end(), end) if side == 0 else (start, taken.start())
    name = text[start:end].strip()
    ships = tuple(ships_named(name, rules, prefixes=bool(words)))
    if words and not outcomes:
        near = nearest(words[0][0], _WORDS)
        advice = f"did you mean {_WORDS[near]}?" if near else "write miss, hit or sunk"
        advice = NO_ISLANDS if re.search(r"(?i)land\b|\brock", name) else advice
        raise InputError(f"{quote(name)} is not an answer; {advice}")
    if Outcome.MISS in outcomes and (len(outcomes) > 1 or words):
        raise InputError(
            f"{quote(text.strip())} says more than a miss can; put commas between answers"
        )
    if words and not ships:
        raise InputError(unknown("ship", name, [ship.name for ship in rules.fleet]))
    return Call(-1, max(outcomes, key=list(Outcome).index, default=None), ships)
