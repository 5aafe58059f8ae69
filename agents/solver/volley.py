"""Choosing a volley as a whole.

The likeliest cells make a poor volley, since they tend to find the same ship twice. A volley is
valued by what it does to each position that a ship may have, and each of its shots in turn moves to
the cell where it adds most to the others.
"""

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.jit import kernel

from .evidence import Evidence

PASSES = 3
P = np.array([2.0, 1.0, 0.3, 0.0, 0.0, 0.0])


@kernel
def plan_volley(
    chances: Floats, evidence: Evidence, called: Bools, shots: int, appeal: Floats, p: Floats
) -> Bools:
    """Return the `shots` open cells that best complete the volley begun in `called`."""
    volley, cols = called.copy(), called.shape[1]
    cells = np.full(shots, -1)
    for _ in range(PASSES):
        for shot in range(shots):
            if cells[shot] >= 0:
                volley[divmod(cells[shot], cols)] = False
            gains = _gains(chances, evidence, volley, appeal, p)
            cells[shot] = gains.argmax()
            volley[divmod(cells[shot], cols)] = True
    return volley & ~called


@kernel
def _gains(chances: Floats, evidence: Evidence, volley: Bools, appeal: Floats, p: Floats) -> Floats:
    ships, _, rows, cols = chances.shape
    gains = np.zeros((rows, cols))
    for ship, down, top, left in np.ndindex(ships, 2, rows, cols):
        chance, length = chances[ship, down, top, left], evidence.lengths[ship]
        if not (chance and evidence.afloat[ship]):
            continue
        hits = calls = 0
        for part in range(length):
            hits += evidence.hit[top + part * down, left + part * (1 - down)]
            calls += volley[top + part * down, left + part * (1 - down)]
        if hits:
            worth = 1.0 + p[3] * (hits + calls + 1 == length) + p[4] * (calls == 0)
        else:
            worth = p[2] if calls else p[0] * (2 / length) ** p[1]
        for part in range(length):
            row, col = top + part * down, left + part * (1 - down)
            gains[row, col] += chance * worth * (1 if hits or calls else appeal[row, col])
    for row, col in np.ndindex(rows, cols):
        if volley[row, col] or not evidence.is_open[row, col]:
            gains[row, col] = -1
    return gains
