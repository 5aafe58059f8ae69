"""The expert shooter: the posterior, a plan for the hunt, and playouts once few layouts remain."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numba
import numpy as np

from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.observation import Plane, observation_shape
from battleship_env.rules import Rules, Ship
from battleship_env.validation import shooter_planes

from .belief import position_chances
from .evidence import cell_chances, read_evidence
from .playout import play_out_best
from .shot_values import LONG_PLAN, estimate_savings
from .symmetry import standardise, symmetries, turn_back
from .volley import plan_volleys

COUNTING_BUDGET = 30  # for large fleets, whose rough chances serve until little is left to count
PLANNED = 0.4  # playouts hunt on the cells that are planned at least this surely
HALVING_LOSS = 0.05  # a cell that loses this many shots to the best is liked half as much
LEAST_LIKING = 1e-9
OPENINGS_KEPT = 8_192
PIECE = 64  # the most observations that a thread takes at a time


class ExpertShooter:
    """The built-in shooter that calculates most. It assumes that fleets are dealt uniformly.

    Its liking for a cell depends on the observation alone. Chance only chooses among cells that
    it likes equally, such as mirror images.
    """

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(seed)
        _load_kernels(rules.salvo)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        scores = self.scores(observations).reshape(-1, self.rules.cells)
        lots = 1 + (rng or self._rng).random(scores.shape)
        cells: Ints = (lots * (scores == 1)).argmax(axis=1)
        return cells

    def scores(self, observations: Bytes) -> Floats:
        """Return the liking for each cell: 1 for the best, less for others, and 0 if closed.

        Raises:
            InputError: If the shape is wrong, or no layout can explain an observation.
        """
        batch = shooter_planes(observations, self.rules)
        score = partial(_score, rules=self.rules)
        threads = numba.config.NUMBA_NUM_THREADS
        size = min(PIECE, len(batch) // threads + 1)
        pieces = [batch[start : start + size] for start in range(0, len(batch), size)]
        if min(threads, len(pieces)) <= 1:
            return np.concatenate([score(piece) for piece in pieces or [batch]])
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(score, pieces)))


def _load_kernels(salvo: bool) -> None:
    """Judge a tiny board, so that no real move has to wait for the compiler."""
    rules = Rules(2, 3, (Ship("Destroyer", 2),), salvo=salvo)
    batch = np.zeros((1, *observation_shape(rules)), np.int8)
    batch[:, Plane.OPEN] = batch[:, Plane.AFLOAT, 0, 0] = batch[:, Plane.SHOTS_LEFT, 0, 0] = 1
    _score(batch, rules)


def _score(batch: Bytes, rules: Rules) -> Floats:
    """Score observations in their standard orientation, from the cache where that pays."""
    turns = symmetries(rules.rows, rules.cols)
    flat, giving = standardise(batch.reshape(*batch.shape[:2], rules.cells), turns)
    standard = flat.reshape(batch.shape)
    shown = flat.max(axis=2) > 0
    playing = shown[:, Plane.OPEN] & shown[:, Plane.AFLOAT]
    likings = standard[:, Plane.OPEN].astype(np.float64)
    # Until a ship sinks, positions are both the dearest to judge and the likeliest to recur.
    for game in np.flatnonzero(playing & ~shown[:, Plane.SINKING]):
        likings[game] = _opening_likings(np.packbits(standard[game]).tobytes(), rules)
    if (later := playing & shown[:, Plane.SINKING]).any():
        likings[later] = _likings(standard[later], rules)
    return turn_back(likings.reshape(-1, rules.cells), turns, giving).reshape(likings.shape)


@lru_cache(maxsize=OPENINGS_KEPT)
def _opening_likings(packed: bytes, rules: Rules) -> Floats:
    shape = observation_shape(rules)
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=shape[0] * rules.cells)
    return _likings(bits.view(np.int8).reshape(1, *shape), rules).reshape(shape[1:])


def _likings(batch: Bytes, rules: Rules) -> Floats:
    """Judge games in progress, as `ExpertShooter.scores` does but for their symmetries."""
    evidence = read_evidence(batch, rules)
    chances, counts = position_chances(evidence, COUNTING_BUDGET)
    if rules.salvo:
        cells = batch.sum(axis=(2, 3), dtype=np.int64)
        shots_left = cells[:, Plane.SHOTS_LEFT].clip(1, cells[:, Plane.OPEN])
        volleys = plan_volleys(chances, evidence, batch[:, Plane.CALLED] != 0, shots_left)
        likings = np.maximum(volleys, cell_chances(chances, evidence.lengths).clip(max=1) / 2)
    else:
        saved, maps = estimate_savings(chances, evidence)
        play_out_best(saved, chances, counts, maps[LONG_PLAN] > PLANNED, evidence, rules.named_hits)
        likings = np.exp2((saved - saved.max(axis=(1, 2), keepdims=True)) / HALVING_LOSS)
    return np.where(evidence.is_open, np.maximum(likings, LEAST_LIKING), 0)
