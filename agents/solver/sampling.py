"""Importance sampling, for observations with too many layouts to count exactly."""

import copy
import math
from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.geometry import box_at, clashing_bows
from battleship_env.jit import kernel

from .evidence import Evidence
from .grid import Grid

GUIDE_WORTH = 10  # the guide counts as this many samples, which tells when few samples succeed
UNPLACED = -1


class _Draft(NamedTuple):
    """A layout being drawn. Its positions are flat indices into `(2, size)`."""

    layout: Ints  # (ships,)
    free: Bools  # (ships, 2 * size): the positions that clash with no ship placed
    sizes: Ints  # (ships,): how many those are
    masses: Floats  # (ships,): their chance under the guide
    bare: Bools  # (size,): the loose hits not yet covered


def sample_layouts(guide: Floats, evidence: Evidence, samples: int) -> tuple[Floats, int]:
    """Estimate the chances of the first observation's positions, and its number of layouts.

    `guide` holds its rough chances, `(ships, 2, size)`.
    """
    flat, ships = guide.reshape(len(guide), -1), len(guide)
    possible = flat > 0
    unplaced, masses = np.full(ships, UNPLACED), np.ones(ships)
    blank = _Draft(unplaced, possible, possible.sum(axis=1), masses, evidence.loose[0])
    draft = copy.deepcopy(blank)
    options = np.argsort(~possible, axis=1, kind="stable")
    sums, weights = np.zeros(flat.shape), np.zeros(samples)
    # A fixed seed makes the answer a function of the observation.
    board, rng = (evidence.lengths, evidence.margin, evidence.grid), np.random.default_rng(0)
    _sample(flat, options, blank, draft, *board, rng, sums, weights)
    if not weights.any():
        return guide, round(math.exp(-flat[possible] @ np.log(flat[possible])))
    shares = weights / weights.sum()
    effective = 1 / (shares @ shares)
    chances = (effective * sums / weights.sum() + GUIDE_WORTH * flat) / (effective + GUIDE_WORTH)
    return chances.reshape(guide.shape), max(round(weights.mean()), 1)


@kernel
def _sample(
    guide: Floats,
    options: Ints,
    blank: _Draft,
    draft: _Draft,
    lengths: Ints,
    margin: int,
    grid: Grid,
    rng: np.random.Generator,
    sums: Floats,
    weights: Floats,
) -> None:
    """Draw layouts: first cover the hits, then place the other ships evenly.

    A layout's weight is one over the chance of drawing it, or zero at a dead end. It is also added
    to `sums` on each of its positions. `options` lists each ship's possible positions first.
    """
    for sample in range(len(weights)):
        _reset(draft, blank)
        weight = 1.0
        for step in range(grid.size + len(lengths)):
            ship, position = step - grid.size, 0
            if ship < 0 and draft.bare[step]:
                ship, position, odds = _draw_cover(guide, draft, step, lengths, grid, rng)
            elif ship >= 0 and draft.layout[ship] == UNPLACED:
                odds = float(draft.sizes[ship])
                while odds:
                    position = options[ship, int(rng.random() * blank.sizes[ship])]
                    if draft.free[ship, position]:
                        break
            else:
                continue
            weight *= odds
            if not weight:
                break
            _place(guide, draft, ship, position, lengths, margin, grid)
        weights[sample] = weight
        for ship in range(len(lengths) if weight else 0):
            sums[ship, draft.layout[ship]] += weight


@kernel
def _reset(draft: _Draft, blank: _Draft) -> None:
    for ship in range(len(blank.layout)):
        draft.layout[ship], draft.sizes[ship], draft.masses[ship] = UNPLACED, blank.sizes[ship], 1
        for position in range(blank.free.shape[1]):
            draft.free[ship, position] = blank.free[ship, position]
    for cell in range(len(blank.bare)):
        draft.bare[cell] = blank.bare[cell]


@kernel
def _draw_cover(
    guide: Floats, draft: _Draft, hit: int, lengths: Ints, grid: Grid, rng: np.random.Generator
) -> tuple[int, int, float]:
    """Draw a ship and a position that cover a hit. Return them with the odds against the draw."""
    owner, pick, picked, total = 0, 0, 1.0, 0.0
    for ship, length in enumerate(lengths):
        for down in range(2 if draft.layout[ship] == UNPLACED else 0):
            stride = grid.width if down else 1
            for bow in range(hit, max(hit - length * stride, -1), -stride):
                position = down * grid.size + bow
                if draft.free[ship, position]:
                    chance = guide[ship, position] / max(draft.masses[ship], guide[ship, position])
                    total += chance
                    if rng.random() * total <= chance:
                        owner, pick, picked = ship, position, chance
    return owner, pick, total / picked


@kernel
def _place(
    guide: Floats, draft: _Draft, owner: int, position: int, lengths: Ints, margin: int, grid: Grid
) -> None:
    """Put a ship down: cover its cells, and take from the others every position that clashes."""
    draft.layout[owner] = position
    down, bow = divmod(position, grid.size)
    for part in range(lengths[owner]):
        draft.bare[bow + part * (grid.width if down else 1)] = False
    box = box_at(down, bow // grid.width, bow % grid.width, lengths[owner])
    for ship, length in enumerate(lengths):
        for down in range(2 if draft.layout[ship] == UNPLACED else 0):
            near = clashing_bows(box, down, length, margin, grid.rows, grid.cols)
            for row in range(near[0], near[2] + 1):
                first = down * grid.size + row * grid.width
                for other in range(first + near[1], first + near[3] + 1):
                    if draft.free[ship, other]:
                        draft.free[ship, other] = False
                        draft.sizes[ship] -= 1
                        draft.masses[ship] -= guide[ship, other]
