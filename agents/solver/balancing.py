"""Chances for observations with too many scattered hits even for a rough count."""

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.geometry import box_at, clashing_bows, gap
from battleship_env.jit import lean_kernel
from battleship_env.validation import UNEXPLAINED

from .evidence import Evidence
from .grid import Grid

ROUNDS = 30
SLACK = 1e-9


def balanced_chances(evidence: Evidence, game: int) -> Floats:
    """Return one game's chances, `(ships, 2, size)`, as if ships never got in each other's way.

    Each loose hit's pull on the positions over it is scaled until one ship covers it on average.
    """
    lengths, grid = evidence.lengths, evidence.grid
    allowed, hits = evidence.allowed[game].copy(), np.flatnonzero(evidence.loose[game])
    sharing = np.zeros(len(hits))
    _keep_clear(allowed, evidence.struck[game], hits, lengths, evidence.margin, grid, sharing)
    # A hit that shares its ship with at most n - 1 others takes up at least 1 / n of a ship.
    ships_needed = (1 / sharing.clip(min=SLACK)).sum()
    if ships_needed > len(lengths) + SLACK or not allowed.any(axis=(1, 2)).all():
        raise InputError(f"{UNEXPLAINED}: the ships cannot cover every hit")
    chances = allowed / allowed.sum(axis=(1, 2), keepdims=True)
    for _ in range(ROUNDS):
        _scale_covers(chances, hits, lengths, grid.width, np.ones(len(lengths)))
        chances /= chances.sum(axis=(1, 2), keepdims=True)
    return np.asarray(chances)


@lean_kernel
def _keep_clear(
    allowed: Bools,
    struck: Bytes,
    hits: Ints,
    lengths: Ints,
    margin: int,
    grid: Grid,
    sharing: Floats,
) -> None:
    """Rule out the positions that come too near a hit without covering it.

    Then fill `sharing` with the most hits that an allowed position over each hit covers.
    """
    for turn in range(2 * len(hits)):
        index, tallying = turn % len(hits), turn >= len(hits)
        row, col = divmod(hits[index], grid.width)
        hit = row, col, row, col
        for ship, length in enumerate(lengths):
            for down in range(allowed.shape[1]):
                near = clashing_bows(hit, down, length, margin, grid.rows, grid.cols)
                for top in range(near[0], near[2] + 1):
                    for left in range(near[1], near[3] + 1):
                        position = ship, down, top * grid.width + left
                        allowed[position] &= gap(box_at(down, top, left, length), hit) <= 0
                        if tallying and allowed[position] and struck[position] > sharing[index]:
                            sharing[index] = struck[position]


@lean_kernel
def _scale_covers(chances: Floats, hits: Ints, lengths: Ints, width: int, masses: Floats) -> None:
    """Scale the positions that cover each hit in turn, so that their chances add up to one.

    `masses` holds the sum of each ship's `chances`, and is kept up to date.
    """
    for hit in hits:
        covered = 0.0
        for scaling in range(2):
            for ship, length in enumerate(lengths):
                for down in range(chances.shape[1]):
                    stride = width if down else 1
                    for bow in range(hit, max(hit - length * stride, -1), -stride):
                        chance = chances[ship, down, bow]
                        if chance and scaling:
                            chances[ship, down, bow] = chance / covered
                            masses[ship] += chance / covered - chance
                        elif chance:
                            covered += chance / max(masses[ship], chance)
