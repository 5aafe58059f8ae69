"""What the heuristics share: telling live hits from wrecks, and firing at the best score."""

from abc import ABC, abstractmethod

import numpy as np

from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.jit import kernel
from battleship_env.validation import shooter_planes

OPEN, HIT, SINKING = int(Plane.OPEN), int(Plane.HIT), int(Plane.SINKING)
AFLOAT, SHIPS = int(Plane.AFLOAT), int(Plane.SHIPS)
_TIE = 1e-6


@kernel
def _wreck_shares(planes: Bytes, ship: int, length: int, cols: int, taken: Floats) -> None:
    """Set `taken[ship]` to the share of a sunk ship's possible positions that cover each cell."""
    cells = planes.shape[1]
    own = planes[SHIPS + ship]
    sinking = 0
    for cell in range(cells):
        sinking += cell * (own[cell] & planes[SINKING, cell])
    taken[ship] = 0
    positions = 0
    for down in range(2):
        stride = cols if down else 1
        offset, side = (sinking // cols, cells // cols) if down else (sinking % cols, cols)
        for back in range(max(0, offset + length - side), min(offset + 1, length)):
            bow = sinking - back * stride
            possible = True
            for cell in range(bow, bow + length * stride, stride):
                possible &= own[cell] == 1
                for other in range(len(taken)):
                    possible &= other == ship or taken[other, cell] < 1
            positions += possible
            for cell in range(bow, bow + length * stride, stride):
                taken[ship, cell] += possible
    for cell in range(cells):
        taken[ship, cell] /= max(positions, 1)


@kernel
def _live_hits(planes: Bytes, lengths: Ints, cols: int) -> Floats:
    """Estimate for each hit the chance that it lies on a ship afloat: `(batch, cells)`.

    Where ships touch, a sunk ship's cells can be in doubt. A second pass lets the wrecks that are
    certain settle their neighbours.
    """
    count, _, cells = planes.shape
    live = np.zeros((count, cells), np.float32)
    taken = np.empty((len(lengths), cells), np.float32)
    for row in range(count):
        hits = wrecked = marked = 0
        for cell in range(cells):
            hits += planes[row, HIT, cell]
        for ship, length in enumerate(lengths):
            if not planes[row, AFLOAT, ship]:
                wrecked += length
                for cell in range(cells):
                    marked += planes[row, SHIPS + ship, cell]
        if hits == wrecked:
            continue
        taken.fill(0)
        for _ in range(1 if marked == wrecked else 2):
            for ship, length in enumerate(lengths):
                if not planes[row, AFLOAT, ship]:
                    _wreck_shares(planes[row], ship, length, cols, taken)
        for cell in range(cells):
            live[row, cell] = planes[row, HIT, cell]
        for ship in range(len(lengths)):
            for cell in range(cells):
                live[row, cell] *= 1 - taken[ship, cell]
    return live


@kernel
def _pick_best(scores: Floats, planes: Bytes, chances: Floats) -> Ints:
    """Return each row's best open cell, letting its chance in [0, 1) choose among equals."""
    count, cells = scores.shape
    picks = np.zeros(count, np.int64)
    tied = np.zeros(cells + 1, np.int64)
    for row in range(count):
        best = 0.0
        for cell in range(cells):
            best = max(best, scores[row, cell] * planes[row, OPEN, cell])
        ties = 0
        for cell in range(cells):
            tied[ties] = cell
            ties += planes[row, OPEN, cell] & (scores[row, cell] >= best * (1 - _TIE))
        picks[row] = tied[int(chances[row] * ties)]
    return picks


class ScoringShooter(ABC):
    """Fires at the open cell with the highest score, and breaks ties at random."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._lengths = np.array(rules.lengths)
        self._rng = np.random.default_rng(seed)

    @abstractmethod
    def _score(self, planes: Bytes, live: Floats) -> Floats:
        """Return `(batch, cells)` scores, none negative, from flat planes and the live hits."""

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        planes, scores = self._planes_and_scores(observations)
        return _pick_best(scores, planes, (rng or self._rng).random(len(planes)))

    def scores(self, observations: Bytes) -> Floats:
        """Return the score of each cell, 0 where it is closed: `(batch, rows, cols)`."""
        planes, scores = self._planes_and_scores(observations)
        return np.reshape(scores * planes[:, OPEN], (-1, self.rules.rows, self.rules.cols))

    def _planes_and_scores(self, observations: Bytes) -> tuple[Bytes, Floats]:
        planes = shooter_planes(observations, self.rules)
        planes = planes.reshape(*planes.shape[:2], self.rules.cells)
        return planes, self._score(planes, _live_hits(planes, self._lengths, self.rules.cols))
