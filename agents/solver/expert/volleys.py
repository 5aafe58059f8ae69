"""Choosing a volley as a whole, greedily and then by coordinate ascent.

The likeliest cells make a poor volley, since they tend to find the same ship twice. So a volley is
valued by what it would do to each position that a ship may have, and each of its shots in turn
moves to the cell where it adds most to the others.
"""

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import lean_kernel

from ..evidence import Evidence

PASSES = 2
# The unit is a volley's first hit on a wounded ship, before the power and bonuses.
PARAMETERS = (
    "first hit on a hidden ship",
    "further hit on a hidden ship",
    "further hit on a wounded ship",
    "power of a hidden ship's length",  # which divides the value of its hits
    "power of a wounded ship's cells left",  # likewise
    "bonus for the hunting colour",  # a share of a first hit, while a two-cell ship is hidden
    "bonus for a sinking",
)
FIRST_HIDDEN, FURTHER_HIDDEN, FURTHER_WOUNDED, HIDDEN_POWER, WOUNDED_POWER, COLOUR, SINK = range(7)
FIRST, FURTHER, ON_COLOUR, SINKING = range(4)


class VolleyValues:
    """The value of volleys, each a map of the cells called, under `(batch, PARAMETERS)`."""

    def __init__(self, marginals: Floats, evidence: Evidence, parameters: Floats) -> None:
        self._marginals, self._evidence = marginals, evidence
        lengths, grid = evidence.lengths, evidence.grid
        # The value of a hit on a position: (batch, ships, hits so far, which hit it is).
        hits, fitted = np.arange(lengths.max() + 1), parameters.T[..., None, None]
        left, hidden = (lengths[:, None] - hits).clip(min=1), hits == 0
        scale = left ** -np.where(hidden, fitted[HIDDEN_POWER], fitted[WOUNDED_POWER])
        first = scale * np.where(hidden, fitted[FIRST_HIDDEN], 1)
        further = scale * np.where(hidden, fitted[FURTHER_HIDDEN], fitted[FURTHER_WOUNDED])
        twos = (marginals[:, lengths == 2] * (evidence.hits[:, lengths == 2] == 0)).sum((1, 2, 3))
        bonus = first * hidden * fitted[COLOUR] * twos.clip(max=1)[:, None, None]
        self._values = np.stack(np.broadcast_arrays(first, further, bonus, fitted[SINK]), axis=-1)
        # The hunt keeps to the chessboard colour that has fewer open cells.
        odd = np.add(*np.divmod(np.arange(grid.size), grid.width)) % 2 == 1
        is_open = evidence.is_open
        self._colour = odd == ((is_open & ~odd).sum(axis=1) > (is_open & odd).sum(axis=1))[:, None]

    def gains(self, volleys: Bools, games: Ints) -> Floats:
        """Return a map of the value that each cell would add to the volley, in some `games`."""
        gains, tables = np.zeros(volleys.shape), (self._values, self._colour)
        _add_gains(self._marginals, self._evidence, *tables, volleys, games, gains)
        return np.asarray(gains[games])

    def plan(self, called: Bools, shots_left: Ints) -> Bools:
        """Return the volleys begun in `called`, each with its remaining shots added."""
        volleys, cells = called.copy(), np.zeros((shots_left.max(initial=0), len(called)), np.int64)
        for turn, shot in np.ndindex(PASSES, len(cells)):
            games = np.flatnonzero(shots_left > max(shot, turn))  # a lone shot has no need to move
            if turn:
                volleys[games, cells[shot, games]] = False
            free = self._evidence.is_open[games] & ~volleys[games]
            cells[shot, games] = np.where(free, self.gains(volleys, games), -np.inf).argmax(axis=1)
            volleys[games, cells[shot, games]] = True
        return volleys

    def value(self, volley: Bools) -> float:
        """Return the value of a volley in the first game. Its order makes no difference."""
        so_far, total = np.zeros((1, len(volley)), np.bool_), 0.0
        for cell in np.flatnonzero(volley):
            total += self.gains(so_far, np.arange(1))[0, cell]
            so_far[0, cell] = True
        return float(total)


@lean_kernel
def _add_gains(
    marginals: Floats,
    evidence: Evidence,
    values: Floats,
    colour: Bools,
    volleys: Bools,
    games: Ints,
    gains: Floats,
) -> None:
    """Add to each cell the value of a hit there on each position, times its probability.

    A position earns one bonus from the volley's first hit on a cell of the hunting `colour`, and
    another from the hit that would leave it no cell.
    """
    for game in games:
        for ship, length in enumerate(evidence.lengths):
            for down in range(marginals.shape[2]):
                stride = evidence.grid.width if down else 1
                for bow in range(marginals.shape[3]):
                    mass = marginals[game, ship, down, bow]
                    if not mass:
                        continue
                    hits, tried, on_colour = evidence.hits[game, ship, down, bow], 0, False
                    for part in range(length):
                        cell = np.uint32(bow + part * stride)
                        tried += volleys[game, cell]
                        on_colour |= volleys[game, cell] & colour[game, cell]
                    value = values[game, ship, hits, FURTHER if tried else FIRST]
                    if hits + tried == length - 1:
                        value += values[game, ship, hits, SINKING]
                    bonus = 0.0 if on_colour else values[game, ship, hits, ON_COLOUR]
                    for part in range(length):
                        cell = np.uint32(bow + part * stride)
                        gains[game, cell] += mass * (value + bonus * colour[game, cell])
