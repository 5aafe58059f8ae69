"""How much likelier than by chance each cell is to hold a ship, given a memory and this game.

Each lesson on cells, each layout that may be repeated, and assuming nothing is one hypothesis. The
shots of this game weigh them anew, so a habit that has been dropped is noticed within a few misses.
Ships are taken to lie independently. That is rough, but only the ratio of two chances is used, and
both are rough in the same way.
"""

from collections.abc import Sequence

import numpy as np

from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.geometry import box_at, gap
from battleship_env.jit import kernel, lean_kernel
from battleship_env.wrecks import read_wrecks

from .chance import by_chance, gap_kinds
from .memory import Memory

MISS, HIT, CLEARED = map(int, (Plane.MISS, Plane.HIT, Plane.CLEARED))
AFLOAT, SHIPS = int(Plane.AFLOAT), int(Plane.SHIPS)
CLEAR, STRUCK = range(2)  # positions without a live hit, and those with one
_PER_HIT = 12.0  # how much more a position counts for each hit that it explains
_FORGOTTEN = 0.04  # the trust that is always kept for an opponent who has changed every habit
_SHORT_SHIPS_FIRST = 2.0  # the power of its length by which finding a ship is worth less
_TINY = 1e-12
_LEAST = 1e-4  # a chance that is added to both sides of the ratio


def log_odds(memories: Sequence[Memory], planes: Bytes, rules: Rules) -> Floats:
    """Return `(batch, cells)` logs of the ratio, for checked observations and a memory for each."""
    planes = planes.reshape(*planes.shape[:2], rules.cells)
    lengths, chance = np.array(rules.lengths), by_chance(rules).positions
    worths = (lengths.mean() / lengths) ** _SHORT_SHIPS_FIRST
    owners, live = read_wrecks(planes, lengths, rules.cols)
    fits = _fits(planes, live, lengths, rules.cols, rules.named_hits)
    gap_odds = np.array([memory.gaps.odds for memory in memories])[:, gap_kinds(rules)]
    spaced = _spaced(planes, owners, gap_odds, lengths, rules.cols)
    spaced /= (spaced * chance).sum(axis=2, keepdims=True)
    spaced_fits = fits * spaced[:, :, None]

    plain_logs, plain_shares = _weigh(fits @ chance[..., None])
    plain = _spread(chance * (plain_shares * fits).sum(axis=2), lengths, worths, rules.cols)
    totals = np.array([each @ m.positions for each, m in zip(spaced_fits, memories, strict=True)])
    logs, shares = _weigh(totals)
    trust = np.array([memory.cells.trust * memory.repeats.odds[0] for memory in memories])
    weights = trust * np.exp((logs - plain_logs).clip(max=50))
    shares = (shares * (weights / weights.sum(axis=1, keepdims=True))[:, None, None]).astype("f4")
    mixed = np.array([m.positions @ each.mT for each, m in zip(shares, memories, strict=True)]).mT
    habitual = _spread((mixed * spaced_fits).sum(axis=2), lengths, worths, rules.cols)

    chances = _FORGOTTEN * plain + weights.sum(axis=1, keepdims=True) * habitual
    total = _FORGOTTEN + weights.sum(axis=1)
    # An old layout that agrees with the shots made them certain, where chance made them this rare.
    rarity = (live.sum(axis=1) * np.log(_PER_HIT) - plain_logs[:, 0]).clip(0, 100)
    water, hits = (planes[:, MISS] | planes[:, CLEARED]) > 0, planes[:, HIT] > 0
    for row, memory in enumerate(memories):
        old = memory.old_fleets
        agrees = ~((old & water[row]) | (~old & hits[row])).any(axis=1)
        if agrees.any():
            repeats = memory.repeats.chances.ravel()[agrees] * np.exp(rarity[row])
            chances[row] += repeats @ old[agrees]
            total[row] += repeats.sum()
    return np.asarray(np.log((chances / total[:, None] + _LEAST) / (plain + _LEAST)))


