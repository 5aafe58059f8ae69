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


def _weights(terms: dict[tuple[int, int], tuple[int, int]]) -> Floats:
    """Spread a table of terms out to `(2, maps, rings)`, in shots."""
    weights = np.zeros((2, MAPS, RINGS))
    for (kind, ring), thousandths in terms.items():
        weights[:, kind, ring] = np.array(thousandths) / 1000
    return weights


# Thousandths of a shot saved by a unit of a map on a ring around the target: while hunting, and
# while a ship is wounded. They were fitted to simulated classic and ten-ship games.
_WITH_A_TWO_HIDDEN = _weights(
    {
        (CHANCE, HERE): (55, 179),
        (CHANCE, DIAGONAL): (3, -15),
        (WOUNDED, BESIDE): (0, -21),
        (SHORT_HIDDEN, HERE): (25, 79),
        (SHORT_WOUNDED, HERE): (0, 90),
        (OPEN, BESIDE): (14, 15),
        (OPEN, BEYOND): (5, 11),
        (COVER, HERE): (32, 4),
        (COVER, BESIDE): (-4, -13),
        (LONG_PLAN, HERE): (21, 17),
        (SHORT_PLAN, HERE): (74, 63),
    }
)
_WITHOUT = _weights(
    {
        (CHANCE, HERE): (113, 224),
        (CHANCE, DIAGONAL): (3, 3),
        (WOUNDED, BESIDE): (0, -12),
        (SHORT_HIDDEN, HERE): (271, 175),
        (OPEN, BESIDE): (4, 0),
        (OPEN, BEYOND): (3, 8),
        (COVER, HERE): (0, -31),
        (COVER, BESIDE): (0, 7),
        (LONG_PLAN, HERE): (73, 39),
        (SHORT_PLAN, HERE): (50, 62),
    }
)
# No plan finds a one-cell ship. Where ships may not touch, what pays instead is to leave alone the
# cells that a neighbour's sinking may clear for nothing.
_WITH_A_ONE_APART = _weights(
    {
        (CHANCE, HERE): (300, 0),
        (CHANCE, BESIDE): (-23, 0),
        (CHANCE, DIAGONAL): (-23, 0),
        (WOUNDED, HERE): (0, 1000),
        (OPEN, BESIDE): (-3, -120),
        (OPEN, DIAGONAL): (-36, 0),
    }
)


def judge_shots(chances: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
    """Return roughly the shots that each cell saves, up to a constant, and the maps behind that.

    A cell that is not worth considering gets minus infinity.
    """
    maps, hidden = _read_chances(chances, evidence)
    finishing, worthwhile = bool(maps[WOUNDED].any()), maps[CHANCE]
    if evidence.margin and hidden[1].any():
        weights = _WITH_A_ONE_APART
        worthwhile = maps[WOUNDED] if finishing else worthwhile
    else:
        two_hidden = hidden[2:3].sum() / URGENCY[2]
        weights = _WITH_A_TWO_HIDDEN if two_hidden >= 0.5 else _WITHOUT
        if two_hidden:
            maps[COVER] = min(two_hidden, 1) * smallest_covers(evidence.is_open)
        maps[LONG_PLAN] = plan_hunt(hidden, maps[WOUNDED], LONG_PRICE)
        maps[SHORT_PLAN] = plan_hunt(hidden, maps[WOUNDED], SHORT_PRICE)
    saved = _weigh(maps, weights[int(finishing)], evidence.is_open)
    return np.where(worthwhile > 0, saved, -np.inf), maps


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
