"""The expert shooter: the posterior, a plan for the hunt, and playouts once few layouts remain."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

import numba
import numpy as np

from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.observation import Plane, observation_shape, shooter_planes
from battleship_env.rules import Rules, Ship

from .belief import counted_chances
from .evidence import Evidence, cell_chances, read_evidence
from .intuition import CHANCE, LONG_PLAN, judge_shots
from .playout import list_layouts, play_out
from .sampling import balanced_chances
from .symmetry import standardise, symmetries
from .volley import plan_volley

COUNTING_BUDGET = 30  # for large fleets, where rough chances play about as well as exact ones
PLAYOUT_LAYOUTS = 1_000
PLAYOUT_COMBINATIONS = 1_000_000  # of single ships' positions, which bounds the work of listing
CANDIDATES = 4
CANDIDATE_GAP = 0.15  # shots
PLANNED = 0.4
HALVING_LOSS = 0.05  # a cell that loses this many shots to the best is liked half as much
LEAST_LIKING = 1e-9
OPENINGS_KEPT = 8_192


class ExpertShooter:
    """The strongest built-in shooter. It assumes that fleets are dealt uniformly.

    Its liking for a cell depends on the observation alone. Chance only chooses among cells that
    it likes equally, such as mirror images.
    """

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(seed)
        _load_kernels()

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        scores = self.scores(observations).reshape(-1, self.rules.cells)
        lots = 1 + (rng or self._rng).random(scores.shape)
        cells: Ints = (lots * (scores == 1)).argmax(axis=1)
        return cells

    def scores(self, observations: Bytes) -> Floats:
        """Return the liking for each cell: 1 for the best, less for others, and 0 if closed.

        Raises:
            ValueError: If the shape is wrong, or no layout can explain an observation.
        """
        batch = shooter_planes(observations, self.rules)
        threads = min(numba.config.NUMBA_NUM_THREADS, len(batch))
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                rows = list(pool.map(self._score, batch))
        else:
            rows = [self._score(planes) for planes in batch]
        return np.reshape(rows, (len(batch), self.rules.rows, self.rules.cols))

    def _score(self, planes: Bytes) -> Floats:
        rules = self.rules
        scores = np.zeros(rules.cells)
        if not (planes[Plane.OPEN].any() and planes[Plane.AFLOAT].any()):
            return scores + planes[Plane.OPEN].ravel()
        turns = symmetries(rules.rows, rules.cols)
        standard, giving = standardise(planes.reshape(len(planes), -1), turns)
        # Until a ship sinks, positions are both the dearest to judge and the likeliest to recur.
        if planes[Plane.SINKING].any():
            likings = _likings(standard.reshape(planes.shape), rules)
        else:
            likings = _opening_likings(np.packbits(standard).tobytes(), rules)
        for turn in turns[giving]:
            scores[turn] = np.maximum(scores[turn], likings.ravel())
        return scores


@lru_cache(maxsize=OPENINGS_KEPT)
def _opening_likings(packed: bytes, rules: Rules) -> Floats:
    shape = observation_shape(rules)
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=shape[0] * rules.cells)
    return _likings(bits.view(np.int8).reshape(shape), rules)


def _likings(planes: Bytes, rules: Rules) -> Floats:
    """Judge one observation of a game in progress."""
    evidence = read_evidence(planes, rules)
    chances, layouts = counted_chances(evidence, COUNTING_BUDGET) or (balanced_chances(evidence), 0)
    if rules.salvo:
        shots = np.clip(np.count_nonzero(planes[Plane.SHOTS_LEFT]), 1, evidence.is_open.sum())
        volley = plan_volley(chances, evidence, planes[Plane.CALLED] != 0, shots)
        likings = np.maximum(volley, cell_chances(chances, evidence.lengths).clip(max=1) / 2)
    else:
        saved, maps = judge_shots(chances, evidence)
        if 1 < layouts <= PLAYOUT_LAYOUTS:
            _promote_best_playout(saved, maps, chances, layouts, evidence, rules)
        likings = np.exp2((saved - saved.max()) / HALVING_LOSS)
    return np.maximum(likings, LEAST_LIKING) * evidence.is_open


def _promote_best_playout(
    saved: Floats, maps: Floats, chances: Floats, count: int, evidence: Evidence, rules: Rules
) -> None:
    """Play the most promising cells out, and credit each in `saved` with the misses it avoids.

    The first judgement still counts, since playouts follow a cruder policy than the expert's own.
    """
    flat = saved.ravel()
    cells = np.argsort(-flat, kind="stable")[:CANDIDATES]
    cells = cells[flat[cells] > flat[cells[0]] - CANDIDATE_GAP]
    if len(cells) == 1:
        return
    if np.count_nonzero(chances, axis=(1, 2, 3)).prod(dtype=float) > PLAYOUT_COMBINATIONS:
        return
    live = maps[CHANCE] > 0
    columns = np.where(live, live.cumsum().reshape(live.shape) - 1, -1)
    layouts = list_layouts(chances, evidence, columns, count)
    planned = maps[LONG_PLAN][live] > PLANNED
    misses = np.array(
        [
            play_out(layouts, column, planned, evidence.lengths, rules.named_hits)
            for column in columns.ravel()[cells]
        ]
    )
    flat[cells] += misses.max() - misses


@cache
def _load_kernels() -> None:
    """Run every kernel once on a tiny board, so that no move has to wait for the compiler."""
    for salvo in (False, True):
        rules = Rules(2, 3, (Ship("Destroyer", 2),), salvo=salvo)
        planes = np.zeros(observation_shape(rules), np.int8)
        planes[Plane.OPEN] = planes[Plane.AFLOAT, 0, 0] = planes[Plane.SHOTS_LEFT, 0, 0] = 1
        _likings(planes, rules)
    balanced_chances(read_evidence(planes, rules))
    standardise(planes.reshape(len(planes), -1), symmetries(rules.rows, rules.cols))
