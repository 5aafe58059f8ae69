"""Search plans: soft hitting sets of the hidden ships' positions, found by mean-field iteration.

A cell's gain is what it would find that neither the rest of the plan nor the shots that finish
wounded ships would. Cells drift into the plan or out as their gain is over or under a price, and
so settle into lattices that suit both the ships afloat and the holes in the board.
"""

import numpy as np

from battleship_env.arrays import Floats, Ints
from battleship_env.internal import kernel

ITERATIONS = 13
CERTAIN = np.float32(0.97)  # no cell is planned more surely, so that it can still be displaced
ONE, HALF, TINY = np.float32(1), np.float32(0.5), np.float32(1e-20)


def plan_searches(hidden: Floats, wounded: Floats, price: float, width: int) -> Floats:
    """Return a map of how surely each cell belongs to the plan, from 0 to 1.

    Args:
        hidden: The value of finding each position, by length: `(batch, longest + 1, 2, size)`.
        wounded: A map of the probability of a ship that is already hit.
        price: The gain that earns a place, as a share of the best cell's on its own.
        width: The padded board's.
    """
    lengths = np.arange(hidden.shape[1])
    longest = (hidden.reshape(*hidden.shape[:2], -1).any(axis=2) * lengths).max(axis=1)
    plans, not_wounded = np.zeros(wounded.shape, np.float32), ONE - np.minimum(wounded, CERTAIN)
    _iterate(hidden, longest, not_wounded, np.float32(price), width, plans)
    return plans


@kernel
def _iterate(
    hidden: Floats, longest: Ints, not_wounded: Floats, price: np.float32, width: int, plans: Floats
) -> None:
    """Move each cell of the empty `plans` halfway to what its gain earns it, again and again.

    A position stays undetected if all its cells stay unshot. That probability is the one of the
    position a cell shorter times one more factor, so all lengths share their passes over the board.
    No plan helps to find a one-cell ship.
    """
    size = plans.shape[1]
    work = np.ones((3 + hidden.shape[1], size + hidden.shape[1] * width), np.float32)
    unshot, found, running, undetected = work[0], work[1], work[2], work[3:]
    for game in range(len(plans)):
        scale = ONE
        for iteration in range(ITERATIONS if longest[game] > 1 else 0):
            for cell in range(size):
                unshot[cell], found[cell] = (ONE - plans[game, cell]) * not_wounded[game, cell], 0
            for down in range(hidden.shape[2]):
                stride = width if down else 1
                for bow in range(size):
                    running[bow] = unshot[bow]
                for length in range(2, longest[game] + 1):
                    stern = np.uint32((length - 1) * stride)  # unsigned, so that loops vectorise
                    for bow in range(size):
                        running[bow] *= unshot[stern + bow]
                        undetected[length, bow] = running[bow] * hidden[game, length, down, bow]
                for bow in range(size):
                    running[bow] = 0
                for length in range(longest[game], 1, -1):
                    stern = np.uint32((length - 1) * stride)
                    for bow in range(size):
                        running[bow] += undetected[length, bow]
                        found[stern + bow] += running[bow]
                for bow in range(size):
                    found[bow] += running[bow]
            if iteration == 0:
                best = TINY
                for cell in range(size):
                    best = max(best, found[cell] / unshot[cell])
                scale = ONE / (price * best)
            for cell in range(size):
                odds = scale * found[cell] / unshot[cell]
                odds *= odds
                odds *= odds  # the fourth power, which makes a plan follow its gains steeply
                plans[game, cell] = HALF * (plans[game, cell] + CERTAIN * odds / (ONE + odds))
