"""The views of a game that an agent can ask to be shown."""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import NOBODY, Bools, Bytes, Ints, Records
from ..errors import InputError
from ..formats.values import match_name
from ..rules import SINKINGS, Rules, describe_rules
from .engine import MISSED, SANK, SHOWN, STRUCK, UNNAMED
from .jit import lean_kernel, specialised
from .observation import OPEN, SHIPS, SHOTS_LEFT, observation_shape

OUTCOMES = len((MISSED, STRUCK, SANK))


class View(StrEnum):
    """The values of `observation_view`, for an environment or an agent."""

    BOARD = "board"
    """All that the shooter knows of the enemy's grid: the planes of `Plane`."""
    DUEL = "duel"
    """Those planes, then the player's own ships and the shots at them: see `DuelPlane`."""
    LAST_SHOT = "last-shot"
    """Only the newest answer: its cell, then miss, hit or sunk, then any ship named, each one-hot.
    Under salvo there is such a slot for each shot of a full volley, and then the shots left.
    A sinking that is `shown` sets all its ship's cells."""
    HIT_ONLY = "hit-only"
    """Only the last cell called, one-hot, and then whether it hit. No sinking is announced."""

    @cached_property
    def has_planes(self) -> bool:
        """Whether the view shows the whole board, and so holds the mask."""
        return self in (View.BOARD, View.DUEL)


def as_view(name: object) -> View:
    """Return the view that `name` spells."""
    return View(match_name("observation view", name, [view.value for view in View]))


def check_view(view: View, rules: Rules) -> View:
    """Return `view`, or say why it cannot be shown under `rules`."""
    if view is View.HIT_ONLY and (rules.has_volleys or rules.marks_water):
        reason = (
            "a volley has several answers, and the view holds one"
            if rules.has_volleys
            else "the water that is cleared around a ship would announce its sinking"
        )
        raise InputError(
            f"the hit-only view cannot be used under {describe_rules(rules)} rules: {reason}. "
            "Choose other rules, or an agent or environment with the last-shot view"
        )
    return view


def view_shape(view: View, rules: Rules) -> tuple[int, ...]:
    """Return the shape of one observation."""
    if view is View.HIT_ONLY:
        return (rules.cells + 1,)
    if view is View.LAST_SHOT:
        answer = rules.cells + OUTCOMES + len(rules.fleet)
        return (rules.max_volley * (answer + 1) if rules.has_volleys else answer,)
    return observation_shape(rules, duel=view is View.DUEL)


def _flat_writer(view: View, rules: Rules) -> tuple[Callable[..., None], tuple[int, ...]]:
    """Return the kernel that writes a view without planes, and the rules that it takes last."""
    if check_view(view, rules) is View.HIT_ONLY:
        return _write_hit_only, ()
    volley = rules.max_volley if rules.has_volleys else 0
    return _write_last_shot, (
        len(rules.fleet),
        rules.named_hits,
        SINKINGS.index(rules.sinkings),
        volley,
    )


class InfoState(NamedTuple):
    """A player's information state in a batch of games. Its arrays are live: never write to them.

    Attributes:
        rules: The rules of the games.
        planes: `(games, planes, cells)`, the engine's planes.
        boards: The engine's record of each board that this side fires at.
        allowed: `(games, cells)`, masks to show in place of the open cells.
    """

    rules: Rules
    planes: Bytes
    boards: Records
    allowed: Bools | None = None

    def show(self, view: View, which: Ints | slice) -> Bytes:
        """Return the observations of the games `which`. For a slice they may be a live view."""
        shape = view_shape(view, self.rules)
        if view.has_planes:
            return self.planes[which, : shape[0]].reshape(-1, *shape)
        rows = np.arange(len(self.boards))[which]
        shown = np.empty((len(rows), *shape), np.int8)
        write, terms = _flat_writer(view, self.rules)
        write(self.planes, self.boards, rows, shown, *terms)
        return shown

    def viewer(self, view: View) -> Callable[[], Bytes]:
        """Return a quicker way to `show` all games at every step. It cannot be pickled."""
        shown = self.show(view, slice(None))
        if view.has_planes:
            return lambda: shown
        write, terms = _flat_writer(view, self.rules)
        shape, arrays = shown.shape, (self.planes, self.boards, np.arange(len(shown)))
        write = specialised(write, *arrays, shown, *terms)

        def show() -> Bytes:
            fresh = np.empty(shape, np.int8)
            write(*arrays, fresh, *terms)
            return fresh

        return show

    def without_masks(self) -> "InfoState":
        """Return the same state with masks that allow every cell, and so say nothing."""
        return self._replace(allowed=np.broadcast_to(True, (len(self.boards), self.rules.cells)))

    def masks(self, which: Ints) -> Bools:
        """Return True for each open cell of the games `which`."""
        if self.allowed is not None:
            return self.allowed[which]
        masks: Bools = self.planes[which, OPEN].view(np.bool_)
        return masks


# These kernels fill `shown`, `(len(rows), size)`, for the games `rows`. They read the shooter's
# planes and its own calls, and never the hidden fleet.


@lean_kernel
def _erase(shown: Bytes) -> None:
    for row in range(len(shown)):
        for index in range(shown.shape[1]):
            shown[row, index] = 0


@lean_kernel
def _write_hit_only(planes: Bytes, boards: Records, rows: Ints, shown: Bytes) -> None:
    """Write the last cell called, and whether that call was answered with a hit."""
    _erase(shown)
    cells = planes.shape[2]
    for row, game in enumerate(rows):
        board = boards[game]
        if board.last_call != NOBODY:
            shown[row, board.last_call] = 1
            shown[row, cells] = (board.answered > 0) & (board.outcomes[0] != MISSED)


@lean_kernel
def _write_last_shot(
    planes: Bytes,
    boards: Records,
    rows: Ints,
    shown: Bytes,
    ships: int,
    named_hits: bool,
    sinkings: int,
    volley: int,
) -> None:
    """Write each answer that the last call brought or, if it brought none, the bare cell.

    `volley` is the size of a full volley, or 0 where each shot is answered at once.
    """
    _erase(shown)
    cells = planes.shape[2]
    width = cells + OUTCOMES + ships
    for row, game in enumerate(rows):
        board, known = boards[game], planes[game]
        if board.answered == 0 and board.last_call != NOBODY:
            shown[row, board.last_call] = 1
        for shot in range(min(board.answered, max(volley, 1))):
            cell, outcome = board.volley[shot], board.outcomes[shot]
            answer = shown[row, shot * width :]
            answer[cell] = answer[cells + outcome] = 1
            names_ship = named_hits or (outcome == SANK and sinkings != UNNAMED)
            for ship in range(ships if names_ship else 0):
                answer[cells + OUTCOMES + ship] = is_named = known[SHIPS + ship, cell]
                if is_named and outcome == SANK and sinkings == SHOWN:
                    for other in range(cells):
                        answer[other] = known[SHIPS + ship, other]
        for shot in range(volley):
            shown[row, volley * width + shot] = known[SHOTS_LEFT, shot]
