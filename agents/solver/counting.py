"""Counting layouts, and how many of them put each ship in each position.

A depth-first search assigns every unassigned hit to a ship. A *relaxed* count then multiplies the
ships' numbers of positions, as if they could not clash anywhere else. An *exact* count goes on to
place ships until three are left, and counts that triple by inclusion-exclusion.

Work is measured in triples. Counts are floats, since relaxed ones can be vast. A triple has under
2**32 layouts, so an exact count that can be waited for stays under 2**53, where floats are exact.
"""

from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import Box, box_at, clashing_bows, kernel, lean_kernel

from .evidence import Evidence
from .inclusion_exclusion import TRIPLE, Workspace, count_triple, make_workspace

CLAIM_COST, PRODUCT_COST = 1 / 125, 1 / 40  # for each ship of the fleet
LEAF_BYTES = 1 << 25


class Counts(NamedTuple):
    """The counts of a batch."""

    positions: Floats  # the layouts with each ship in each position
    layouts: Floats
    exact_work: Floats  # from a relaxed count: about the most that an exact one would take
    complete: Bools  # whether the budget sufficed. If not, the other fields mean nothing


def count_layouts(evidence: Evidence, games: Ints, *, exact: bool, budget: float) -> Counts:
    """Count some of a batch's `games`, giving up on any that takes more work than `budget`."""
    placed = max(len(evidence.lengths) - TRIPLE, 0) * exact
    return _count(evidence, games, exact, placed, budget, 0)[0]


def list_leaves(evidence: Evidence, placed: int) -> Bools | None:
    """Return the first game's sets of positions at each leaf, `(leaves, ships, 2, size)`.

    The search assigns the hits and places `placed` ships. None means that this is too much work.
    """
    if placed and len(evidence.lengths) < TRIPLE:  # the search cannot place its filler ships
        return None
    most = LEAF_BYTES // evidence.allowed[0].size
    budget = most * len(evidence.lengths)  # enough for a hundred dead ends a leaf
    counts, leaves = _count(evidence, np.arange(1), False, placed, budget, most)
    return leaves[:, : len(evidence.lengths)] if counts.complete[0] else None


def _count(
    evidence: Evidence, games: Ints, exact: bool, placed: int, budget: float, most_leaves: int
) -> tuple[Counts, Bools]:
    """Search, placing `placed` ships. Keep the leaves if `most_leaves`, and give up past that."""
    count, fleet, hit_maps = len(games), len(evidence.lengths), evidence.unassigned[games]
    ships, size = max(fleet, TRIPLE), evidence.grid.size
    # The stack of the search holds the positions left to each ship, and how many those are. Game
    # `i` starts on level `i`, and the last is searched first, so its levels overwrite no other's.
    depth = count + int(hit_maps.sum(axis=1).max(initial=0)) + ships
    sets, sizes = np.zeros((depth, ships, 2, size), np.bool_), np.ones((depth, ships), np.int64)
    sets[:count, :fleet], sizes[:count, :fleet] = evidence.allowed[games], evidence.sizes[games]
    sets[:, fleet:, 0, 0] = True  # ships with one position and no cells fill up a triple
    positions = np.zeros((count, ships, 2, size))
    counts = Counts(positions, np.zeros(count), np.zeros(count), np.empty(count, np.bool_))
    work = make_workspace(evidence.lengths, evidence.margin, evidence.grid)
    leaves, goal = (
        np.empty((most_leaves, *sets.shape[1:]), np.bool_),
        (exact, placed, float(budget)),
    )
    kept = _search(sets, sizes, hit_maps, evidence, goal, work, counts, leaves)
    return counts._replace(positions=np.ascontiguousarray(positions[:, :fleet])), leaves[:kept]


