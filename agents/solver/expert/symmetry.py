"""The canonical orientation of an observation, so that mirror images are judged alike."""

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import AFLOAT, SHOTS_LEFT, kernel


@kernel
def to_canonical(batch: Bytes, group: Ints) -> tuple[Bytes, Bools]:
    """Return the lexicographically first image of each `(planes, cells)` observation.

    Also return which of the `(symmetries, cells)` in `group` give it, as `(batch, symmetries)`.
    """
    count, planes, cells = batch.shape
    canonical, used = batch.copy(), np.full((count, len(group)), True)
    for game, plane in np.ndindex(count, planes):
        if plane in (AFLOAT, SHOTS_LEFT):  # lists, not maps
            continue
        tied = [symmetry for symmetry in range(len(group)) if used[game, symmetry]]
        for cell in range(cells):
            least = True
            for symmetry in tied:
                least &= not used[game, symmetry] or batch[game, plane, group[symmetry, cell]] != 0
            for symmetry in tied:
                used[game, symmetry] &= (batch[game, plane, group[symmetry, cell]] != 0) == least
            canonical[game, plane, cell] = least
    return canonical, used


@kernel
def from_canonical(values: Floats, group: Ints, used: Bools) -> Floats:
    """Undo `to_canonical` for `(batch, cells)` values of zero or more.

    If several symmetries give the same image, a cell takes the highest value among its images.
    """
    restored = np.zeros(values.shape)
    for game, symmetry in np.ndindex(used.shape):
        for cell in range(values.shape[1] if used[game, symmetry] else 0):
            source = group[symmetry, cell]
            restored[game, source] = max(restored[game, source], values[game, cell])
    return restored
