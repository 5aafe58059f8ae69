"""Plans for the hunt: sets of cells that find much between them, as a degree for each cell.

A cell's yield is what it would find that neither the rest of the plan nor the shots that finish
wounded ships would. Cells drift into the plan or out as their yield is over or under a price, and
so settle into lattices that suit both the ships afloat and the holes in the board.
"""

import numpy as np

from battleship_env.arrays import Floats
from battleship_env.jit import kernel

ROUNDS = 13
SHARPNESS = 4  # how steeply a cell's place in the plan follows its yield
CERTAIN = 0.97  # no cell is planned more surely, so that it can still be displaced
TINY = 1e-30


@kernel
def plan_hunts(hidden: Floats, wounded: Floats, price: float) -> Floats:
    """Return how surely each cell belongs to the plan: `(batch, rows, cols)`, from 0 to 1.

    Args:
        hidden: What finding each position is worth, by length: `(batch, longest + 1, 2, cells)`.
        wounded: Each cell's chance of holding a ship already hit, `(batch, rows, cols)`.
        price: The yield that earns a place, as a share of the best cell's on its own.
    """
    plans = np.zeros(wounded.shape)
    for game in range(len(plans)):
        _settle(hidden[game], wounded[game].ravel(), wounded.shape[2], price, plans[game].ravel())
    return plans


@kernel
def _settle(hidden: Floats, wounded: Floats, cols: int, price: float, plan: Floats) -> None:
    """Move each cell of a flat, empty `plan` halfway to what its yield earns it, round by round."""
    spared, found, best = np.zeros(len(plan)), np.zeros(len(plan)), TINY
    for turn in range(ROUNDS):
        for cell in range(len(plan)):
            spared[cell], found[cell] = (1 - plan[cell]) * (1 - min(wounded[cell], CERTAIN)), 0
        _sum_escapes(hidden, spared, cols, found)
        if turn == 0:
            for cell in range(len(plan)):
                best = max(best, found[cell] / spared[cell])
        for cell in range(len(plan)):
            odds = (found[cell] / (spared[cell] * price * best)) ** SHARPNESS
            plan[cell] = (plan[cell] + CERTAIN * odds / (1 + odds)) / 2


@kernel
def _sum_escapes(hidden: Floats, spared: Floats, cols: int, totals: Floats) -> None:
    """Add to each cell the worth of the positions over it, times their chance of being spared."""
    escapes = np.zeros(len(spared))
    for length in range(2, len(hidden)):  # one-cell ships are as likely under any plan
        for down in range(2):
            stride = cols if down else 1
            bows, any_hidden = len(spared) - (length - 1) * stride, False
            for bow in range(bows):
                escapes[bow] = hidden[length, down, bow]
                any_hidden |= escapes[bow] > 0
            if not any_hidden:
                continue
            # Unsigned offsets let these loops vectorise.
            for part in range(length):
                for bow in range(bows):
                    escapes[bow] *= spared[np.uint32(part * stride) + bow]
            for part in range(length):
                for bow in range(bows):
                    totals[np.uint32(part * stride) + bow] += escapes[bow]
