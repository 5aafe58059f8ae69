"""The smallest sets of shots that are sure to find a two-cell ship.

Such a ship lies on an edge of the graph of open cells, so the sets are the graph's minimum vertex
covers. The graph is bipartite, like a chessboard, and one maximum matching shows them all: a cell
is in no minimum cover just when some maximum matching leaves it out.
"""

import numpy as np

from battleship_env.arrays import NOBODY, Bools, Ints
from battleship_env.internal import lean_kernel


def minimum_covers(is_open: Bools, width: int) -> Bools:
    """Return a map of the cells that are in some minimum cover of the open pairs."""
    covering = is_open.copy()
    _match(covering, width, np.empty((4, is_open.shape[1]), np.int64))
    return covering


@lean_kernel
def _match(covering: Bools, width: int, work: Ints) -> None:
    """Grow each game's matching along an alternating path from each unmatched cell, the root.

    If there is no such path, each cell that the search reaches could be left out in the root's
    stead. A neighbour with a negative index lies in the spare row at the other end of the map.
    """
    mates, parents, reached_from, queue = work[0], work[1], work[2], work[3]
    for game in range(len(covering)):
        for cell in range(len(mates)):
            mates[cell] = reached_from[cell] = NOBODY
        for root in range(len(mates)):
            if not covering[game, root] or mates[root] != NOBODY:
                continue
            queue[0], head, tail, end = root, 0, 1, NOBODY
            while head < tail and end == NOBODY:
                cell = queue[head]
                head += 1
                for other in (cell + 1, cell + width, cell - 1, cell - width):
                    if covering[game, other] and reached_from[other] != root:
                        reached_from[other], parents[other] = root, cell
                        if mates[other] == NOBODY:
                            end = other
                            break
                        queue[tail] = mates[other]
                        tail += 1
            for index in range(tail if end == NOBODY else 0):
                covering[game, queue[index]] = False
            while end != NOBODY:
                parent = parents[end]
                mates[end], mates[parent], end = parent, end, mates[parent]
