"""The kernels that write the two views that hold only the newest answers.

They read the shooter's planes and its own calls, and never the hidden fleet. Each takes:

    planes  (games, planes, cells)  the engine's planes
    boards  (games,)                the engine's BOARD records
    rows    (count,)                the games to show
    shown   (count, size)           filled with an observation for each of `rows`
"""

from ..arrays import NOBODY, Bytes, Ints, Records
from ..rules import Rules
from .engine import MISSED, SANK, STRUCK
from .jit import lean_kernel
from .observation import SHIPS, SHOTS_LEFT

OUTCOMES = len((MISSED, STRUCK, SANK))


def last_shot_size(rules: Rules) -> int:
    """Return the length of a `last-shot` observation."""
    ships = len(rules.fleet)
    answer = rules.cells + OUTCOMES + ships
    return rules.max_volley * (answer + 1) if rules.has_volleys else answer


@lean_kernel
def _erase(shown: Bytes) -> None:
    for row in range(len(shown)):
        for index in range(shown.shape[1]):
            shown[row, index] = 0


@lean_kernel
def write_hit_only(planes: Bytes, boards: Records, rows: Ints, shown: Bytes) -> None:
    """Write the last cell called, and whether that call was answered with a hit."""
    _erase(shown)
    cells = planes.shape[2]
    for row, game in enumerate(rows):
        board = boards[game]
        if board.last_call != NOBODY:
            shown[row, board.last_call] = 1
            shown[row, cells] = (board.answered > 0) & (board.outcomes[0] != MISSED)


@lean_kernel
def write_last_shot(
    planes: Bytes,
    boards: Records,
    rows: Ints,
    shown: Bytes,
    ships: int,
    named_hits: bool,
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
            if outcome == SANK or named_hits:
                for ship in range(ships):
                    answer[cells + OUTCOMES + ship] = known[SHIPS + ship, cell]
        for shot in range(volley):
            shown[row, volley * width + shot] = known[SHOTS_LEFT, shot]
