"""The smallest sets of shots that are sure to find a two-cell ship.

Such a ship lies on an edge of the graph of open cells, so the sets are the graph's minimum vertex
covers. The graph is bipartite, like a chessboard, and one maximum matching shows them all: a cell
is in no smallest cover just when some maximum matching leaves it out.
"""

import numpy as np

from battleship_env.arrays import Bools, Ints
from battleship_env.jit import kernel

NOBODY = -1


@kernel
def smallest_covers(is_open: Bools) -> Bools:
    """Return the cells in some smallest cover of each board's open pairs: `(batch, rows, cols)`."""
    covering = is_open.copy()
    for game in range(len(covering)):
        flat = covering[game].ravel()
        mates = np.full(len(flat), NOBODY)
        for cell in range(len(flat)):
            if flat[cell] and mates[cell] == NOBODY:
                _match(cell, flat, mates, is_open.shape[2])
    return covering


@kernel
def _match(root: int, covering: Bools, mates: Ints, cols: int) -> None:
    """Grow the matching along an alternating path from `root`.

    If there is none, each cell that the paths reach could be left out in the root's stead.
    """
    parents, queue = np.full(len(mates), NOBODY), np.full(len(mates), root)
    head, tail = 0, 1
    while head < tail:
        cell = queue[head]
        head += 1
        for other in (cell - cols, cell + cols, cell - 1, cell + 1):
            in_line = other // cols == cell // cols or other % cols == cell % cols
            if not (in_line and 0 <= other < len(mates)):
                continue
            if not covering[other] or parents[other] != NOBODY:
                continue
            parents[other] = cell
            if mates[other] == NOBODY:
                while other != NOBODY:
                    parent = parents[other]
                    mates[other], mates[parent], other = parent, other, mates[parent]
                return
            queue[tail] = mates[other]
            tail += 1
    for index in range(tail):
        covering[queue[index]] = False
