"""Choosing a volley as a whole.

The likeliest cells make a poor volley, since they tend to find the same ship twice. So a volley is
valued by what it would do to each position that a ship may have, and each of its shots in turn
moves to the cell where it adds most to the others.
"""

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.jit import lean_kernel

from .evidence import Evidence

PASSES = 2
# The unit is a volley's first hit on a wounded ship, before the power and bonuses.
CONSTANTS = (
    "first hit on a hidden ship",
    "further hit on a hidden ship",
    "further hit on a wounded ship",
    "power of a hidden ship's length",  # which divides the worth of its hits
    "power of a wounded ship's cells left",  # likewise
    "bonus for the hunting colour",  # a share of a first hit, while a two-cell ship is hidden
    "bonus for a sinking",
)
FIRST_HIDDEN, FURTHER_HIDDEN, FURTHER_WOUNDED, HIDDEN_POWER, WOUNDED_POWER, COLOUR, SINK = range(7)
FIRST, FURTHER, ON_COLOUR, SINKING = range(4)


class VolleyValues:
    """The worth of volleys in a batch of games. Volleys are maps of the cells called.

    Args:
        chances: The chance of each position.
        evidence: The observations.
        constants: Each game's `CONSTANTS`, `(batch, constants)`.
    """

    def __init__(self, chances: Floats, evidence: Evidence, constants: Floats) -> None:
        self._chances, self._evidence = chances, evidence
        lengths, grid = evidence.lengths, evidence.grid
        # The worth of a hit on a position: (batch, ships, hits so far, which hit it is).
        hits, constant = np.arange(lengths.max() + 1), constants.T[..., None, None]
        left, hidden = (lengths[:, None] - hits).clip(min=1), hits == 0
        scale = left ** -np.where(hidden, constant[HIDDEN_POWER], constant[WOUNDED_POWER])
        first = scale * np.where(hidden, constant[FIRST_HIDDEN], 1)
        further = scale * np.where(hidden, constant[FURTHER_HIDDEN], constant[FURTHER_WOUNDED])
        twos = (chances[:, lengths == 2] * (evidence.struck[:, lengths == 2] == 0)).sum((1, 2, 3))
        bonus = first * hidden * constant[COLOUR] * twos.clip(max=1)[:, None, None]
        self._worths = np.stack(np.broadcast_arrays(first, further, bonus, constant[SINK]), axis=-1)
        # The hunt keeps to the chessboard colour that has fewer open cells.
        odd = np.add(*np.divmod(np.arange(grid.size), grid.width)) % 2 == 1
        is_open = evidence.is_open
        self._colour = odd == ((is_open & ~odd).sum(axis=1) > (is_open & odd).sum(axis=1))[:, None]

    def gains(self, volleys: Bools, games: Ints) -> Floats:
        """Return a map of the worth that each cell would add to the volley, in some `games`."""
        evidence, gains = self._evidence, np.zeros(volleys.shape)
        board = evidence.struck, evidence.lengths, evidence.grid.width
        _add_gains(self._chances, *board, self._worths, self._colour, volleys, games, gains)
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

    def worth(self, volley: Bools) -> float:
        """Return the worth of a volley in the first game. Its order makes no difference."""
        so_far, total = np.zeros((1, len(volley)), np.bool_), 0.0
        for cell in np.flatnonzero(volley):
            total += self.gains(so_far, np.arange(1))[0, cell]
            so_far[0, cell] = True
        return float(total)


@lean_kernel
def _add_gains(
    chances: Floats,
    struck: Bytes,
    lengths: Ints,
    width: int,
    worths: Floats,
    colour: Bools,
    volleys: Bools,
    games: Ints,
    gains: Floats,
) -> None:
    """Add to each cell what a hit there is worth on each position, times the position's chance.

    A position earns one bonus from the volley's first hit on a cell of the hunting `colour`, and
    another from the hit that would leave it no cell.
    """
    for game in games:
        for ship, length in enumerate(lengths):
            for down in range(chances.shape[2]):
                stride = width if down else 1
                for bow in range(chances.shape[3]):
                    chance, hits = chances[game, ship, down, bow], struck[game, ship, down, bow]
                    if not chance:
                        continue
                    tried, on_colour = 0, False
                    for part in range(length):
                        cell = np.uint32(bow + part * stride)
                        tried += volleys[game, cell]
                        on_colour |= volleys[game, cell] & colour[game, cell]
                    worth = worths[game, ship, hits, FURTHER if tried else FIRST]
                    if hits + tried == length - 1:
                        worth += worths[game, ship, hits, SINKING]
                    bonus = 0.0 if on_colour else worths[game, ship, hits, ON_COLOUR]
                    for part in range(length):
                        cell = np.uint32(bow + part * stride)
                        gains[game, cell] += chance * (worth + bonus * colour[game, cell])
