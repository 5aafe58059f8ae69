"""Turning observations to a standard orientation, so that mirror images are judged once."""

from functools import lru_cache

import numpy as np

from battleship_env.arrays import Bools, Bytes, Ints
from battleship_env.jit import kernel
from battleship_env.observation import Plane

AFLOAT, SHOTS_LEFT = int(Plane.AFLOAT), int(Plane.SHOTS_LEFT)


@lru_cache(maxsize=16)
def symmetries(rows: int, cols: int) -> Ints:
    """Return, for each way to turn or flip the board, the cell that lands on each cell."""
    grid = np.arange(rows * cols).reshape(rows, cols)
    grids = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if rows == cols:
        grids += [flipped.T for flipped in grids]
    return np.array([turned.ravel() for turned in grids])


@kernel
def standardise(planes: Bytes, turns: Ints) -> tuple[Bytes, Bools]:
    """Return the first image of `(planes, cells)` in dictionary order, and the turns that give it."""
    standard, giving = planes.copy(), np.full(len(turns), True)
    for plane, cell in np.ndindex(planes.shape):
        if plane in (AFLOAT, SHOTS_LEFT):  # lists, not maps
            continue
        least = True
        for turn in range(len(turns)):
            least &= not giving[turn] or planes[plane, turns[turn, cell]] != 0
        for turn in range(len(turns)):
            giving[turn] &= (planes[plane, turns[turn, cell]] != 0) == least
        standard[plane, cell] = least
    return standard, giving
