"""What the heuristics share: reading observations, and firing at the best score.

A *live* hit is one on a ship afloat. `live` is `(batch, cells)`, roughly the probability of that.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import NOBODY, Bytes, Floats, Ints
from battleship_env.internal import (
    AFLOAT,
    OPEN,
    SHIPS,
    kernel,
    placements,
    shooter_planes,
    sunk_cells,
)

_TIE = 1e-6
_WRONG_GUESS = np.float32(0.05)  # so that a ship may still lie on a hit that is guessed to be sunk


@kernel
def _pick_best(scores: Floats, planes: Bytes, draws: Floats) -> Ints:
    """Return each row's best open cell by float32 scores. Its draw in [0, 1) breaks ties."""
    count, cells = scores.shape
    picks = np.zeros(count, np.int64)
    tied = np.zeros(cells + 1, np.int64)
    bits = scores.view(np.int32)  # ordered as the scores are, and their maximum vectorises
    for row in range(count):
        most = np.int32(0)
        for cell in range(cells):
            most = max(most, np.int32(bits[row, cell] * planes[row, OPEN, cell]))
        enough, ties = np.int32(most).view(np.float32) * (1 - _TIE), np.uint64(0)
        for cell in range(cells):  # with no branch, which a hunt's many ties would mispredict
            tied[ties] = cell
            ties += np.uint64((scores[row, cell] >= enough) & (planes[row, OPEN, cell] != 0))
        picks[row] = tied[int(draws[row] * ties)] if ties else 0
    return picks


def guess_sunk_ships(batch: Bytes, rules: Rules) -> tuple[Bytes, Bytes, Floats]:
    """Return flat planes as if each announced sinking had been named, and their `sunk_cells`.

    An unnamed sinking is taken for the longest ship left that its hits could hold. So the ships
    taken to be afloat are no longer than the real ones, and a search for them finds those.
    """
    planes = batch.reshape(*batch.shape[:2], rules.cells)
    if rules.names_sinkings or not rules.announces_sinkings:
        return planes, *sunk_cells(planes, rules)
    lengths, games = placements(rules).lengths, np.arange(len(planes))
    slots = np.full((len(planes), len(lengths)), NOBODY)
    for slot, hits in enumerate(planes[:, SHIPS:].sum(axis=2).T):
        fit = np.where(lengths <= hits[:, None], lengths, -lengths)
        slots[games, np.where(slots == NOBODY, fit, -np.inf).argmax(axis=1)] = slot
    named = planes.copy()
    named[:, AFLOAT, : len(lengths)] = planes[games[:, None], AFLOAT, slots]
    named[:, SHIPS:] = planes[games[:, None], SHIPS + slots]
    return named, *sunk_cells(named, replace(rules, sinkings="named"))


class ScoringShooter(ABC):
    """Fires at the open cell with the highest score, and breaks ties at random."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(seed)

    @abstractmethod
    def _score(self, planes: Bytes, live: Floats) -> Floats:
        """Return `(batch, cells)` float32 scores, none negative, from flat planes and live hits."""

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        planes, scores = self._planes_and_scores(observations)
        return _pick_best(scores, planes, (rng or self._rng).random(len(planes)))

    def scores(self, observations: Bytes) -> Floats:
        """Return the score of each cell, 0 where it is closed: `(batch, rows, cols)`."""
        planes, scores = self._planes_and_scores(observations)
        return np.reshape(scores * planes[:, OPEN], (-1, self.rules.rows, self.rules.cols))

    def _planes_and_scores(self, observations: Bytes) -> tuple[Bytes, Floats]:
        rules, told = self.rules, shooter_planes(observations, self.rules)
        planes, _, live = guess_sunk_ships(told, rules)
        if rules.announces_sinkings and not rules.names_sinkings:
            live = np.maximum(
                live, _WRONG_GUESS * sunk_cells(told.reshape(planes.shape), rules).live
            )
        return planes, self._score(planes, live)
