"""The way that people play: hunt until a hit, then finish that ship."""

import numpy as np

from battleship_env import Plane
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.jit import kernel, lean_kernel

from .scoring import ScoringShooter

OPEN, CALLED = int(Plane.OPEN), int(Plane.CALLED)
AFLOAT, SHIPS = int(Plane.AFLOAT), int(Plane.SHIPS)

# Each reason to fire at a cell outweighs all those before it.
_AWAY_FROM_VOLLEY, _ON_COLOUR, _HAS_ROOM, _BESIDE_HIT = 1.0, 2.0, 4.0, 64.0


@lean_kernel
def _same_ship(planes: Bytes, one: int, other: int) -> bool:
    """Whether two hits could be on one ship, as far as their names tell."""
    for plane in range(SHIPS, len(planes)):
        if planes[AFLOAT, plane - SHIPS] and planes[plane, one] != planes[plane, other]:
            return False
    return True


@lean_kernel
def _score_line(
    planes: Bytes, live: Floats, line: tuple[int, int, int], room: int, scores: Floats
) -> None:
    """Score one row or column, given as first cell, stride and length, one gap at a time."""
    first, stride, length = line
    start = 0
    for end in range(length + 1):
        cell = first + end * stride
        if end < length and (planes[OPEN, cell] or planes[CALLED, cell] or live[cell] > 0):
            continue
        if end - start >= room:
            run = 0.0
            for step in range(start, end):
                cell = first + step * stride
                scores[cell] = max(scores[cell], _HAS_ROOM)
                if live[cell] == 0:
                    run = 0.0
                    continue
                if run and not _same_ship(planes, cell - stride, cell):
                    run = 0.0
                if not run:
                    before = step - 1
                run += live[cell]
                for beside in (before, step + 1):
                    if start <= beside < end:
                        target = first + beside * stride
                        scores[target] = max(scores[target], _BESIDE_HIT * run)
        start = end + 1


@kernel
def _hunt_scores(planes: Bytes, live: Floats, lengths: Ints, cols: int, parity: bool) -> Floats:
    """Score cells beside live hits by the line that they extend, and the rest as hunting ground."""
    count, _, cells = planes.shape
    rows = cells // cols
    scores = np.zeros((count, cells), np.float32)
    for index in range(count):
        own, score = planes[index], scores[index]
        shortest = cells
        for ship, length in enumerate(lengths):
            shortest = min(shortest, length if own[AFLOAT, ship] else cells)
        room = shortest if parity else 1
        for row in range(rows):
            _score_line(own, live[index], (row * cols, 1, cols), room, score)
        for col in range(cols):
            _score_line(own, live[index], (col, cols, rows), room, score)
        for row in range(rows):
            for col in range(cols):
                cell = row * cols + col
                if score[cell] != _HAS_ROOM:
                    continue
                crowded = (
                    own[CALLED, cell - cols * (row > 0)]
                    | own[CALLED, cell + cols * (row < rows - 1)]
                ) | (own[CALLED, cell - (col > 0)] | own[CALLED, cell + (col < cols - 1)])
                score[cell] += _AWAY_FROM_VOLLEY * (not crowded)
                score[cell] += _ON_COLOUR * (room > 1 and (row + col) % 2 == 0)
    return scores


class HuntShooter(ScoringShooter):
    """Fires at random until a hit, then beside it, and along the line once there is one.

    When a line is closed at both ends and nothing has sunk, its hits lie on several ships, and the
    cells along its sides come next.
    """

    def _score(self, planes: Bytes, live: Floats) -> Floats:
        return _hunt_scores(planes, live, self._lengths, self.rules.cols, False)


class ParityShooter(ScoringShooter):
    """Plays as `HuntShooter`, but hunts on one colour and skips gaps that no ship afloat fits."""

    def _score(self, planes: Bytes, live: Floats) -> Floats:
        return _hunt_scores(planes, live, self._lengths, self.rules.cols, True)
