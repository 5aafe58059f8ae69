"""Counting the layouts of three ships without placing them, by inclusion-exclusion.

The sum runs over the pairs that clash, and is quick because clashes can be made linear. Two ships
clash when their boxes, grown by the margin to the right and below, overlap. The overlap is a
rectangle, and in any rectangle the cells, less the edges between them, plus the corners between
those, number exactly one: its Euler characteristic. So if a *field* holds how many of a ship's
positions lie on each cell, edge and corner, a signed sum of it over a box counts the positions that
clash with the box. Three boxes that overlap in pairs all share a rectangle, so the product of two
fields counts three-way clashes in the same way.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import Grid, kernel

TRIPLE = 3
FIELD_PLANES = 4  # cells, edges across, edges down, corners
OFFSET, SIGN = range(2)


class Workspace(NamedTuple):
    """The tables and scratch space of `count_triple`. One thread uses it at a time."""

    stencils: Ints
    fields: Ints  # one for each ship, and one for pairs
    clashes: Ints  # for each position of one ship, the positions of another that clash with it
    values: Ints


def make_workspace(lengths: Ints, margin: int, grid: Grid) -> Workspace:
    """Return the workspace for a fleet, filled up to a triple with ships that have no cells."""
    stencils = _stencils(tuple(lengths.tolist()), margin, grid)
    return Workspace(
        stencils,
        np.empty((TRIPLE + 1, grid.size + stencils.max()), np.int32),
        np.empty((TRIPLE, TRIPLE, 2, grid.size), np.int32),
        np.empty((2, grid.size), np.int32),
    )


@lru_cache(maxsize=16)
def _stencils(lengths: tuple[int, ...], margin: int, grid: Grid) -> Ints:
    """List where each ship's cells, edges and corners lie in a field, counted from its bow.

    Returns `(ships, 2, parts, 2)`: an offset and a sign for each part, and then signs of zero.
    """
    most = FIELD_PLANES * (max(lengths) + margin) * (1 + margin)
    stencils = np.zeros((max(len(lengths), TRIPLE), 2, most, 2), np.int32)
    for ship, down in np.ndindex(len(lengths), 2):
        tall, wide = (lengths[ship], 1) if down else (1, lengths[ship])
        parts = [
            (plane * grid.size + row * grid.width + col, (-1) ** (below + beside))
            for plane, (below, beside) in enumerate(np.ndindex(2, 2))
            for row, col in np.ndindex(tall + margin - below, wide + margin - beside)
        ]
        stencils[ship, down, : len(parts)] = parts
    return stencils


@kernel
def _scatter(values: Ints, stencil: Ints, field: Ints) -> None:
    """Add each position's value, `(2, size)`, to the field under it."""
    for down in range(2):
        for part in range(stencil.shape[1]):
            if not stencil[down, part, SIGN]:
                break
            offset = np.uint32(stencil[down, part, OFFSET])  # unsigned, so that the loop vectorises
            for bow in range(values.shape[1]):
                field[offset + bow] += values[down, bow]


@kernel
def _gather(field: Ints, stencil: Ints, sums: Ints) -> None:
    """Write the signed sum of the field under each position to `sums`, `(2, size)`."""
    for down in range(2):
        for bow in range(sums.shape[1]):
            sums[down, bow] = 0
        for part in range(0, stencil.shape[1], 2):  # two parts a pass, which halves the stores
            this, sign = np.uint32(stencil[down, part, OFFSET]), stencil[down, part, SIGN]
            that, other = np.uint32(stencil[down, part + 1, OFFSET]), stencil[down, part + 1, SIGN]
            if not sign:
                break
            for bow in range(sums.shape[1]):
                sums[down, bow] += sign * field[this + bow] + other * field[that + bow]


@kernel
def count_triple(sets: Bools, sizes: Ints, triple: Ints, work: Workspace, counts: Floats) -> int:
    """Add the clash-free layouts of three ships to their `counts`, and return how many there are.

    `sets` holds each ship's positions, `(ships, 2, size)`, and `sizes` their number. With one ship
    in place, the other two have the product of their positions clear of it, less the pairs that
    clash with each other while both are clear of it.
    """
    stencils, fields, clashes, values = work
    # The loops run to `len(triple)`, for the compiler would unroll a constant, at great length.
    size, joint, ships, total = sets.shape[2], fields[TRIPLE], len(triple), 0
    for one in range(ships):
        ship = triple[one]
        for part in range(len(joint)):
            fields[one, part] = 0
        for down in range(len(values)):
            for bow in range(size):
                values[down, bow] = sets[ship, down, bow]
        _scatter(values, stencils[ship], fields[one])
        for other in range(ships):
            if other != one:
                _gather(fields[one], stencils[triple[other]], clashes[other, one])
    for one in range(ships):
        second, third = (one + 1) % TRIPLE, (one + 2) % TRIPLE
        # `joint` comes to count the clashing pairs of which at least one clashes with a box.
        for part in range(len(joint)):
            joint[part] = -fields[second, part] * fields[third, part]
        pairs = np.int32(0)
        for near in range(ships):
            if near == one:
                continue
            ship, far, pairs = triple[near], second + third - near, np.int32(0)
            for down in range(len(values)):
                for bow in range(size):
                    value = np.int32(sets[ship, down, bow] * clashes[near, far, down, bow])
                    values[down, bow], pairs = value, np.int32(pairs + value)
            _scatter(values, stencils[ship], joint)
        ship, seconds, thirds, total = triple[one], sizes[triple[second]], sizes[triple[third]], 0
        _gather(joint, stencils[ship], values)
        for down in range(len(values)):
            for bow in range(size):
                clear = seconds - clashes[one, second, down, bow]
                clear *= thirds - clashes[one, third, down, bow]
                layouts = np.int32(sets[ship, down, bow] * (clear - pairs + values[down, bow]))
                counts[ship, down, bow] += layouts
                total += int(layouts)
    return total
