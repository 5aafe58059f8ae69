"""Hunt and target, the way that people play: search until a hit, then finish that ship."""

import numpy as np

from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import AFLOAT, CALLED, OPEN, SHIPS, kernel, lean_kernel, placements

from .scoring import ScoringShooter

# Each reason to fire at a cell outweighs all those before it.
_AWAY_FROM_VOLLEY, _ON_PARITY, _HAS_ROOM, _BESIDE_HIT = map(np.float32, (1, 2, 4, 64))


@lean_kernel
def _mark_room(free: Bytes, bows: Bytes, room: int, stride: int, has_room: Bytes) -> None:
    """Mark each cell that lies in a line of `room` free cells, starting on one of `bows`."""
    for cell in range(len(bows)):
        has_room[cell] = 0
    for part in range(room):
        shifted = free[part * stride :]
        for bow in range(len(bows)):
            bows[bow] &= shifted[bow]
    for part in range(room):
        shifted = has_room[part * stride :]
        for bow in range(len(bows)):
            shifted[bow] |= bows[bow]


@lean_kernel
def _joined(planes: Bytes, live: Floats, cell: int, other: int) -> bool:
    """Whether `other` is a live hit that could be on the ship of `cell`, as far as names tell."""
    if live[other] == 0:
        return False
    for plane in range(SHIPS, len(planes)):
        if planes[AFLOAT, plane - SHIPS] and planes[plane, cell] != planes[plane, other]:
            return False
    return True


@lean_kernel
def _score_run(
    planes: Bytes, live: Floats, first: int, stride: int, place: int, side: int, scores: Floats
) -> None:
    """If a run of live hits starts on `first`, at `place` in its line, score both its ends."""
    if place and _joined(planes, live, first, first - stride):
        return
    last, ahead, run = first, side - 1 - place, np.float64(live[first])
    while ahead and _joined(planes, live, last, last + stride):
        last, ahead, run = last + stride, ahead - 1, run + live[last + stride]
    if place:
        scores[first - stride] = max(scores[first - stride], _BESIDE_HIT * run)
    if ahead:
        scores[last + stride] = max(scores[last + stride], _BESIDE_HIT * run)


@lean_kernel
def _score_game(
    planes: Bytes, live: Floats, room: int, cols: int, work: Bytes, scores: Floats
) -> None:
    """Fill one game's zeroed `scores`. The loops over all cells vectorise; the others are rare.

    The first rows of `work` hold each cell's column and parity. A cell is *free* if a ship afloat
    may lie on it, and *crowded* if the volley already calls a neighbour.
    """
    cells = len(live)
    column, even, free, crowded = work[0], work[1], work[2], work[3]
    bows, across, down = work[4, :cells], work[5], work[6]
    any_live = any_called = np.int8(0)
    for cell in range(cells):
        is_live, called = np.int8(live[cell] > 0), planes[CALLED, cell]
        free[cell] = planes[OPEN, cell] | called | is_live
        any_live, any_called = np.int8(any_live | is_live), np.int8(any_called | called)
    for cell in range(cells):
        bows[cell], crowded[cell] = column[cell] <= np.int8(cols - room), 0
    _mark_room(free, bows, room, 1, across)
    for cell in range(cells):
        bows[cell] = 1
    _mark_room(free, bows, room, cols, down)
    for cell in range(cells if any_live else 0):
        if live[cell] > 0:
            if across[cell]:
                _score_run(planes, live, cell, 1, column[cell], cols, scores)
            if down[cell]:
                _score_run(planes, live, cell, cols, cell // cols, cells // cols, scores)
    for cell in range(cells if any_called else 0):
        if planes[CALLED, cell]:
            crowded[cell - cols * (cell >= cols)] = crowded[cell + cols] = 1
            crowded[cell - (column[cell] > 0)] = crowded[cell + (column[cell] < cols - 1)] = 1
    bonus = _ON_PARITY * np.float32(room > 1)
    for cell in range(cells):
        hunting = _HAS_ROOM + _AWAY_FROM_VOLLEY * np.float32(crowded[cell] == 0)
        hunting = (hunting + bonus * even[cell]) * np.float32(across[cell] | down[cell])
        scores[cell] = scores[cell] if scores[cell] > _HAS_ROOM else hunting


@kernel
def _hunt_scores(planes: Bytes, live: Floats, lengths: Ints, cols: int, parity: bool) -> Floats:
    """Score cells beside live hits by the run that they extend, and the rest as hunting ground."""
    count, _, cells = planes.shape
    too_long, scores = max(cells // cols, cols) + 1, np.zeros((count, cells), np.float32)
    work = np.zeros((7, cells + too_long * cols), np.int8)
    for cell in range(cells):
        work[0, cell], work[1, cell] = cell % cols, (cell // cols + cell % cols) % 2 == 0
    for game in range(count):
        room = too_long if parity else 1
        for ship in range(len(lengths)):
            room = min(room, lengths[ship] if planes[game, AFLOAT, ship] else room)
        _score_game(planes[game], live[game], room, cols, work, scores[game])
    return scores


class HuntShooter(ScoringShooter):
    """Fires at random until a hit, then beside it, and along the line once there is one.

    When a line is closed at both ends and nothing has sunk, its hits lie on several ships, and the
    cells along its sides come next.
    """

    _parity = False

    def _score(self, planes: Bytes, live: Floats) -> Floats:
        lengths = placements(self.rules).lengths
        return _hunt_scores(planes, live, lengths, self.rules.cols, self._parity)


class ParityShooter(HuntShooter):
    """Plays as `HuntShooter`, but hunts on one colour and skips gaps that no ship afloat fits."""

    _parity = True
