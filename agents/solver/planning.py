"""Plans for the hunt: sets of cells that find much between them, as a degree for each cell.

A cell's yield is what it would find that neither the rest of the plan nor the shots that finish
wounded ships would. Cells drift into the plan or out as their yield is over or under a price, and
so settle into lattices that suit both the ships afloat and the holes in the board.
"""

import numpy as np

from battleship_env.arrays import Floats, Ints
from battleship_env.jit import kernel

from .grid import Grid

ROUNDS = 13
CERTAIN = np.float32(0.97)  # no cell is planned more surely, so that it can still be displaced
ONE, HALF, TINY = np.float32(1), np.float32(0.5), np.float32(1e-20)


def plan_hunts(hidden: Floats, wounded: Floats, price: float, grid: Grid) -> Floats:
    """Return a map of how surely each cell belongs to the plan, from 0 to 1.

    Args:
        hidden: What finding each position is worth, by length: `(batch, longest + 1, 2, size)`.
        wounded: A map of the chance of a ship that is already hit.
        price: The yield that earns a place, as a share of the best cell's on its own.
        grid: The board.
    """
    lengths = np.arange(hidden.shape[1])
    longest = (hidden.reshape(*hidden.shape[:2], -1).any(axis=2) * lengths).max(axis=1)
    plans = np.zeros(wounded.shape, np.float32)
    spared, found = np.ones((2, grid.size + len(lengths) * grid.width), np.float32)
    work = spared, found, np.empty(hidden.shape[1:], np.float32), np.empty(grid.size, np.float32)
    unhurt = ONE - np.minimum(wounded, CERTAIN)
    _settle(hidden, longest, unhurt, np.float32(price), grid.width, ROUNDS, *work, plans)
    return plans


@kernel
def _settle(
    hidden: Floats,
    longest: Ints,
    unhurt: Floats,
    price: np.float32,
    width: int,
    rounds: int,
    spared: Floats,
    found: Floats,
    escapes: Floats,
    running: Floats,
    plans: Floats,
) -> None:
    """Move each cell of the empty `plans` halfway to what its yield earns it, round by round.

    A position escapes if all its cells are spared. That chance is the one of the position a cell
    shorter times one more factor, so all lengths share their passes over the board. No plan helps
    to find a one-cell ship.
    """
    size = len(running)
    for game in range(len(plans)):
        scale = ONE
        for turn in range(rounds if longest[game] > 1 else 0):
            for cell in range(size):
                spared[cell], found[cell] = (ONE - plans[game, cell]) * unhurt[game, cell], 0
            for down in range(hidden.shape[2]):
                stride = width if down else 1
                for bow in range(size):
                    running[bow] = spared[bow]
                for length in range(2, longest[game] + 1):
                    stern = np.uint32((length - 1) * stride)  # unsigned, so that loops vectorise
                    for bow in range(size):
                        running[bow] *= spared[stern + bow]
                        escapes[length, down, bow] = running[bow] * hidden[game, length, down, bow]
                for bow in range(size):
                    running[bow] = 0
                for length in range(longest[game], 1, -1):
                    stern = np.uint32((length - 1) * stride)
                    for bow in range(size):
                        running[bow] += escapes[length, down, bow]
                        found[stern + bow] += running[bow]
                for bow in range(size):
                    found[bow] += running[bow]
            if turn == 0:
                best = TINY
                for cell in range(size):
                    best = max(best, found[cell] / spared[cell])
                scale = ONE / (price * best)
            for cell in range(size):
                odds = scale * found[cell] / spared[cell]
                odds *= odds
                odds *= odds  # the fourth power, which makes a plan follow its yields steeply
                plans[game, cell] = HALF * (plans[game, cell] + CERTAIN * odds / (ONE + odds))
