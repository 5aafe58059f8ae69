"""How good a shot looks without playing it out: a weighted sum of a few maps of the board.

The likeliest cell is seldom the best. A game lasts until the last ship is found, which is usually
the shortest, so a shot should also fit into an economical search of the whole board. A ship is
*hidden* until it is hit, and then *wounded*.
"""

import numpy as np

from battleship_env.arrays import Bools, Floats
from battleship_env.jit import kernel

from .cover import smallest_covers
from .evidence import Evidence
from .planning import plan_hunt

MAPS = 8
(
    CHANCE,  # of a hit, as a share of the highest
    WOUNDED,  # the chance of hitting a wounded ship
    SHORT_HIDDEN,  # the chance of hitting a hidden ship, times its extra urgency
    SHORT_WOUNDED,  # the same for a wounded ship
    OPEN,
    COVER,  # whether the cell is in a smallest cover of a hidden two-cell ship
    LONG_PLAN,  # whether it belongs to a thorough hunt
    SHORT_PLAN,  # whether it belongs to a hunt of a few shots
) = range(MAPS)
RINGS = 4
HERE, BESIDE, DIAGONAL, BEYOND = range(RINGS)  # `BEYOND` is the next cell past an open neighbour

URGENCY = np.array([0.0, 1, 4, 2, 1])  # what finding a ship is worth, by length; the last goes on
LONG_PRICE, SHORT_PRICE = 0.2, 0.6

# Thousandths of a shot saved by a unit of a map on a ring around the target, fitted by policy
# gradient to classic games. The columns are hunting and finishing while a two-cell ship is hidden,
# then hunting and finishing when none is.
_TERMS = {
    (CHANCE, HERE): (55, 179, 113, 224),
    (CHANCE, DIAGONAL): (3, -15, 3, 3),
    (WOUNDED, BESIDE): (0, -21, 0, -12),
    (SHORT_HIDDEN, HERE): (25, 79, 271, 175),
    (SHORT_WOUNDED, HERE): (0, 90, 0, 0),
    (OPEN, BESIDE): (14, 15, 4, 0),
    (OPEN, BEYOND): (5, 11, 3, 8),
    (COVER, HERE): (32, 4, 0, -31),
    (COVER, BESIDE): (-4, -13, 0, 7),
    (LONG_PLAN, HERE): (21, 17, 73, 39),
    (SHORT_PLAN, HERE): (74, 63, 50, 62),
}
_WEIGHTS = np.zeros((2, 2, MAPS, RINGS))
for (_kind, _ring), _columns in _TERMS.items():
    _WEIGHTS[:, :, _kind, _ring] = np.reshape(_columns, (2, 2)) / 1000


def judge_shots(chances: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
    """Return roughly the shots that each cell saves, up to a constant, and the maps behind that."""
    maps, hidden = _read_chances(chances, evidence)
    two_hidden = hidden[2:3].sum() / URGENCY[2]
    if two_hidden:
        maps[COVER] = min(two_hidden, 1) * smallest_covers(evidence.is_open)
    maps[LONG_PLAN] = plan_hunt(hidden, maps[WOUNDED], LONG_PRICE)
    maps[SHORT_PLAN] = plan_hunt(hidden, maps[WOUNDED], SHORT_PRICE)
    weights = _WEIGHTS[int(two_hidden < 0.5), int(maps[WOUNDED].any())]
    return _weigh(maps, weights, evidence.is_open), maps


@kernel
def _read_chances(chances: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
    """Return the maps up to `OPEN`, and the worth of each hidden position for `plan_hunt`."""
    ships, _, rows, cols = chances.shape
    maps, hidden = (
        np.zeros((MAPS, rows, cols)),
        np.zeros((max(evidence.lengths) + 1, 2, rows * cols)),
    )
    likeliest = 1e-30
    for ship, down, top, left in np.ndindex(ships, 2, rows, cols):
        chance, length = chances[ship, down, top, left], evidence.lengths[ship]
        if not (chance and evidence.afloat[ship]):
            continue
        urgency, wounded = URGENCY[min(length, len(URGENCY) - 1)], False
        for part in range(length):
            wounded |= evidence.hit[top + part * down, left + part * (1 - down)]
        if not wounded:
            hidden[length, down, top * cols + left] += chance * urgency
        for part in range(length):
            row, col = top + part * down, left + part * (1 - down)
            if evidence.is_open[row, col]:
                maps[CHANCE, row, col] += chance
                maps[WOUNDED, row, col] += chance * wounded
                maps[SHORT_WOUNDED if wounded else SHORT_HIDDEN, row, col] += chance * (urgency - 1)
                likeliest = max(likeliest, maps[CHANCE, row, col])
    for row, col in np.ndindex(rows, cols):
        maps[CHANCE, row, col] /= likeliest
        maps[OPEN, row, col] = evidence.is_open[row, col]
    return maps, hidden


@kernel
def _weigh(maps: Floats, weights: Floats, is_open: Bools) -> Floats:
    """Sum the maps on each cell and on the rings around it, weighted by `(maps, rings)`."""
    (rows, cols), rim = is_open.shape, 2
    rings = np.zeros((RINGS, rows + 2 * rim, cols + 2 * rim))
    for kind, ring in np.ndindex(MAPS, RINGS):
        for row in range(rows if weights[kind, ring] else 0):
            for col in range(cols):
                rings[ring, row + rim, col + rim] += weights[kind, ring] * maps[kind, row, col]
    scores = np.zeros((rows, cols))
    for row, col in np.ndindex(rows, cols):
        y, x = row + rim, col + rim
        scores[row, col] = rings[HERE, y, x]
        for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            scores[row, col] += rings[BESIDE, y + dy, x + dx]
            scores[row, col] += rings[DIAGONAL, y + dy + dx, x + dx - dy]
            beyond = rings[BEYOND, y + 2 * dy, x + 2 * dx]
            if beyond and is_open[row + dy, col + dx]:
                scores[row, col] += beyond
    return scores
