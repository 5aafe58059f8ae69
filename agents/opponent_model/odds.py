"""How much likelier than under uniform placement each cell is to hold a ship, given a model.

The hypotheses on cells and the layouts that may be repeated form one mixture. The shots of this
game reweight it, so a preference that has been dropped is noticed within a few misses. Ships are
taken to lie independently. That is crude, but only the ratio of two probabilities is used, and both
err in the same way.
"""

from collections.abc import Sequence

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import (
    AFLOAT,
    CALLED,
    CLEARED,
    HIT,
    MISS,
    OPEN,
    SHIPS,
    gap,
    lean_kernel,
    placements,
)

from ..baselines.scoring import guess_sunk_ships
from .model import OpponentModel
from .uniform import gap_bins, uniform_statistics

_PER_HIT = 12.0  # how much more a position counts for each hit that it explains
_NULL_WEIGHT = 0.04  # always kept for an opponent who has changed in every way
_SHORT_SHIPS_FIRST = 2.0  # the power of its length by which finding a ship counts less
_TINY = 1e-12
_FLOOR = 1e-4  # a probability that is added to both sides of the ratio


def log_odds(models: Sequence[OpponentModel], planes: Bytes, rules: Rules) -> Floats:
    """Return `(batch, cells)` logs of the ratio, for checked observations and a model for each."""
    table, (planes, owners, live) = placements(rules), guess_sunk_ships(planes, rules)
    lengths, uniform = table.lengths, uniform_statistics(rules).positions
    urgency = (lengths.mean() / lengths[:, None]) ** _SHORT_SHIPS_FIRST
    fits = _likelihoods(planes, live, rules)
    gap_odds = np.array([model.gaps.odds for model in models])[:, gap_bins(rules)]
    spaced = np.ones((len(planes), *uniform.shape), np.float32)
    _apply_gaps(planes, owners, gap_odds, table.boxes, rules.cols, spaced)
    spaced /= (spaced * uniform).sum(axis=2, keepdims=True)
    spaced_fits = fits * spaced[:, :, None]

    null_logs, null_shares = _weigh(fits @ uniform[..., None])
    null = table.spread(urgency * (uniform * (null_shares * fits).sum(axis=2)))
    totals = np.array([each @ m.positions for each, m in zip(spaced_fits, models, strict=True)])
    logs, shares = _weigh(totals)
    prior = np.array([model.cells.weights * model.repeats.odds[0] for model in models])
    weights = prior * np.exp((logs - null_logs).clip(max=50))
    shares = (shares * (weights / weights.sum(axis=1, keepdims=True))[:, None, None]).astype("f4")
    mixed = np.array([m.positions @ each.mT for each, m in zip(shares, models, strict=True)]).mT
    learned = table.spread(urgency * (mixed * spaced_fits).sum(axis=2))

    mixture = _NULL_WEIGHT * null + weights.sum(axis=1, keepdims=True) * learned
    total = _NULL_WEIGHT + weights.sum(axis=1)
    # An old layout that agrees with the shots made them certain, and the null this rare.
    rarity = (live.sum(axis=1) * np.log(_PER_HIT) - null_logs[:, 0]).clip(0, 100)
    water, hits = (planes[:, MISS] | planes[:, CLEARED]) > 0, planes[:, HIT] > 0
    for row, model in enumerate(models):
        old = model.old_fleets
        agrees = ~((old & water[row]) | (~old & hits[row])).any(axis=1)
        if agrees.any():
            repeats = model.repeats.probabilities.ravel()[agrees] * np.exp(rarity[row])
            mixture[row] += repeats @ old[agrees]
            total[row] += repeats.sum()
    return np.asarray(np.log((mixture / total[:, None] + _FLOOR) / (null + _FLOOR)))


def _weigh(totals: Floats) -> tuple[Floats, Floats]:
    """Judge hypotheses by `(batch, ships, 2, hypotheses)` sums over clear and wounded positions.

    Returns each one's log-likelihood, and the factors that turn each sum's terms into marginals.
    A ship with no clear position is wounded. If live hits are left, one of the others is too.
    """
    clear, wounded = np.moveaxis(totals.astype(np.float64), 2, 0)
    claims = np.divide(wounded, clear, out=np.zeros_like(clear), where=clear > 0)
    claimed = claims.sum(axis=1)
    logs = np.log(np.where(clear > 0, clear, wounded + _TINY)).sum(axis=1)
    logs += np.log(np.where(claimed > 0, claimed, 1))
    is_hit = np.where(clear > 0, claims / (claimed[:, None] + _TINY), 1)
    return logs, np.stack([(1 - is_hit) / (clear + _TINY), is_hit / (wounded + _TINY)], axis=2)


def _likelihoods(planes: Bytes, live: Floats, rules: Rules) -> Floats:
    """Return `(batch, ships, 2, positions)`: how well each position fits the shots.

    Index 0 holds the *clear* positions, with no live hit, and 1 the *wounded*. A sunk ship's
    possible positions count as clear ones.
    """
    fits = np.empty((len(planes), len(rules.fleet), 2, 2 * rules.cells), np.float32)
    unanswered = planes[:, OPEN] | planes[:, CALLED]
    for ship, cells in enumerate(placements(rules).cells):
        afloat, marks = planes[:, AFLOAT, ship, None] > 0, planes[:, SHIPS + ship]
        hits = np.float32(_PER_HIT) * (marks if rules.named_hits else live)
        fit = np.where(afloat, hits + unanswered, marks)[:, cells.T].prod(axis=1)
        wounded = planes[:, HIT, cells.T].any(axis=1) & afloat
        is_named = marks.any(axis=1, keepdims=True) & afloat
        fits[:, ship, 0], fits[:, ship, 1] = fit * ~(wounded | is_named), fit * wounded
    return fits


@lean_kernel
def _apply_gaps(
    planes: Bytes, owners: Bytes, odds: Floats, boxes: Ints, cols: int, spaced: Floats
) -> None:
    """Multiply `(batch, ships, positions)` by the odds of each position's gap to each sunk ship."""
    count, ships, positions = spaced.shape
    for game in range(count):
        for sunk in range(ships):
            if planes[game, AFLOAT, sunk]:
                continue
            first, last = owners.shape[1], 0
            for cell in range(owners.shape[1]):
                if owners[game, cell] == sunk + 1:
                    first, last = min(first, cell), cell
            box = first // cols, first % cols, last // cols, last % cols
            for ship in range(ships):
                for position in range(positions * planes[game, AFLOAT, ship]):
                    apart = min(max(gap(box, boxes[ship, position]), 0), odds.shape[1] - 1)
                    spaced[game, ship, position] *= odds[game, apart]
