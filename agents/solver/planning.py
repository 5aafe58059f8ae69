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


@kernel
def plan_hunt(hidden: Floats, wounded: Floats, price: float) -> Floats:
    """Return how surely each cell belongs to the plan: `(rows, cols)`, from 0 to 1.

    Args:
        hidden: What finding each position is worth, by length: `(longest + 1, 2, rows * cols)`.
        wounded: Each cell's chance of holding a ship already hit, `(rows, cols)`.
        price: The yield that earns a place, as a share of the best cell's on its own.
    """
    anyway = wounded.ravel()
    plan, spared, found = np.zeros(len(anyway)), np.zeros(len(anyway)), np.zeros(len(anyway))
    best = 1e-30
    for turn in range(ROUNDS):
        for cell in range(len(plan)):
            spared[cell], found[cell] = (1 - plan[cell]) * (1 - min(anyway[cell], CERTAIN)), 0
        _sum_escapes(hidden, spared, wounded.shape[1], found)
        for cell in range(len(plan) if turn == 0 else 0):
            best = max(best, found[cell] / spared[cell])
        for cell in range(len(plan)):
            odds = (found[cell] / (spared[cell] * price * best)) ** SHARPNESS
            plan[cell] = (plan[cell] + CERTAIN * odds / (1 + odds)) / 2
    return plan.reshape(wounded.shape)


@kernel
def _sum_escapes(hidden: Floats, spared: Floats, cols: int, totals: Floats) -> None:
    """Add to each cell the worth of the positions over it, times their chance of being spared."""
    escapes = np.zeros(len(spared))
    for length in range(1, len(hidden)):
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
