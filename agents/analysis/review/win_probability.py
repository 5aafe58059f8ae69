"""The probability of winning a duel, by logistic regression on both shooters' observations.

A duel is a race. A few counts measure what each side has left to do, chiefly the expected length of
its hunt. The features are their differences, over the standard deviation of the shots to come.
`scripts/fit_winning_chance.py` fits the weights to games between `density` players.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from battleship_env import Plane, Rules
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import placements

WEIGHTS_FILE = Path(__file__).with_name("win_probability.json")
FEATURES = (
    "shots of hunting",
    "cells to hit",
    "ships to find",
    "ships to sink",
    "a lone hit to follow up",
    "the turn",
    "guns",
)
_STEPS = 24  # of the integral over the length of a hunt


def rules_kind(rules: Rules) -> str:
    """Name how a turn goes and what a sinking tells, which decide the weights."""
    turn = "salvo" if rules.volley_shrinks else "extra shot" if rules.extra_shot else "one shot"
    return turn if rules.names_sinkings else f"{turn}, {rules.sinkings}"


def win_probabilities(observations: Bytes, turns: Ints, left: Ints, rules: Rules) -> Floats:
    """Return `(batch,)`: player 0's probability of winning from positions between volleys.

    Args:
        observations: `(batch, 2, planes, rows, cols)`, each player's one-player planes.
        turns: `(batch,)`, the player who is to fire.
        left: `(batch,)`, the shots left in that turn.
        rules: The rules of the games.
    """
    logits = features(observations, turns, left, rules) @ _weights()[rules_kind(rules)]
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    is_done = observations[:, :, Plane.AFLOAT].sum(axis=(2, 3)) == 0
    return np.where(is_done.any(axis=1), is_done[:, 0], chances)


def features(observations: Bytes, turns: Ints, left: Ints, rules: Rules) -> Floats:
    """Return `(batch, FEATURES)`. Each changes its sign when the players change places."""
    flat = observations.reshape(-1, *observations.shape[2:])
    counts, variance = _remaining(flat, rules)
    counts, variance = counts.reshape(len(turns), 2, -1), variance.reshape(-1, 2)
    afloat = observations[:, ::-1, Plane.AFLOAT].sum(axis=(2, 3)).clip(min=1)
    volley_sizes = afloat if rules.volley_shrinks else np.ones_like(afloat)
    # Volleys shrink as the game goes on, so a side's pace grows by less than their size.
    paced = counts / np.sqrt(volley_sizes)[..., None]
    ahead = 2 * left - rules.shots_per_turn if rules.shots_per_turn else 1  # in half shots
    lead = np.column_stack([paced[:, 1] - paced[:, 0], (1 - 2 * turns) * ahead])
    deviation = np.sqrt((variance / volley_sizes).sum(axis=1, keepdims=True))
    return np.column_stack([lead / deviation, np.log(volley_sizes[:, 0] / volley_sizes[:, 1])])


@cache
def _weights() -> dict[str, Floats]:
    stored = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {kind: np.array([each[term] for term in FEATURES]) for kind, each in stored.items()}


def _remaining(batch: Bytes, rules: Rules) -> tuple[Floats, Floats]:
    """Return `(batch, 5)` counts, the first of `FEATURES`, and the rough variance of the shots."""
    lengths, planes = np.array(rules.lengths), batch.reshape(*batch.shape[:2], rules.cells)
    afloat = planes[:, Plane.AFLOAT, : len(lengths)] == 1
    hits = planes[:, Plane.HIT].sum(axis=1)
    if rules.names_sinkings:
        live = hits - ~afloat @ lengths  # the hits on ships afloat
        named = planes[:, Plane.SHIPS :].sum(axis=2) * afloat
        hidden = afloat & (named == 0)
        # Where hits are not named, one ship is taken to hold them: likelier a long one with room.
        suspects = hidden * lengths * np.where(lengths > live[:, None], 1, 1e-3)
        suspects *= (live > named.sum(axis=1))[:, None]
        lone = (named == 1).sum(axis=1) if rules.named_hits else live == 1
    else:
        hidden, lone = _unfound(batch, lengths)
        suspects = np.zeros(hidden.shape)
    hunt, variance = _hunt(planes[:, Plane.OPEN] == 1, rules, hidden, suspects)
    unfound = hidden.sum(axis=1) - suspects.any(axis=1)
    counts = np.column_stack([hunt, lengths.sum() - hits, unfound, afloat.sum(axis=1), lone])
    return counts, variance + 2 * unfound + lone + 0.5


def _unfound(batch: Bytes, lengths: Ints) -> tuple[Bools, Ints]:
    """Guess `(batch, ships)`, the ships not yet hit, and count lone hits, where no ship is named.

    Each run of hits is taken to be a ship, and the shortest ships to be found last.
    """
    hidden, lone = np.zeros((len(batch), len(lengths)), np.bool_), np.zeros(len(batch), np.int64)
    order = np.argsort(lengths, kind="stable")
    for row, planes in enumerate(batch):
        sizes = np.bincount(ndimage.label(planes[Plane.HIT])[0].ravel())[1:]
        unfound = min(len(lengths) - len(sizes), planes[Plane.AFLOAT].sum())
        fits = np.cumsum(lengths[order]) <= lengths.sum() - sizes.sum()  # in the hits still to come
        hidden[row, order[: max(unfound, 0)]] = fits[: max(unfound, 0)]
        lone[row] = np.sum(sizes == 1) * (lengths.min() > 1)
    return hidden, lone


def _hunt(is_open: Bools, rules: Rules, hidden: Bools, suspects: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the variance of the shots until every hidden ship has been found.

    Each is found at a time spread evenly over a sweep of the cells where it fits.

    Args:
        is_open: `(batch, cells)`.
        rules: The rules of the games.
        hidden: `(batch, ships)`, the ships afloat that no hit has named.
        suspects: `(batch, ships)`, weights for which of them holds the unnamed hits, and so needs
            no finding.
    """
    sweeps = {length: _coverable(is_open, rules, length) / length for length in set(rules.lengths)}
    sweep = np.column_stack([sweeps[length] for length in rules.lengths]).clip(min=0.5)
    step = (sweep * hidden).max(axis=1, keepdims=True).clip(min=0.5) / _STEPS
    times = step * (np.arange(_STEPS) + 0.5)
    found = np.where(hidden[..., None], (times[:, None] / sweep[..., None]).clip(max=1), 1)
    total = suspects.sum(axis=1, keepdims=True)
    without_suspect = np.where(
        total > 0, (suspects[..., None] / found).sum(axis=1) / total.clip(1e-9), 1
    )
    survival = 1 - found.prod(axis=1) * without_suspect
    mean = (survival * step).sum(axis=1)
    return mean, ((2 * times * survival * step).sum(axis=1) - mean**2).clip(min=0)


def _coverable(is_open: Bools, rules: Rules, length: int) -> Floats:
    """Count the open cells that a ship could cover, as the mean of lying across and lying down."""
    coverage = placements(rules).coverage(rules.lengths.index(length)).astype(np.float32)
    ways = coverage.reshape(2, rules.cells, rules.cells)[: min(length, 2)]
    fits = is_open @ ways.swapaxes(1, 2) == length  # (ways, batch, bows)
    return np.asarray((fits @ ways > 0).sum(axis=2).mean(axis=0))