def _weigh(totals: Floats) -> tuple[Floats, Floats]:
    """Judge hypotheses by `(batch, ships, CLEAR or STRUCK, hypotheses)` sums over positions.

    Returns the log chance of the shots under each, and what turns each sum's terms into chances.
    A ship with no clear position is struck. If live hits are left, one of the others is too.
    """
    clear, struck = np.moveaxis(totals.astype(np.float64), 2, 0)
    claims = np.divide(struck, clear, out=np.zeros_like(clear), where=clear > 0)
    claimed = claims.sum(axis=1)
    logs = np.log(np.where(clear > 0, clear, struck + _TINY)).sum(axis=1)
    logs += np.log(np.where(claimed > 0, claimed, 1))
    is_struck = np.where(clear > 0, claims / (claimed[:, None] + _TINY), 1)
    return logs, np.stack([(1 - is_struck) / (clear + _TINY), is_struck / (struck + _TINY)], axis=2)


@kernel
def _fits(planes: Bytes, live: Floats, lengths: Ints, cols: int, named: bool) -> Floats:
    """Return `(batch, ships, CLEAR or STRUCK, positions)`: how well each position fits the shots.

    A sunk ship's possible positions count as clear ones.
    """
    count, _, cells = planes.shape
    fits = np.zeros((count, len(lengths), 2, 2 * cells), np.float32)
    worth = np.zeros(cells, np.float32)
    for game in range(count):
        seen = planes[game]
        for ship, length in enumerate(lengths):
            afloat, marks, is_named = seen[AFLOAT, ship], seen[SHIPS + ship], False
            for cell in range(cells):
                if not afloat:
                    worth[cell] = marks[cell]
                elif seen[HIT, cell]:
                    worth[cell] = _PER_HIT * (marks[cell] if named else live[game, cell])
                    is_named |= marks[cell] > 0
                else:
                    worth[cell] = 1 - seen[MISS, cell] - seen[CLEARED, cell]
            for down in range(2):
                stride = cols if down else 1
                for bow in range(cells - (length - 1) * stride):
                    fit, struck = np.float32(1), 0
                    for part in range(length):
                        fit *= worth[bow + part * stride]
                        struck |= seen[HIT, bow + part * stride] & afloat
                    fits[game, ship, struck, down * cells + bow] = fit * (struck or not is_named)
    return fits


@kernel
def _spaced(planes: Bytes, owners: Bytes, odds: Floats, lengths: Ints, cols: int) -> Floats:
    """Return `(batch, ships, positions)`: the product of the odds of the gaps to each wreck."""
    count, cells = owners.shape
    spaced = np.ones((count, len(lengths), 2 * cells), np.float32)
    for game, wreck in np.ndindex(count, len(lengths)):
        if planes[game, AFLOAT, wreck]:
            continue
        box = _box_of(owners[game], wreck + 1, cols)
        for ship, length in enumerate(lengths):
            for down, top in np.ndindex(2, cells // cols * planes[game, AFLOAT, ship]):
                for left in range(cols):
                    apart = min(
                        max(gap(box, box_at(down, top, left, length)), 0), len(odds[game]) - 1
                    )
                    spaced[game, ship, down * cells + top * cols + left] *= odds[game, apart]
    return spaced


@lean_kernel
def _box_of(owners: Bytes, owner: int, cols: int) -> tuple[int, int, int, int]:
    first, last = len(owners), 0
    for cell in range(len(owners)):
        if owners[cell] == owner:
            first, last = min(first, cell), cell
    return first // cols, first % cols, last // cols, last % cols


@kernel
def _spread(chances: Floats, lengths: Ints, worths: Floats, cols: int) -> Floats:
    """Sum `(batch, ships, positions)` chances over the positions that cover each cell."""
    count, ships, positions = chances.shape
    cells = positions // 2
    covered = np.zeros((count, cells))
    for game, ship, down in np.ndindex(count, ships, 2):
        for part in range(lengths[ship]):
            offset = part * (cols if down else 1)
            for bow in range(cells - offset):
                covered[game, bow + offset] += (
                    worths[ship] * chances[game, ship, down * cells + bow]
                )
    return covered
