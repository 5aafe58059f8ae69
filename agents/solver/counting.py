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
from battleship_env.core.geometry import Box, box_at, clashing_bows
from battleship_env.core.jit import lean_kernel

from .evidence import Evidence
from .inclusion_exclusion import TRIPLE, Workspace, count_triple, make_workspace

CLAIM_COST, PRODUCT_COST = 1 / 125, 1 / 40  # for each ship of the fleet


class Counts(NamedTuple):
    """The counts of a batch."""

    positions: Floats  # the layouts with each ship in each position
    layouts: Floats
    exact_work: Floats  # from a relaxed count: about the most that an exact one would take
    complete: Bools  # whether the budget sufficed. If not, the other fields mean nothing


class _Levels(NamedTuple):
    """The stack of the search. Each level holds the positions left to every ship."""

    sets: Bools  # (depth, ships, 2, size)
    sizes: Ints  # (depth, ships): how many positions each set holds
    choices: Ints  # (depth,): the owner or position being tried
    hits: Ints  # the cell whose owner each of the first levels chooses
    order: Ints  # the ships that the later levels place, those with the fewest positions first


def count_layouts(evidence: Evidence, games: Ints, *, exact: bool, budget: float) -> Counts:
    """Count some of a batch's `games`, giving up on any that takes more work than `budget`."""
    lengths, margin, grid = evidence.lengths, evidence.margin, evidence.grid
    # A fleet of fewer than three is filled up with ships that have one position and no cells.
    count, ships, hit_maps = len(games), max(len(lengths), TRIPLE), evidence.unassigned[games]
    start = np.zeros((count, ships, 2, grid.size), np.bool_)
    start[:, : len(lengths)], start[:, len(lengths) :, 0, 0] = evidence.allowed[games], True
    depth = int(hit_maps.sum(axis=1).max(initial=0)) + ships
    stacks = (np.full(shape, -1) for shape in ((depth, ships), depth, depth, ships))
    levels = _Levels(np.empty((depth, *start.shape[1:]), np.bool_), *stacks)
    counts = Counts(
        np.zeros(start.shape), np.zeros(count), np.zeros(count), np.empty(count, np.bool_)
    )
    work = make_workspace(lengths, margin, grid)
    _search(start, hit_maps, evidence, exact, float(budget), levels, work, counts)
    return counts._replace(positions=np.ascontiguousarray(counts.positions[:, : len(lengths)]))


@lean_kernel
def _search(
    start: Bools,
    hit_maps: Bools,
    evidence: Evidence,
    exact: bool,
    budget: float,
    levels: _Levels,
    work: Workspace,
    counts: Counts,
) -> None:
    """Fill each game's `counts`, depth first."""
    sets, sizes, choices, hit_cells, order = levels
    lengths, width = evidence.lengths, evidence.grid.width
    ships, size = len(order), evidence.grid.size
    for game in range(len(start)):
        hits = _begin(start[game], hit_maps[game], levels)
        depth, positions = hits + (ships - TRIPLE) * exact, counts.positions[game]
        level, spent = int(np.int64(0)), 0.0  # a literal 0 would compile each callee twice
        while level >= 0 and spent < budget:
            choices[level] += 1
            choice = choices[level]
            if level == hits and choice == 0:
                counts.exact_work[game] += _rank_ships(sizes[level], order)
            if level == depth and exact:
                total = count_triple(sets[level], sizes[level], order[-TRIPLE:], work, positions)
                for rank in range(ships - TRIPLE):
                    down, bow = divmod(choices[hits + rank], size)
                    positions[order[rank], down, bow] += total
                counts.layouts[game] += total
            elif level == depth:
                counts.layouts[game] += _multiply(sets[level], sizes[level], positions)
                spent += PRODUCT_COST * ships
            if level == depth or choice == (len(lengths) if level < hits else 2 * size):
                choices[level] = -1
                level -= 1
                continue
            if level < hits:
                ship, down, bow, length = choice, 0, hit_cells[level], 1
            else:
                ship, down = order[level - hits], int(choice >= size)
                bow, length = choice - down * size, lengths[ship]
                if not sets[level, ship, down, bow]:
                    continue
            box = box_at(down, bow // width, bow % width, length)
            spent += CLAIM_COST * ships
            level += _claim(sets, sizes, level, ship, box, evidence)
        counts.complete[game] = level < 0
        counts.exact_work[game] += spent


@lean_kernel
def _begin(start: Bools, hit_map: Bools, levels: _Levels) -> int:
    """Set up the search of one game, and return its number of unassigned hits."""
    for ship in range(len(start)):
        positions = 0
        for down in range(start.shape[1]):
            for bow in range(len(hit_map)):
                levels.sets[0, ship, down, bow] = start[ship, down, bow]
                positions += start[ship, down, bow]
        levels.sizes[0, ship] = positions
    for level in range(len(levels.choices)):
        levels.choices[level] = -1
    hits = 0
    for cell in range(len(hit_map)):
        if hit_map[cell]:
            levels.hits[hits] = cell
            hits += 1
    return hits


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
