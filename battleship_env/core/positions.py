"""Where a ship can lie.

A position is one number: the index of the bow, the ship's top or left end, plus the number of
cells if the ship points down. A one-cell ship always lies across. Placing actions, placers and the
engine share this encoding, so a batch of layouts is an int array of shape `(count, ships)`.
"""

from functools import lru_cache

import numpy as np

from ..arrays import Bools, Ints
from ..rules import Rules
from .geometry import box_at, gap, on_arrays, pack


def boxes(rules: Rules, positions: Ints | int, lengths: Ints | int) -> Ints:
    """Return each position's top, left, bottom and right along a new last axis."""
    down, bow = np.divmod(positions, rules.cells)
    edges = on_arrays(box_at)(down, *np.divmod(bow, rules.cols), np.asarray(lengths))
    return np.stack(np.broadcast_arrays(*edges), axis=-1)


@lru_cache(maxsize=64)
def on_board(rules: Rules) -> Bools:
    """Return which positions keep each ship on the board: `(ships, 2 * cells)`, read-only."""
    positions, lengths = np.arange(2 * rules.cells), np.array(rules.lengths)[:, None]
    box = boxes(rules, positions, lengths)
    fits: Bools = (box[..., 2] < rules.rows) & (box[..., 3] < rules.cols)
    fits &= (lengths > 1) | (positions < rules.cells)
    fits.flags.writeable = False
    return fits


def cells_of(rules: Rules, position: int, length: int) -> range:
    """Return the cells that a ship covers, bow first."""
    down, bow = divmod(int(position), rules.cells)
    stride = rules.cols if down else 1
    return range(bow, bow + length * stride, stride)


def coverage(rules: Rules, ship: int) -> Bools:
    """Return the cells of each of a ship's positions: `(2 * cells, cells)`, none if off board."""
    covered = np.zeros((2 * rules.cells, rules.cells), np.bool_)
    for position in np.flatnonzero(on_board(rules)[ship]).tolist():
        covered[position, cells_of(rules, position, rules.fleet[ship].length)] = True
    return covered


def gaps(first: Ints, second: Ints) -> Ints:
    """Return the king's moves between boxes: 1 if they touch, 0 or less if they overlap."""
    return np.asarray(on_arrays(gap)(np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)))


def least_gap(rules: Rules) -> int:
    """Return the smallest gap that the rules allow between two ships."""
    return 1 if rules.touching else 2


@lru_cache(maxsize=64)
def packed_boxes(rules: Rules) -> Ints:
    """Return each position's hull and berth for `clash`: `(ships, 2 * cells, 2)`, read-only."""
    box = boxes(rules, np.arange(2 * rules.cells), np.array(rules.lengths)[:, None])
    words = np.stack(on_arrays(pack)(np.moveaxis(box, -1, 0), least_gap(rules) - 1), axis=-1)
    words.flags.writeable = False
    return words


def occupancy(rules: Rules, layouts: Ints) -> Bools:
    """Return the cells that each layout covers: `(count, cells)`."""
    down, bows = np.divmod(layouts, rules.cells)
    strides = np.where(down, rules.cols, 1)
    covered = np.zeros((len(layouts), rules.cells), np.bool_)
    for ship, length in enumerate(rules.lengths):
        cells = bows[:, ship, None] + strides[:, ship, None] * np.arange(length)
        np.put_along_axis(covered, cells, True, axis=1)
    return covered
