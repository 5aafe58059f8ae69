"""Choosing a volley as a whole.

The likeliest cells make a poor volley, since they tend to find the same ship twice. So a volley is
valued by what it does to each position that a ship may have, and each of its shots in turn moves to
the cell where it adds most to the others.
"""

import math

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.jit import kernel

from .evidence import Evidence

PASSES = 2
# What a hit is worth, as a volley's first on that ship and as a further one. Finding a ship counts
# most, since it can then be finished while the hunt for the others goes on. Valuing that more still
# saves shots but loses duels, where each late sinking leaves the enemy a larger volley.
FIRST_ON_HIDDEN, FURTHER_ON_HIDDEN = 2.5, 0.3  # the first is divided by the root of the length
FIRST_ON_WOUNDED, FURTHER_ON_WOUNDED = 1.0, 0.7
COLOUR_BONUS = 0.75  # for hunting on one colour while a two-cell ship is hidden


@kernel
def plan_volleys(chances: Floats, evidence: Evidence, called: Bools, shots_left: Ints) -> Bools:
    """Return the volleys begun in `called`, `(batch, rows, cols)`, each with its shots added."""
    _, is_open, hit, lengths, _ = evidence
    volleys = called.copy()
    for game, shots in enumerate(shots_left):
        volley, cells = volleys[game].ravel(), np.full(shots, 0)
        colour = _emptier_colour(is_open[game])
        for turn, shot in np.ndindex(PASSES, shots):
            if turn:
                volley[cells[shot]] = False
            gains = _gains(chances[game], is_open[game], hit[game], lengths, volleys[game], colour)
            cells[shot] = gains.ravel().argmax()
            volley[cells[shot]] = True
    return volleys


@kernel
def _emptier_colour(is_open: Bools) -> int:
    """Return the chessboard colour, 0 or 1, that has fewer open cells."""
    surplus = 0
    for row, col in np.ndindex(is_open.shape):
        if is_open[row, col]:
            surplus += -1 if (row + col) % 2 else 1
    return int(surplus > 0)


@kernel
def _gains(
    chances: Floats, is_open: Bools, hit: Bools, lengths: Ints, volley: Bools, colour: int
) -> Floats:
    """Return the worth that each cell would add to one volley, or -1 if it cannot join."""
    ships, _, rows, cols = chances.shape
    gains, on_hidden, two_hidden = np.zeros((rows, cols)), np.zeros((rows, cols)), 0.0
    for ship, down, top, left in np.ndindex(ships, 2, rows, cols):
        chance, length = chances[ship, down, top, left], lengths[ship]
        if not chance:
            continue
        wounded = tried = False
        for part in range(length):
            wounded |= hit[top + part * down, left + part * (1 - down)]
            tried |= volley[top + part * down, left + part * (1 - down)]
        if wounded:
            worth = FURTHER_ON_WOUNDED if tried else FIRST_ON_WOUNDED
        else:
            worth = FURTHER_ON_HIDDEN if tried else FIRST_ON_HIDDEN / math.sqrt(length)
            two_hidden += float(chance) if length == 2 else 0.0
        for part in range(length):
            row, col = top + part * down, left + part * (1 - down)
            gains[row, col] += chance * worth
            on_hidden[row, col] += chance * worth * (not wounded)
    for row, col in np.ndindex(rows, cols):
        if (row + col) % 2 == colour:
            gains[row, col] += COLOUR_BONUS * min(two_hidden, 1) * on_hidden[row, col]
        if volley[row, col] or not is_open[row, col]:
            gains[row, col] = -1
    return gains
