"""`ExpertShooter`: from observations to the value of each shot or volley."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from battleship_env import DuelPlane, InputError, Rules, Ship
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import (
    AFLOAT,
    CALLED,
    HIT,
    OPEN,
    SHOTS_LEFT,
    as_array,
    checked_observations,
    observation_shape,
    placements,
    symmetries,
)

from ...support.threads import usable_threads
from ..belief import exact_marginals, map_in_threads, relaxed_marginals
from ..evidence import Evidence, read_evidence
from .features import CHUNK_CELLS, read_features
from .playouts import add_playouts
from .symmetry import from_canonical, to_canonical
from .volleys import VolleyValues
from .weights import ExpertWeights, shipped_weights

COUNTING_BUDGET = 40  # triples
HALVING_LOSS = 0.05  # a cell that loses this many shots to the best has half its score
MIN_SCORE = 1e-9


class VolleyVerdict(NamedTuple):
    """A volley beside the expert's own. Values compare only within one verdict."""

    value: float
    best: tuple[int, ...]  # the cells that the expert would call, or the same if none are better
    best_value: float


class ExpertShooter:
    """The built-in shooter that calculates most. It assumes that fleets are dealt uniformly.

    Its scores depend on the observation alone. Ties, such as mirror images, are broken at random.

    Under salvo it asks for the duel view. Once its own grid has been fired at it plays to win,
    which means sinking ships early. Until then, and on one-player planes, it plays for few shots.
    """

    _weights: ExpertWeights | None = None

    def __init__(
        self, rules: Rules, seed: int | None = None, weights: ExpertWeights | None = None
    ) -> None:
        self.rules = rules
        self._rng, self._weights = np.random.default_rng(seed), weights
        _load_kernels(rules.has_volleys, self.weights)

    @property
    def observation_view(self) -> str:
        """The view that it asks for. Its own damage matters only where that shortens a volley."""
        return "duel" if self.rules.volley_shrinks else "board"

    @property
    def weights(self) -> ExpertWeights:
        """The fitted numbers that it plays by."""
        return self._weights or shipped_weights(not self.rules.announces_sinkings)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        scores = self.scores(observations).reshape(-1, self.rules.cells)
        noise = 1 + (rng or self._rng).random(scores.shape)
        return np.asarray((noise * (scores == 1)).argmax(axis=1))

    def scores(self, observations: Bytes) -> Floats:
        """Return `(batch, rows, cols)`: 1 for the best cells, less for others, and 0 if closed.

        Raises:
            InputError: If the shape is wrong, or no layout can explain an observation.
        """
        batch, fired_at = _read(observations, self.rules)
        size = min(CHUNK_CELLS // self.rules.cells, len(batch) // usable_threads() + 1)

        def score(start: int) -> Floats:
            chunk = slice(start, start + size)
            return _score(batch[chunk], fired_at[chunk], self.rules, self.weights)

        return np.concatenate(map_in_threads(score, range(0, max(len(batch), 1), size)))

    def judge_volley(self, observation: ArrayLike, cells: Iterable[int]) -> VolleyVerdict:
        """Value a volley as the expert values its own, and set it beside the best of that size.

        Args:
            observation: What the shooter knew before calling any of the volley.
            cells: The open cells that it called.
        """
        batch, fired_at = _read(as_array(observation)[None], self.rules)
        cells, board = sorted(cells), np.arange(self.rules.cells)
        chosen = np.isin(board, cells) & (batch[0, OPEN].ravel() == 1)
        if chosen.sum() != len(cells):
            raise InputError(f"a volley is made of different open cells, unlike {cells}")
        evidence = read_evidence(batch, self.rules)
        marginals, grid = _marginals(evidence)[0], evidence.grid
        values = VolleyValues(marginals, evidence, self.weights.volleys[fired_at.astype(int)])
        volley = grid.pad(chosen[None])
        best = values.plan(np.zeros_like(volley), np.array([len(cells)]))
        value, best_value = values.value(volley[0]), values.value(best[0])
        if best_value <= value * (1 + 1e-9):
            best, best_value = volley, value
        return VolleyVerdict(value, tuple(np.flatnonzero(grid.board(best)).tolist()), best_value)


def _read(observations: ArrayLike, rules: Rules) -> tuple[Bytes, Bools]:
    """Return the one-player planes, and whether each player is in a duel that shortens volleys."""
    batch, planes = checked_observations(observations, rules), observation_shape(rules)[0]
    is_duel = batch.shape[1] > planes
    fired_at = batch[:, DuelPlane.INCOMING].any(axis=(1, 2)) & is_duel & rules.volley_shrinks
    return np.ascontiguousarray(batch[:, :planes]), fired_at


def _load_kernels(has_volleys: bool, weights: ExpertWeights) -> None:
    """Score a tiny board, so that no real move has to wait for the compiler."""
    rules = Rules(2, 2, (Ship("Destroyer", 2),), salvo=has_volleys)
    batch = np.zeros((1, *observation_shape(rules)), np.int8)
    batch[:, OPEN] = batch[:, AFLOAT, 0, 0] = batch[:, SHOTS_LEFT, 0, 0] = 1
    _score(batch, np.zeros(1, np.bool_), rules, weights)


def _score(batch: Bytes, fired_at: Bools, rules: Rules, weights: ExpertWeights) -> Floats:
    """Score observations in their canonical orientation, so that mirror images score alike."""
    group = symmetries(rules.rows, rules.cols)
    flat, used = to_canonical(batch.reshape(*batch.shape[:2], rules.cells), group)
    scores = flat[:, OPEN].astype(np.float64)
    playing = flat[:, OPEN].any(axis=1) & flat[:, AFLOAT].any(axis=1)
    if playing.any():
        scores[playing] *= _score_games(flat[playing], fired_at[playing], rules, weights)
    return from_canonical(scores, group, used).reshape(-1, rules.rows, rules.cols)


def _marginals(evidence: Evidence) -> tuple[Floats, Ints]:
    """Return the marginals of a relaxed count, and the exact number of layouts or else zero.

    The weights were fitted to relaxed marginals, and play 0.2 shots worse on exact ones. So an
    exact count, where it is cheap, only rules out positions and serves the playouts.
    """
    marginals, cheap = relaxed_marginals(evidence, COUNTING_BUDGET)
    counts, games = np.zeros(len(cheap), np.int64), np.flatnonzero(cheap)
    if len(games):
        exact, counts[games] = exact_marginals(evidence, games)
        marginals[games] *= exact > 0
    return marginals / marginals.sum(axis=(2, 3), keepdims=True), counts


def _score_games(planes: Bytes, fired_at: Bools, rules: Rules, weights: ExpertWeights) -> Floats:
    """Return a positive score for each cell of `(batch, planes, cells)` games in progress."""
    evidence = read_evidence(planes, rules)
    marginals, counts = _marginals(evidence)
    totals = planes.sum(axis=2, dtype=np.int16).astype(np.int64)
    if rules.has_volleys:
        planner = VolleyValues(marginals, evidence, weights.volleys[fired_at.astype(int)])
        shots_left = totals[:, SHOTS_LEFT].clip(1, totals[:, OPEN].clip(max=rules.max_volley))
        volleys = planner.plan(evidence.grid.pad(planes[:, CALLED]), shots_left)
        scores = np.maximum(volleys, placements(rules).spread(marginals).clip(max=1) / 2)
    else:
        features = read_features(marginals, evidence, rules)
        values = features.values(weights.shots)
        add_playouts(values, marginals, counts, features, evidence, totals[:, HIT], rules)
        scores = np.exp2((values - values.max(axis=1, keepdims=True)) / HALVING_LOSS)
    return evidence.grid.board(scores).clip(min=MIN_SCORE).reshape(-1, rules.cells)
