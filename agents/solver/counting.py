"""Counting layouts exactly, and how many of them put each ship in each position.

A search gives every hit to a ship, and then places ships until three are left. Those three are
counted without being placed, by inclusion and exclusion over the pairs that clash.

That needs clashes to be linear. Two ships clash when their boxes, grown by the margin to the right
and below, overlap. The overlap is a rectangle, and in any rectangle the cells, less the edges
between them, plus the corners between those, number exactly one. So if a *field* holds how many of
a ship's positions lie on each cell, edge and corner, a signed sum of it over a box counts the
positions that clash with the box. Three boxes that overlap in pairs all share a rectangle, so the
product of two fields counts three-way clashes in the same way.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship_env.arrays import Bools, Ints
from battleship_env.jit import kernel

from .evidence import Evidence

TRIO = 3
FIELD_PLANES = 4  # cells, edges across, edges down, corners
OFFSET, SIGN = range(2)
VECTOR = 32  # boards are padded to a multiple of this, so that loops over them have no remainder
CLAIM_COST = 1 / 25  # next to counting a trio
HOPELESS = 4  # clashes seldom shrink a search by more than this factor


def count_layouts(evidence: Evidence, budget: float) -> tuple[Ints, Bools]:
    """Return how many layouts put each ship in each position, and which counts are complete.

    A count is given up if it takes more work than `budget` trios. A trio has under 2**32 layouts,
    so the counts of any search that can be waited for fit in 64 bits.
    """
    batch, ships, _, rows, cols = evidence.allowed.shape
    width = cols + evidence.margin
    size = -(-(rows + evidence.margin) * width // VECTOR) * VECTOR

    def unpadded(flat: NDArray[Any]) -> NDArray[Any]:
        return flat[:, :ships, :, : rows * width].reshape(batch, ships, 2, rows, width)[..., :cols]

    # A fleet smaller than a trio is filled up with ships that have one position and no cells.
    sets = np.zeros((batch, max(ships, TRIO), 2, size), np.bool_)
    sets[:, ships:, 0, 0] = True
    unpadded(sets)[:] = evidence.allowed
    stencils = _stencils(tuple(evidence.lengths.tolist()), evidence.margin, width, size)
    counts = np.zeros(sets.shape, np.int64)
    complete = _search_each(sets, evidence, stencils, budget, counts)
    return unpadded(counts), complete


@lru_cache(maxsize=16)
def _stencils(lengths: tuple[int, ...], margin: int, width: int, size: int) -> Ints:
    """List where each ship's cells, edges and corners lie in a field, counted from its bow.

    Returns `(ships, 2, parts, 2)`: an offset and a sign for each part, and then signs of zero.
    """
    most = FIELD_PLANES * (max(lengths) + margin) * (1 + margin)
    stencils = np.zeros((max(len(lengths), TRIO), 2, most, 2), np.int32)
    for ship, down in np.ndindex(len(lengths), 2):
        tall, wide = (lengths[ship], 1) if down else (1, lengths[ship])
        parts = [
            (plane * size + row * width + col, (-1) ** (below + beside))
            for plane, (below, beside) in enumerate(np.ndindex(2, 2))
            for row, col in np.ndindex(tall + margin - below, wide + margin - beside)
        ]
        stencils[ship, down, : len(parts)] = parts
    return stencils


@kernel
def _spread(values: Ints, stencil: Ints, field: Ints) -> None:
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
    sums.fill(0)
    for down in range(2):
        for part in range(0, stencil.shape[1], 2):  # two parts a pass, which halves the stores
            this, sign = np.uint32(stencil[down, part, OFFSET]), stencil[down, part, SIGN]
            that, other = np.uint32(stencil[down, part + 1, OFFSET]), stencil[down, part + 1, SIGN]
            if not sign:
                break
            for bow in range(sums.shape[1]):
                sums[down, bow] += sign * field[this + bow] + other * field[that + bow]


@kernel
def _count_trio(
    sets: Bools, sizes: Ints, trio: Ints, stencils: Ints, work: tuple[Ints, ...], counts: Ints
) -> int:
    """Add the clash-free layouts of three ships to their `counts`, and return how many there are.

    With one ship in place, the other two have the product of their positions clear of it, less the
    pairs that clash with each other while both are clear of it. `work` is scratch space.
    """
    fields, clashes, values = work
    size, joint = sets.shape[2], fields[TRIO]
    for one in range(TRIO):
        ship = trio[one]
        for part in range(len(joint)):
            fields[one, part] = 0
        for down in range(2):
            for bow in range(size):
                values[down, bow] = sets[ship, down, bow]
        _spread(values, stencils[ship], fields[one])
        for other in ((one + 1) % TRIO, (one + 2) % TRIO):
            _gather(fields[one], stencils[trio[other]], clashes[other, one])
    for one in range(TRIO):
        second, third = (one + 1) % TRIO, (one + 2) % TRIO
        # `joint` comes to count the clashing pairs of which at least one clashes with a box.
        for part in range(len(joint)):
            joint[part] = -fields[second, part] * fields[third, part]
        for near, far in ((second, third), (third, second)):
            ship, pairs = trio[near], np.int32(0)
            for down in range(2):
                for bow in range(size):
                    value = np.int32(sets[ship, down, bow] * clashes[near, far, down, bow])
                    values[down, bow], pairs = value, np.int32(pairs + value)
            _spread(values, stencils[ship], joint)
        ship, seconds, thirds, total = trio[one], sizes[trio[second]], sizes[trio[third]], 0
        _gather(joint, stencils[ship], values)
        for down in range(2):
            for bow in range(size):
                clear = seconds - clashes[one, second, down, bow]
                clear *= thirds - clashes[one, third, down, bow]
                layouts = np.int32(sets[ship, down, bow] * (clear - pairs + values[down, bow]))
                counts[ship, down, bow] += layouts
                total += int(layouts)
    return total


@kernel
def _claim(
    sets: Bools,
    sizes: Ints,
    level: int,
    owner: int,
    box: tuple[int, int, int, int],
    lengths: Ints,
    board: tuple[int, int, int],
) -> bool:
    """Fill the next level with the positions left if `owner` covers `box`; say if all have one."""
    (top, left, bottom, right), (rows, width, margin) = box, board
    for ship in range(sets.shape[1]):
        sizes[level + 1, ship] = 0 if ship == owner else sizes[level, ship]
        for down in range(2):
            for bow in range(sets.shape[3]):
                sets[level + 1, ship, down, bow] = sets[level, ship, down, bow] & (ship != owner)
    for ship, length in enumerate(lengths):
        for down in range(2):
            tall, wide = (length - 1) * down, (length - 1) * (1 - down)
            if ship == owner:
                first, last = (bottom - tall, right - wide), (top, left)
            else:
                first = top - margin - tall, left - margin - wide
                last = min(bottom + margin, rows - 1), min(right + margin, width - 1)
            for row in range(max(first[0], 0), last[0] + 1):
                for bow in range(row * width + max(first[1], 0), row * width + last[1] + 1):
                    was = sets[level, ship, down, bow]
                    sets[level + 1, ship, down, bow] = was & (ship == owner)
                    sizes[level + 1, ship] += was if ship == owner else -np.int64(was)
        if not sizes[level + 1, ship]:
            return False
    return True


@kernel
def _rank_ships(sizes: Ints, order: Ints) -> float:
    """Order the ships by their number of positions, and bound the placings of all but a trio."""
    placings = 1.0
    for ship in range(len(sizes)):
        rank = 0
        for other in range(len(sizes)):
            rank += (sizes[other], other) < (sizes[ship], ship)
        order[rank] = ship
        placings *= sizes[ship] if rank < len(sizes) - TRIO else 1
    return placings


@kernel
def _search_each(
    sets: Bools, evidence: Evidence, stencils: Ints, budget: float, counts: Ints
) -> Bools:
    batch, rows, cols = evidence.hit.shape
    board = rows, cols + evidence.margin, evidence.margin
    field = sets.shape[3] + max(stencils.ravel())  # room for the furthest offset
    work = (
        np.empty((TRIO + 1, field), np.int32),
        np.empty((TRIO, TRIO, 2, sets.shape[3]), np.int32),
        np.empty((2, sets.shape[3]), np.int32),
    )
    complete, hits = np.empty(batch, np.bool_), np.empty((rows * cols, 2), np.int64)
    for game in range(batch):
        found = 0
        for row, col in np.ndindex(rows, cols):
            hits[found, 0], hits[found, 1] = row, col
            found += evidence.hit[game, row, col]
        complete[game] = _search(
            sets[game], hits[:found], evidence.lengths, board, stencils, work, budget, counts[game]
        )
    return complete


@kernel
def _search(
    start: Bools,
    hit_cells: Ints,
    lengths: Ints,
    board: tuple[int, int, int],
    stencils: Ints,
    work: tuple[Ints, ...],
    budget: float,
    counts: Ints,
) -> bool:
    """Fill one observation's `counts` depth first, and say whether the budget sufficed.

    Each level holds the set of positions left to every ship. The first levels each choose a hit's
    owner. The others each choose a position, for the ships with the fewest first.
    """
    (ships, _, size), width, hits = start.shape, board[1], len(hit_cells)
    depth = hits + ships - TRIO
    sets, sizes = np.empty((depth + 1, ships, 2, size), np.bool_), np.full((depth + 1, ships), 0)
    for ship, down, bow in np.ndindex(ships, 2, size):
        sets[0, ship, down, bow] = start[ship, down, bow]
        sizes[0, ship] += start[ship, down, bow]
    choices, order = np.full(depth + 1, -1), np.full(ships, 0)
    level = 0
    while level >= 0 and budget > 0:
        choices[level] += 1
        choice = choices[level]
        if level == hits and choice == 0 and _rank_ships(sizes[level], order) > HOPELESS * budget:
            return False
        if level == depth:
            budget -= 1
            total = _count_trio(sets[level], sizes[level], order[-TRIO:], stencils, work, counts)
            for rank in range(ships - TRIO):
                down, bow = divmod(choices[hits + rank], size)
                counts[order[rank], down, bow] += total
        if level == depth or choice == (len(lengths) if level < hits else 2 * size):
            choices[level] = -1
            level -= 1
            continue
        if level < hits:
            ship, row, col = choice, hit_cells[level, 0], hit_cells[level, 1]
            box = row, col, row, col
        else:
            ship, (down, bow) = order[level - hits], divmod(choice, size)
            if not sets[level, ship, down, bow]:
                continue
            (row, col), reach = divmod(bow, width), lengths[ship] - 1
            box = row, col, row + reach * down, col + reach * (1 - down)
        budget -= CLAIM_COST
        level += _claim(sets, sizes, level, ship, box, lengths, board)
    return level < 0
