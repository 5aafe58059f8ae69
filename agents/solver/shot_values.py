"""How good a shot looks without playing it out: a weighted sum of a few maps of the board.

The likeliest cell is seldom the best. A game lasts until the last ship is found, which is usually
the shortest, so a shot should also fit into an economical search of the whole board. A ship is
*hidden* until it is hit, and then *wounded*.
"""

import numpy as np

from battleship_env.arrays import Floats
from battleship_env.jit import kernel

from .cover import smallest_covers
from .evidence import Evidence
from .planning import TINY, plan_hunts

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
RIM = 2  # how far the rings reach

URGENCY = np.array([0.0, 1, 4, 2, 1])  # what finding a ship is worth, by length; the last goes on
LONG_PRICE, SHORT_PRICE = 0.2, 0.6
TRACE = 0.1  # rough chances can show this much of a wounded ship where there is none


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
_WITH_NO_TWO_HIDDEN = _weights(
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


def estimate_savings(chances: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
    """Return roughly the shots that each cell saves, and the maps behind that.

    The first is `(batch, rows, cols)`, up to a constant for each board, and minus infinity on a
    cell that cannot hold a ship, or a wounded one if there is any. The maps are
    `(maps, batch, rows, cols)`.
    """
    maps, hidden = _read_chances(chances, evidence)
    ones, twos = (hidden[:, length].sum(axis=(1, 2)) / URGENCY[length] for length in (1, 2))
    maps[COVER] = twos.clip(max=1)[:, None, None] * smallest_covers(evidence.is_open)
    maps[LONG_PLAN] = plan_hunts(hidden, maps[WOUNDED], LONG_PRICE)
    maps[SHORT_PLAN] = plan_hunts(hidden, maps[WOUNDED], SHORT_PRICE)
    finishing, apart = maps[WOUNDED].max(axis=(1, 2)) > TRACE, ones * evidence.margin > 0
    phases = finishing.astype(np.int64)
    weights = _WITH_NO_TWO_HIDDEN[phases]
    for chosen, table in ((twos >= 0.5, _WITH_A_TWO_HIDDEN), (apart, _WITH_A_ONE_APART)):
        weights[chosen] = table[phases[chosen]]
    worthwhile = np.where(finishing[:, None, None], maps[WOUNDED], maps[CHANCE]) > 0
    return np.where(worthwhile, _weigh(maps, weights), -np.inf), maps


@kernel
def _read_chances(chances: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
    """Return the maps up to `OPEN`, and the worth of each hidden position for `plan_hunts`."""
    batch, ships, _, rows, cols = chances.shape
    _, is_open, hit, lengths, _ = evidence
    maps = np.zeros((MAPS, batch, rows, cols))
    hidden = np.zeros((batch, max(max(lengths), 2) + 1, 2, rows * cols))
    for game, ship, down, top, left in np.ndindex(batch, ships, 2, rows, cols):
        chance, length = chances[game, ship, down, top, left], int(lengths[ship])
        if not chance:
            continue
        urgency, wounded = URGENCY[min(length, len(URGENCY) - 1)], False
        for part in range(length):
            wounded |= hit[game, top + part * down, left + part * (1 - down)]
        if not wounded:
            hidden[game, length, down, top * cols + left] += chance * urgency
        short = SHORT_WOUNDED if wounded else SHORT_HIDDEN
        for part in range(length):
            row, col = top + part * down, left + part * (1 - down)
            if is_open[game, row, col]:
                maps[CHANCE, game, row, col] += chance
                maps[WOUNDED, game, row, col] += chance * wounded
                maps[short, game, row, col] += chance * (urgency - 1)
    for game in range(batch):
        likeliest = max(max(maps[CHANCE, game].ravel()), TINY)
        for row, col in np.ndindex(rows, cols):
            maps[CHANCE, game, row, col] /= likeliest
            maps[OPEN, game, row, col] = is_open[game, row, col]
    return maps, hidden


@kernel
def _weigh(maps: Floats, weights: Floats) -> Floats:
    """Sum the maps on each cell and on the rings around it, weighted by `(batch, maps, rings)`."""
    _, batch, rows, cols = maps.shape
    scores = np.zeros((batch, rows, cols))
    for game in range(batch):
        rings = np.zeros((RINGS, rows + 2 * RIM, cols + 2 * RIM))
        for kind, ring in np.ndindex(MAPS, RINGS):
            weight = weights[game, kind, ring]
            for row, col in np.ndindex(rows if weight else 0, cols):
                rings[ring, row + RIM, col + RIM] += weight * maps[kind, game, row, col]
        for row, col in np.ndindex(rows, cols):
            y, x = row + RIM, col + RIM
            score = rings[HERE, y, x]
            for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                score += rings[BESIDE, y + dy, x + dx] + rings[DIAGONAL, y + dy + dx, x + dx - dy]
                beyond = rings[BEYOND, y + 2 * dy, x + 2 * dx]  # zero off the board
                if beyond and maps[OPEN, game, row + dy, col + dx]:
                    score += beyond
            scores[game, row, col] = score
    return scores
