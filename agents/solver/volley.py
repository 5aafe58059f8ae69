"""Choosing a volley as a whole.

The likeliest cells make a poor volley, since they tend to find the same ship twice. So a volley is
valued by what it does to each position that a ship may have, and each of its shots in turn moves to
the cell where it adds most to the others.
"""

import numpy as np

from battleship_env.arrays import Bools, Floats
from battleship_env.jit import kernel

from .evidence import Evidence

PASSES = 2
# What a hit is worth, as a volley's first on that ship and as a further one. Finding a ship counts
# most, since it can then be finished while the hunt for the others goes on.
FIRST_ON_HIDDEN, FURTHER_ON_HIDDEN = 9.0, 0.3  # the first is divided by the root of the length
FIRST_ON_WOUNDED, FURTHER_ON_WOUNDED = 1.0, 0.7
COLOUR_BONUS = 0.75  # for hunting on one colour while a two-cell ship is hidden


def plan_volley(chances: Floats, evidence: Evidence, called: Bools, shots: int) -> Bools:
    """Return the `shots` open cells that best complete the volley begun in `called`."""
    volley, cells = called.copy(), np.zeros(shots, np.int64)
    colour = np.indices(called.shape).sum(axis=0) % 2 == 0
    if (evidence.is_open & colour).sum() > (evidence.is_open & ~colour).sum():
        colour = ~colour
    for turn, shot in np.ndindex(PASSES, shots):
        if turn:
            volley.flat[cells[shot]] = False
        cells[shot] = _gains(chances, evidence, volley, colour).argmax()
        volley.flat[cells[shot]] = True
    return volley & ~called


@kernel
def _gains(chances: Floats, evidence: Evidence, volley: Bools, colour: Bools) -> Floats:
    """Return the worth that each cell would add to a volley, or -1 if it cannot join."""
    ships, _, rows, cols = chances.shape
    gains, on_hidden, two_hidden = np.zeros((rows, cols)), np.zeros((rows, cols)), 0.0
    for ship, down, top, left in np.ndindex(ships, 2, rows, cols):
        chance, length = chances[ship, down, top, left], evidence.lengths[ship]
        if not chance:
            continue
        wounded = tried = False
        for part in range(length):
            wounded |= evidence.hit[top + part * down, left + part * (1 - down)]
            tried |= volley[top + part * down, left + part * (1 - down)]
        if wounded:
            worth = FURTHER_ON_WOUNDED if tried else FIRST_ON_WOUNDED
        else:
            worth = FURTHER_ON_HIDDEN if tried else FIRST_ON_HIDDEN / np.sqrt(length)
            two_hidden += chance * (length == 2)
        for part in range(length):
            row, col = top + part * down, left + part * (1 - down)
            gains[row, col] += chance * worth
            on_hidden[row, col] += chance * worth * (not wounded)
    for row, col in np.ndindex(rows, cols):
        gains[row, col] += (
            COLOUR_BONUS * min(two_hidden, 1) * colour[row, col] * on_hidden[row, col]
        )
        if volley[row, col] or not evidence.is_open[row, col]:
            gains[row, col] = -1
    return gains