@kernel
def _search(
    sets: Bools,
    sizes: Ints,
    hit_maps: Bools,
    evidence: Evidence,
    goal: tuple[bool, int, float],
    work: Workspace,
    counts: Counts,
    leaves: Bools,
) -> int:
    """Fill `counts` and `leaves`, and return how many leaves were kept.

    Early levels choose a hit's owner, and later ones a ship's position.
    """
    (exact, placed, budget), kept = goal, 0
    lengths, width = evidence.lengths, evidence.grid.width
    depth, ships, _, size = sets.shape
    choices, hit_cells, order = np.full(depth, -1), np.full(depth, -1), np.full(ships, -1)
    for game in range(len(hit_maps) - 1, -1, -1):
        placing = game  # the first level on which ships are placed, in `order`
        for cell in range(size):
            hit_cells[placing] = cell
            placing += hit_maps[game, cell]
        leaf, positions = placing + placed, counts.positions[game]
        level, spent = game, 0.0
        while level >= game and spent < budget:
            choices[level] += 1
            choice = choices[level]
            if level == placing and choice == 0:
                counts.exact_work[game] += _rank_ships(sizes[level], order)
            if level == leaf and exact:
                total = count_triple(sets[level], sizes[level], order[-TRIPLE:], work, positions)
                for rank in range(ships - TRIPLE):
                    down, bow = divmod(choices[placing + rank], size)
                    positions[order[rank], down, bow] += total
                counts.layouts[game] += total
            elif level == leaf and len(leaves):
                if kept == len(leaves):
                    break
                source, target = sets[level].ravel(), leaves[kept].ravel()
                for index in range(len(source)):
                    target[index] = source[index]
                kept += 1
            elif level == leaf:
                counts.layouts[game] += _multiply(sets[level], sizes[level], positions)
                spent += PRODUCT_COST * ships
            if level == leaf or choice == (len(lengths) if level < placing else 2 * size):
                choices[level] = -1
                level -= 1
                continue
            if level < placing:
                ship, down, bow, length = choice, 0, hit_cells[level], 1
            else:
                ship, down = order[level - placing], int(choice >= size)
                bow, length = choice - down * size, lengths[ship]
                if not sets[level, ship, down, bow]:
                    continue
            box = box_at(down, bow // width, bow % width, length)
            spent += CLAIM_COST * ships
            level += _claim(sets, sizes, level, ship, box, evidence)
        counts.complete[game] = level < game
        counts.exact_work[game] += spent
        choices[game : level + 1] = -1
    return kept


@lean_kernel
def _claim(sets: Bools, sizes: Ints, level: int, owner: int, box: Box, evidence: Evidence) -> bool:
    """Fill the next level with the positions left if `owner` covers `box`; say if all have one."""
    ships, lengths, margin, grid = sets.shape[1], evidence.lengths, evidence.margin, evidence.grid
    for turn in range(ships):
        ship = (owner + turn) % ships  # the owner first, since it is the likeliest to have none
        mine = ship == owner
        left = 0 if mine else sizes[level, ship]
        for down in range(sets.shape[2]):
            for bow in range(grid.size):
                sets[level + 1, ship, down, bow] = sets[level, ship, down, bow] & (not mine)
            if ship >= len(lengths):
                continue
            # The owner must reach both ends of the box: a clash with the box turned inside out.
            target, water = ((box[2], box[3], box[0], box[1]), 0) if mine else (box, margin)
            near = clashing_bows(target, down, lengths[ship], water, grid.rows, grid.cols)
            for row in range(near[0], near[2] + 1):
                for bow in range(row * grid.width + near[1], row * grid.width + near[3] + 1):
                    was = sets[level, ship, down, bow]
                    sets[level + 1, ship, down, bow] = was & mine
                    left += was * (1 if mine else -1)
        sizes[level + 1, ship] = left
        if not left:
            return False
    return True


@lean_kernel
def _rank_ships(sizes: Ints, order: Ints) -> float:
    """Order the ships by their number of positions, and bound the placings of all but three."""
    placings = 1.0
    for ship in range(len(sizes)):
        rank = 0
        for other in range(len(sizes)):
            rank += sizes[other] < sizes[ship] + (other < ship)
        order[rank] = ship
        placings *= sizes[ship] if rank < len(sizes) - TRIPLE else 1
    return placings


@lean_kernel
def _multiply(sets: Bools, sizes: Ints, counts: Floats) -> float:
    """Add to `counts` every way to give each ship one of its positions, and return their number."""
    total = 1.0
    for ship in range(len(sizes)):
        total *= sizes[ship]
    for ship in range(len(sizes)):
        each = total / sizes[ship]
        for down in range(sets.shape[1]):
            for bow in range(sets.shape[2]):
                counts[ship, down, bow] += each * sets[ship, down, bow]
    return total
