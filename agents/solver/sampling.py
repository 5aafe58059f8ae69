"""Sequential importance sampling, for observations with too many layouts to count exactly."""

import math
from typing import NamedTuple

import numpy as np

from battleship_env.arrays import NOBODY, Bools, Floats, Ints
from battleship_env.internal import box_at, clashing_bows, kernel, lean_kernel

from .evidence import Evidence

PSEUDO_COUNT = 10  # the proposal counts as this many samples, which tells when few samples succeed


class _PartialLayout(NamedTuple):
    """A layout being drawn. Its positions are flat indices into `(2, size)`."""

    proposal: Floats  # (ships, 2 * size)
    layout: Ints  # (ships,), with `NOBODY` for a ship not yet placed
    free: Bools  # (ships, 2 * size): the positions that clash with no ship placed
    sizes: Ints  # (ships,): how many those are
    masses: Floats  # (ships,): their probability under the proposal
    uncovered: Bools  # (size,): the unassigned hits that no ship covers yet


def estimate_marginals(proposal: Floats, evidence: Evidence, samples: int) -> tuple[Floats, int]:
    """Estimate the first observation's marginals, and its number of layouts.

    `proposal` holds its approximate marginals, `(ships, 2, size)`.
    """
    flat = proposal.reshape(len(proposal), -1)
    # A fixed seed makes the answer a function of the observation.
    layouts, weights = draw_weighted(proposal, evidence, samples, np.random.default_rng(0))
    sums = np.array([np.bincount(ship, weights, flat.shape[1]) for ship in layouts.T])
    if not weights.any():
        return proposal, round(math.exp(-flat[flat > 0] @ np.log(flat[flat > 0])))
    shares = weights / weights.sum()
    effective = 1 / (shares @ shares)  # the effective sample size
    mean = (effective * sums / weights.sum() + PSEUDO_COUNT * flat) / (effective + PSEUDO_COUNT)
    return mean.reshape(proposal.shape), max(round(weights.mean()), 1)


def draw_weighted(
    proposal: Floats, evidence: Evidence, samples: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return `(samples, ships)` layouts of flat positions, and their importance weights."""
    flat = proposal.reshape(len(proposal), -1)
    possible, layouts, weights = flat > 0, np.full((samples, len(flat)), NOBODY), np.zeros(samples)
    options = np.argsort(~possible, axis=1, kind="stable")
    _sample(flat, possible, possible.sum(axis=1), options, evidence, rng, layouts, weights)
    return layouts.clip(min=0), weights


@kernel
def _sample(
    proposal: Floats,
    possible: Bools,
    sizes: Ints,
    options: Ints,
    evidence: Evidence,
    rng: np.random.Generator,
    layouts: Ints,
    weights: Floats,
) -> None:
    """Draw layouts: first cover the hits, then place the other ships uniformly.

    A layout's weight is one over the probability of drawing it, or zero at a dead end.
    `options` lists the `possible` positions first.
    """
    ships, size = len(sizes), evidence.grid.size
    for sample in range(len(weights)):
        layout, masses, hits = layouts[sample], np.ones(ships), evidence.unassigned[0].copy()
        state = _PartialLayout(proposal, layout, possible.copy(), sizes.copy(), masses, hits)
        weight = 1.0
        for step in range(size + ships):
            ship, position = step - size, 0
            if ship < 0 and state.uncovered[step]:
                ship, position, odds = _draw_cover(state, step, evidence, rng)
            elif ship >= 0 and layout[ship] == NOBODY:
                odds = float(state.sizes[ship])
                while odds:
                    position = options[ship, int(rng.random() * sizes[ship])]
                    if state.free[ship, position]:
                        break
            else:
                continue
            weight *= odds
            if not weight:
                break
            _place(state, ship, position, evidence)
        weights[sample] = weight


@lean_kernel
def _draw_cover(
    state: _PartialLayout, hit: int, evidence: Evidence, rng: np.random.Generator
) -> tuple[int, int, float]:
    """Draw a ship and a position that cover a hit. Return them and one over their probability."""
    owner, pick, picked, total = 0, 0, 1.0, 0.0
    for ship, length in enumerate(evidence.lengths):
        for down in range(2 if state.layout[ship] == NOBODY else 0):
            stride = evidence.grid.width if down else 1
            for bow in range(hit, max(hit - length * stride, -1), -stride):
                position = down * evidence.grid.size + bow
                if state.free[ship, position]:
                    mass = state.proposal[ship, position]
                    mass /= max(state.masses[ship], mass)
                    total += mass
                    if rng.random() * total <= mass:  # reservoir sampling
                        owner, pick, picked = ship, position, mass
    return owner, pick, total / picked


@lean_kernel
def _place(state: _PartialLayout, owner: int, position: int, evidence: Evidence) -> None:
    """Put a ship down: cover its cells, and take from the others every position that clashes."""
    grid, lengths = evidence.grid, evidence.lengths
    state.layout[owner] = position
    down, bow = divmod(position, grid.size)
    for part in range(lengths[owner]):
        state.uncovered[bow + part * (grid.width if down else 1)] = False
    box = box_at(down, bow // grid.width, bow % grid.width, lengths[owner])
    for ship, length in enumerate(lengths):
        for down in range(2 if state.layout[ship] == NOBODY else 0):
            near = clashing_bows(box, down, length, evidence.margin, grid.rows, grid.cols)
            for row in range(near[0], near[2] + 1):
                first = down * grid.size + row * grid.width
                for other in range(first + near[1], first + near[3] + 1):
                    if state.free[ship, other]:
                        state.free[ship, other] = False
                        state.sizes[ship] -= 1
                        state.masses[ship] -= state.proposal[ship, other]
