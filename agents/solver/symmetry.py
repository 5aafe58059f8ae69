"""Turning observations to a standard orientation, so that mirror images are judged alike."""

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.jit import kernel
from battleship_env.observation import Plane

AFLOAT, SHOTS_LEFT = int(Plane.AFLOAT), int(Plane.SHOTS_LEFT)


@kernel
def standardise(batch: Bytes, turns: Ints) -> tuple[Bytes, Bools]:
    """Return the first image of each `(planes, cells)` in dictionary order, and the turns to it."""
    count, planes, cells = batch.shape
    standard, giving = batch.copy(), np.full((count, len(turns)), True)
    for game, plane in np.ndindex(count, planes):
        if plane in (AFLOAT, SHOTS_LEFT):  # lists, not maps
            continue
        rivals = [turn for turn in range(len(turns)) if giving[game, turn]]
        for cell in range(cells):
            least = True
            for turn in rivals:
                least &= not giving[game, turn] or batch[game, plane, turns[turn, cell]] != 0
            for turn in rivals:
                giving[game, turn] &= (batch[game, plane, turns[turn, cell]] != 0) == least
            standard[game, plane, cell] = least
    return standard, giving


@kernel
def turn_back(values: Floats, turns: Ints, giving: Bools) -> Floats:
    """Undo `standardise` for `(batch, cells)` values of zero or more.

    If several turns give the same image, a cell takes the highest value among its mirror images.
    """
    restored = np.zeros(values.shape)
    for game, turn in np.ndindex(giving.shape):
        for cell in range(values.shape[1] if giving[game, turn] else 0):
            source = turns[turn, cell]
            restored[game, source] = max(restored[game, source], values[game, cell])
    return restored
