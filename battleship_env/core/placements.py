"""Every position of every ship, as one cached table for a rule set.

A *position* is one number: the cell of the bow, the ship's top or left end, plus the number of
cells if the ship points down. Placing actions, placers and the engine share this encoding, so a
batch of *layouts* is an int array of shape `(count, ships)`.
"""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..rules import Rules
from .geometry import box_at, gap, on_arrays, pack, symmetries
from .jit import lean_kernel

VECTOR = 32  # a padded map's size is a multiple of this, so that loops over it have no remainder

_Array = TypeVar("_Array", bound=NDArray[Any])


class Grid(NamedTuple):
    """The flat, padded board, on which a cell's neighbours are 1 or `width` away and never wrap.

    Each row ends in a spare cell, and a spare row follows the last. A *map* is `(batch, size)`.
    """

    rows: int
    cols: int
    width: int
    size: int

    @classmethod
    def of(cls, rows: int, cols: int) -> "Grid":
        """Return the padded board for these sides."""
        return cls(rows, cols, cols + 1, -(-(rows + 1) * (cols + 1) // VECTOR) * VECTOR)

    def board(self, maps: NDArray[Any]) -> NDArray[Any]:
        """Return a view of `(batch, size)` maps as `(batch, rows, cols)`."""
        return maps[:, : self.rows * self.width].reshape(-1, self.rows, self.width)[..., :-1]

    def pad(self, planes: NDArray[Any], dtype: type[np.generic] = np.bool_) -> NDArray[Any]:
        """Return a batch of planes, flat or not, as maps."""
        maps = np.zeros((len(planes), self.size), dtype)
        self.board(maps)[:] = planes.reshape(-1, self.rows, self.cols)
        return maps


class Placements:
    """The table for one rule set. Get it from `placements`. Its arrays are read-only.

    Attributes:
        rules: The rule set.
        lengths: `(ships,)`.
        margin: The cells of water that must lie between two ships, 0 or 1.
        grid: The padded board.
        boxes: `(ships, 2 * cells, 4)`: each position's top, left, bottom and right.
        valid: `(ships, 2 * cells)`: the positions on the board. A one-cell ship lies only across.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, self.margin = rules, int(not rules.touching)
        self.lengths: Ints = _frozen(np.array(rules.lengths))
        self.grid = Grid.of(rules.rows, rules.cols)
        down, bows = np.divmod(np.arange(2 * rules.cells), rules.cells)
        sides = on_arrays(box_at)(down, *np.divmod(bows, rules.cols), self.lengths[:, None])
        self.boxes: Ints = _frozen(np.stack(np.broadcast_arrays(*sides), axis=-1))
        inside = (sides[2] < rules.rows) & (sides[3] < rules.cols)
        self.valid: Bools = _frozen(inside & (self.lengths[:, None] > down))

    def __reduce__(self) -> tuple[object, tuple[Rules]]:
        return placements, (self.rules,)

    @cached_property
    def cells(self) -> list[Ints]:
        """For each ship, `(2 * cells, length)`: each position's cells, or zeros if not `valid`."""
        down, bows = np.divmod(np.arange(2 * self.rules.cells)[:, None], self.rules.cells)
        strides = np.where(down, self.rules.cols, 1)
        return [
            _frozen((bows + strides * np.arange(length)) * valid[:, None])
            for length, valid in zip(self.lengths, self.valid, strict=True)
        ]

    @cached_property
    def packed(self) -> Ints:
        """`(ships, 2 * cells, 2)`: each position's hull and berth, for `clash`."""
        words: Ints = np.stack(on_arrays(pack)(np.moveaxis(self.boxes, -1, 0), self.margin), -1)
        return _frozen(words)

    @cached_property
    def rim(self) -> Ints:
        """`(rows, cols)`: each cell's distance from the nearest edge."""
        row, col = np.indices((self.rules.rows, self.rules.cols))
        return _frozen(np.asarray(np.min([row, col, row[::-1], col[:, ::-1]], axis=0)))

    def cells_of(self, ship: int, position: int) -> list[int]:
        """Return the cells of one valid position, bow first."""
        cells: list[int] = self.cells[ship][position].tolist()
        return cells

    def coverage(self, ship: int) -> Bools:
        """Return `(2 * cells, cells)`: the cells that each of a ship's valid positions covers."""
        covered = np.zeros((2 * self.rules.cells, self.rules.cells), np.bool_)
        np.put_along_axis(covered, self.cells[ship], self.valid[ship, :, None], axis=1)
        return covered

    def occupancy(self, layouts: Ints) -> Bools:
        """Return `(count, cells)`: the cells that each layout covers."""
        covered = np.zeros((len(layouts), self.rules.cells), np.bool_)
        for ship, cells in enumerate(self.cells):
            np.put_along_axis(covered, cells[layouts[:, ship]], True, axis=1)
        return covered

    def pair_gaps(self, layouts: Ints) -> Ints:
        """Return `(..., pairs)` gaps, in the order of `np.triu_indices(ships, 1)`.

        Two ships clash if their gap is at most `margin`.
        """
        boxes = self.boxes[np.arange(len(self.lengths)), layouts]
        one, other = np.triu_indices(len(self.lengths), 1)
        return gaps(boxes[..., one, :], boxes[..., other, :])

    def mirror_images(self, layouts: Ints) -> Ints:
        """Return `(count, 4 or 8, ships)`: the layouts under each symmetry of the board."""
        rules = self.rules
        down, bows = np.divmod(layouts, rules.cells)
        sterns = bows + (self.lengths - 1) * np.where(down, rules.cols, 1)
        turns = symmetries(rules.rows, rules.cols)
        one, other = turns[:, bows], turns[:, sterns]
        images = np.minimum(one, other) + rules.cells * (abs(one - other) >= rules.cols)
        return np.asarray(np.moveaxis(images, 0, -2))

    def spread(self, weights: Floats) -> Floats:
        """Sum weights over the positions that cover each cell. Invalid positions must weigh 0.

        `(batch, ships, 2 * cells)` gives `(batch, cells)`. On the padded board,
        `(batch, ships, 2, size)` gives maps. The sums are float64.
        """
        stride = self.grid.width if weights.ndim == 4 else self.rules.cols
        size = self.grid.size if weights.ndim == 4 else self.rules.cells
        sums = np.zeros((len(weights), size))
        by_direction = weights.reshape(len(weights), len(self.lengths), 2, size)
        _spread(np.ascontiguousarray(by_direction), self.lengths, stride, sums)
        return sums


@lru_cache(maxsize=64)
def placements(rules: Rules) -> Placements:
    """Return the table for `rules`."""
    return Placements(rules)


def gaps(first: Ints, second: Ints) -> Ints:
    """Return the king's moves between `(..., 4)` boxes: 1 if they touch, less if they overlap."""
    return np.asarray(on_arrays(gap)(np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)))


def _frozen(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


@lean_kernel
def _spread(weights: Floats, lengths: Ints, stride: int, sums: Floats) -> None:
    games, ships, _, size = weights.shape
    for game in range(games):
        for ship in range(ships):
            for down in range(2):
                step, row = stride if down else 1, weights[game, ship, down]
                # Last part first: each cell then takes its terms in the order of their bows.
                for part in range(lengths[ship] - 1, -1, -1):
                    shifted = sums[game, part * step :]
                    for bow in range(size - part * step):
                        shifted[bow] += row[bow]
