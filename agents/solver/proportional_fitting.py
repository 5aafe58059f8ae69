"""Approximate marginals by iterative proportional fitting, where a relaxed count is too slow."""

import numpy as np

from battleship_env import InputError
from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import UNEXPLAINED, box_at, clashing_bows, gap, lean_kernel

from .evidence import Evidence

ITERATIONS = 30
EPSILON = 1e-9


def fit_marginals(evidence: Evidence, game: int) -> Floats:
    """Return one game's marginals, `(ships, 2, size)`, as if ships never got in each other's way.

    They are scaled until each sums to one, and one ship covers each unassigned hit on average.
    """
    allowed, hits = evidence.allowed[game].copy(), np.flatnonzero(evidence.unassigned[game])
    sharing, ships = np.zeros(len(hits)), len(allowed)
    _keep_clear(evidence, game, hits, allowed, sharing)
    # A hit that shares its ship with at most n - 1 others takes up at least 1 / n of a ship.
    ships_needed = (1 / sharing.clip(min=EPSILON)).sum()
    if ships_needed > ships + EPSILON or not allowed.any(axis=(1, 2)).all():
        raise InputError(f"{UNEXPLAINED}: the ships cannot cover every hit")
    marginals: Floats = allowed / allowed.sum(axis=(1, 2), keepdims=True)
    for _ in range(ITERATIONS):
        _scale_to_hits(evidence, hits, marginals, np.ones(ships))
        marginals /= marginals.sum(axis=(1, 2), keepdims=True)
    return marginals


@lean_kernel
def _keep_clear(evidence: Evidence, game: int, hits: Ints, allowed: Bools, sharing: Floats) -> None:
    """Rule out the positions that come too near a hit without covering it.

    Then fill `sharing` with the most hits that an allowed position over each hit covers.
    """
    grid, covered = evidence.grid, evidence.hits[game]
    for turn in range(2 * len(hits)):
        index, tallying = turn % len(hits), turn >= len(hits)
        row, col = divmod(hits[index], grid.width)
        hit = row, col, row, col
        for ship, length in enumerate(evidence.lengths):
            for down in range(allowed.shape[1]):
                near = clashing_bows(hit, down, length, evidence.margin, grid.rows, grid.cols)
                for top in range(near[0], near[2] + 1):
                    for left in range(near[1], near[3] + 1):
                        position = ship, down, top * grid.width + left
                        allowed[position] &= gap(box_at(down, top, left, length), hit) <= 0
                        if tallying and allowed[position] and covered[position] > sharing[index]:
                            sharing[index] = covered[position]


@lean_kernel
def _scale_to_hits(evidence: Evidence, hits: Ints, marginals: Floats, masses: Floats) -> None:
    """Scale the positions that cover each hit in turn, so that their marginals add up to one.

    `masses` holds the sum of each ship's `marginals`, and is kept up to date.
    """
    for hit in hits:
        covered = 0.0
        for scaling in range(2):
            for ship, length in enumerate(evidence.lengths):
                for down in range(marginals.shape[1]):
                    stride = evidence.grid.width if down else 1
                    for bow in range(hit, max(hit - length * stride, -1), -stride):
                        mass = marginals[ship, down, bow]
                        if mass and scaling:
                            marginals[ship, down, bow] = mass / covered
                            masses[ship] += mass / covered - mass
                        elif mass:
                            covered += mass / max(masses[ship], mass)
