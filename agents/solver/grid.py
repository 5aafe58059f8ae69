"""The flat, padded board on which the solver works.

Each row ends in a spare cell and a spare row follows the last, so a cell's neighbours are always
one or `width` places away, and nothing wraps round an edge. A *map* has shape `(batch, size)`. An
array over positions has shape `(batch, ships, 2, size)`: the ship, whether it points down, its bow.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

VECTOR = 32  # `size` is a multiple of this, so that loops over a map have no remainder


class Grid(NamedTuple):
    """A board's rows and columns, and the width and size of its maps."""

    rows: int
    cols: int
    width: int
    size: int

    @classmethod
    def of(cls, rows: int, cols: int) -> "Grid":
        """Return the grid for a board."""
        return cls(rows, cols, cols + 1, -(-(rows + 1) * (cols + 1) // VECTOR) * VECTOR)

    def board(self, maps: NDArray[Any]) -> NDArray[Any]:
        """Return a view of `(batch, size)` maps as `(batch, rows, cols)`."""
        return maps[:, : self.rows * self.width].reshape(-1, self.rows, self.width)[..., :-1]

    def pad(self, planes: NDArray[Any], dtype: type[np.generic] = np.bool_) -> NDArray[Any]:
        """Return a batch of planes, flat or not, as maps."""
        maps = np.zeros((len(planes), self.size), dtype)
        self.board(maps)[:] = planes.reshape(-1, self.rows, self.cols)
        return maps
