"""The expert shooter: the posterior, a plan for the hunt, and playouts once few layouts remain."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.geometry import symmetries
from battleship_env.observation import DuelPlane, Plane, observation_shape
from battleship_env.rules import Rules, Ship
from battleship_env.validation import as_array, checked_observations

from ..support.threads import usable_threads
from .belief import position_chances
from .evidence import Evidence, cell_chances, read_evidence
from .playout import play_out_best
from .shot_values import read_prospects
from .symmetry import standardise, turn_back
from .volley import VolleyValues
from .weights import Weights, shipped_weights

COUNTING_BUDGET = 40  # trios
HALVING_LOSS = 0.05  # a cell that loses this many shots to the best is liked half as much
LEAST_LIKING = 1e-9
PIECE_CELLS = 12_800  # a thread takes boards of about this many cells in all at a time


@dataclass(frozen=True)
class VolleyVerdict:
    """A volley beside the expert's own. Worths compare only within one verdict.

    Attributes:
        worth: What the expert makes of the volley.
        best: The cells that it would call instead, or the same cells if it finds none better.
        best_worth: What it makes of those.
    """

    worth: float
    best: tuple[int, ...]
    best_worth: float


class ExpertShooter:
    """The built-in shooter that calculates most. It assumes that fleets are dealt uniformly.

    Its liking for a cell depends on the observation alone. Chance only chooses among cells that
    it likes equally, such as mirror images.

    Under salvo it asks for the duel view. Once its own grid has been fired at it plays to win,
    which means sinking ships early. Until then, and on one-player planes, it plays for few shots.
    """

    _weights: Weights | None = None

    def __init__(
        self, rules: Rules, seed: int | None = None, weights: Weights | None = None
    ) -> None:
        self.rules = rules
        self._rng, self._weights = np.random.default_rng(seed), weights
        _load_kernels(rules.salvo, self.weights)

    @property
    def observation_view(self) -> str:
        """The view that it asks for. The duel changes its choice only under salvo."""
        return "duel" if self.rules.salvo else "board"

    @property
    def weights(self) -> Weights:
        """The fitted numbers that it plays by."""
        return self._weights or shipped_weights()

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
        batch, fired_at = _read(observations, self.rules)
        threads = usable_threads()
        size = min(PIECE_CELLS // self.rules.cells, len(batch) // threads + 1)
        starts = range(0, max(len(batch), 1), size)

        def score(start: int) -> Floats:
            piece = slice(start, start + size)
            return _score(batch[piece], fired_at[piece], self.rules, self.weights)

        if min(threads, len(starts)) == 1:
            return np.concatenate([score(start) for start in starts])
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(score, starts)))

    def judge_volley(self, observation: ArrayLike, cells: Iterable[int]) -> VolleyVerdict:
        """Value a volley as the expert values its own, and set it beside the best of that size.

        Args:
            observation: What the shooter knew before calling any of the volley.
            cells: The open cells that it called.
        """
        batch, fired_at = _read(as_array(observation)[None], self.rules)
        cells, board = sorted(cells), np.arange(self.rules.cells)
        chosen = np.isin(board, cells) & (batch[0, Plane.OPEN].ravel() == 1)
        if chosen.sum() != len(cells):
            raise InputError(f"a volley is made of different open cells, unlike {cells}")
        evidence = read_evidence(batch, self.rules)
        chances, grid = _chances(evidence)[0], evidence.grid
        values = VolleyValues(chances, evidence, self.weights.volleys[fired_at.astype(int)])
        volley = grid.pad(chosen[None])
        planned = values.plan(np.zeros_like(volley), np.array([len(cells)]))
        worth, best_worth = values.worth(volley[0]), values.worth(planned[0])
        if best_worth <= worth * (1 + 1e-9):
            planned, best_worth = volley, worth
        return VolleyVerdict(worth, tuple(np.flatnonzero(grid.board(planned)).tolist()), best_worth)


def _read(observations: ArrayLike, rules: Rules) -> tuple[Bytes, Bools]:
    """Return the one-player planes, and whether anyone has fired at each player's own grid."""
    batch, planes = checked_observations(observations, rules), observation_shape(rules)[0]
    is_duel = batch.shape[1] > planes
    fired_at = batch[:, DuelPlane.INCOMING].any(axis=(1, 2)) & is_duel
    return np.ascontiguousarray(batch[:, :planes]), fired_at


def _load_kernels(salvo: bool, weights: Weights) -> None:
    """Judge a tiny board, so that no real move has to wait for the compiler."""
    rules = Rules(2, 2, (Ship("Destroyer", 2),), salvo=salvo)
    batch = np.zeros((1, *observation_shape(rules)), np.int8)
    batch[:, Plane.OPEN] = batch[:, Plane.AFLOAT, 0, 0] = batch[:, Plane.SHOTS_LEFT, 0, 0] = 1
    _score(batch, np.zeros(1, np.bool_), rules, weights)


def _score(batch: Bytes, fired_at: Bools, rules: Rules, weights: Weights) -> Floats:
    """Score observations in their standard orientation, so that mirror images score alike."""
    turns = symmetries(rules.rows, rules.cols)
    flat, giving = standardise(batch.reshape(*batch.shape[:2], rules.cells), turns)
    likings = flat[:, Plane.OPEN].astype(np.float64)
    playing = flat[:, Plane.OPEN].any(axis=1) & flat[:, Plane.AFLOAT].any(axis=1)
    if playing.any():
        likings[playing] *= _likings(flat[playing], fired_at[playing], rules, weights)
    return turn_back(likings, turns, giving).reshape(-1, rules.rows, rules.cols)


def _chances(evidence: Evidence) -> tuple[Floats, Ints]:
    """Return the rough chance of each position, and the number of layouts or else zero.

    The weights were fitted to rough chances, and play 0.2 shots worse on exact ones. So an exact
    count, where it is cheap, only rules out positions and serves the playouts.
    """
    exact, counts = position_chances(evidence, COUNTING_BUDGET)
    chances = position_chances(evidence, 0)[0] * (exact > 0)
    return chances / chances.sum(axis=(2, 3), keepdims=True), counts


def _likings(planes: Bytes, fired_at: Bools, rules: Rules, weights: Weights) -> Floats:
    """Return a positive liking for each cell of `(batch, planes, cells)` games in progress."""
    evidence = read_evidence(planes, rules)
    chances, counts = _chances(evidence)
    shown = planes.sum(axis=2, dtype=np.int16).astype(np.int64)
    if rules.salvo:
        values = VolleyValues(chances, evidence, weights.volleys[fired_at.astype(int)])
        shots_left = shown[:, Plane.SHOTS_LEFT].clip(
            1, shown[:, Plane.OPEN].clip(max=len(rules.fleet))
        )
        volleys = values.plan(evidence.grid.pad(planes[:, Plane.CALLED]), shots_left)
        likings = np.maximum(volleys, cell_chances(chances, evidence) / 2)
    else:
        prospects = read_prospects(chances, evidence)
        saved, hits = prospects.savings(weights.shots), shown[:, Plane.HIT]
        play_out_best(saved, chances, counts, prospects, evidence, hits, rules.named_hits)
        likings = np.exp2((saved - saved.max(axis=1, keepdims=True)) / HALVING_LOSS)
    return evidence.grid.board(likings).clip(min=LEAST_LIKING).reshape(-1, rules.cells)
