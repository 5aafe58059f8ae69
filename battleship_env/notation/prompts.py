"""The game in words for a language model, and the move in a model's reply.

A prompt is a function of the rules and an observation alone, and leaves nothing of them out.
Published figures depend on the wording, so any change to it needs a new `PROMPT_VERSION`.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ..arrays import Bytes
from ..core.observation import Plane
from ..errors import IllegalMoveError
from ..rules import Rules
from .board import grid_text
from .cells import cell_name, parse_cell
from .wording import explain_answers, explain_touching

PROMPT_VERSION = 1
ASK_SHOT = "Name the cell to fire at. The last cell that your reply names is your shot."

_SYMBOLS = np.array(list(".oX-?"))  # for the first five planes
_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
# Emphasis, a closing heading tag, LaTeX around a letter, and the escapes of a JSON string.
_MARKUP = re.compile(r"[*`]|</h[1-6]>|(?<=[A-Za-z])\}(?=[0-9])")
_COLUMN, _ROW = r"col(?:umn)?\W{1,6}(?P<col>[a-z])\b", r"row\W{1,6}(?P<row>[0-9]{1,2})\b"
_COORDINATES = [
    re.compile(rf"\b{first}\W{{1,20}}(?:and )?{second}", re.IGNORECASE)
    for first, second in ((_COLUMN, _ROW), (_ROW, _COLUMN))
]
# With a gap, `a 5` is English, and so are `A 5-cell ship` and `I 2 more`.
_CELL = re.compile(
    r"(?<![A-Za-z0-9])(?<![A-Za-z]['’])("
    r"(?:[A-Za-z][-_]?|[B-HJ-Z],? )[0-9]{1,2}(?![A-Za-z0-9])"
    r"|[AIb-hj-z],? [0-9]{1,2}(?![0-9]|[./×][0-9]|[ -]?[A-Za-z%]))"
)


def rules_prompt(rules: Rules) -> str:
    """Explain the one-player game."""
    last, fleet = cell_name(rules.cells - 1, rules), _ships(range(len(rules.fleet)), rules)
    turn = "Each shot is answered at once: a miss or a hit."
    if rules.has_volleys:
        turn = "Shots are called one by one into a volley, and answered when it is complete."
    return (
        f"You are playing Battleship on a grid of {rules.rows} rows and {rules.cols} columns. "
        f"A cell is a column's letter and a row's number, from A1 to {last}. "
        f"These ships, with their lengths, are hidden in straight lines across or down: {fleet}. "
        f"{explain_touching(rules)} {turn} {explain_answers(rules)} "
        "Sink them all in as few shots as you can, and never fire at a cell twice."
    )


def board_prompt(observation: Bytes, rules: Rules) -> str:
    """Write out the one-player planes of a `(planes, rows, cols)` observation."""
    planes, fleet = observation.reshape(len(observation), -1) != 0, range(len(rules.fleet))
    legend = ". not fired at, o miss, X hit"
    legend += (
        ", - known water" * rules.marks_water + ", ? called in this volley" * rules.has_volleys
    )
    lines = [grid_text(_SYMBOLS[observation[: Plane.CALLED + 1].argmax(axis=0)]), f"Key: {legend}"]
    for ship in fleet:
        if not (marked := planes[Plane.SHIPS + ship]).any():
            continue
        cells = _cells(np.flatnonzero(marked), rules)
        name = rules.fleet[ship].name if rules.names_sinkings else "A ship"
        if planes[Plane.AFLOAT, ship]:
            lines.append(f"{name} is hit at {cells}.")
            continue
        is_known = rules.names_sinkings and marked.sum() == rules.lengths[ship]
        sinking = _cells(np.flatnonzero(marked & planes[Plane.SINKING]), rules)
        lines.append(f"{name} sank at {sinking}. Its cells are {'among ' * (not is_known)}{cells}.")
    afloat = [ship for ship in fleet if planes[Plane.AFLOAT, ship]]
    if rules.names_sinkings or not afloat:
        lines.append(f"Ships afloat: {_ships(afloat, rules) or 'none'}.")
    elif rules.announces_sinkings:
        lines.append(f"Ships afloat: {len(afloat)} of {len(fleet)}.")
    else:
        lines.append(f"Ships afloat: not announced, out of {len(fleet)}.")
    lines.append(f"Shots left in this turn: {planes[Plane.SHOTS_LEFT].sum()}.")
    return "\n".join(lines)


def position_prompt(observation: Bytes, rules: Rules, question: str = ASK_SHOT) -> str:
    """Return a prompt that stands alone: the rules, the board and a question."""
    return "\n\n".join([rules_prompt(rules), board_prompt(observation, rules), question])


def read_move(reply: object, observation: Bytes, rules: Rules) -> tuple[int | None, str]:
    """Return the open cell that a reply names last, or else None and a short correction."""
    try:
        cell = _last_cell(reply if isinstance(reply, str) else "", rules)
    except IllegalMoveError as error:
        return None, f"{error}."
    if cell is None:
        return None, "Your reply names no cell. End it with a column's letter and a row's number."
    state = Plane(int(observation.reshape(len(observation), -1)[:, cell].argmax()))
    if state == Plane.OPEN:
        return cell, ""
    why = {Plane.CLEARED: "is known to be water", Plane.CALLED: "is already in this volley"}
    return (
        None,
        f"{cell_name(cell, rules)} {why.get(state, 'has already been fired at')}.",
    )


def _last_cell(reply: str, rules: Rules) -> int | None:
    """Find the last cell outside any reasoning, in time linear in the reply's length."""
    first, *rest = _THINK_TAG.split(unicodedata.normalize("NFKC", reply))
    outside, depth = [first], 0
    for index, (closing, text) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
        if closing and not index:  # a chat template opened the block
            outside.clear()
        depth = max(depth - 1, 0) if closing else depth + 1
        outside += [text] * (not depth)
    text = re.sub(r"\\[nt]", " ", _MARKUP.sub("", "\n".join(outside)))
    for pattern in _COORDINATES:
        text = pattern.sub(r" \g<col>\g<row> ", text)
    if found := _CELL.findall(text):
        return parse_cell(found[-1].replace("_", ""), rules)
    with suppress(IllegalMoveError):
        return parse_cell(text, rules)  # a reply that is only a cell may have a form such as `4B`
    return None


def _cells(cells: Iterable[int], rules: Rules) -> str:
    return " ".join(cell_name(cell, rules) for cell in cells)


def _ships(ships: Iterable[int], rules: Rules) -> str:
    return ", ".join(f"{rules.fleet[ship].name} ({rules.lengths[ship]})" for ship in ships)
