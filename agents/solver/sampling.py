"""Estimates for positions with too many layouts to count."""

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.jit import kernel

from .evidence import Evidence

SAMPLES = 10_000
BALANCING_ROUNDS = 30
GUIDE_WORTH = 10  # the balanced chances count as this many samples, which tells when few succeed


def balanced_chances(evidence: Evidence) -> Floats:
    """Return rough chances of each position, in about the time that one sample in 200 takes.

    Ships are taken to be independent, and each hit's pull on the positions that cover it is
    scaled until one ship covers it on average.
    """
    return _balance(evidence.allowed, evidence.hit, evidence.lengths)


def sample_layouts(evidence: Evidence) -> tuple[Floats, int]:
    """Estimate each position's chance, and the number of layouts, by importance sampling."""
    guide = balanced_chances(evidence)
    # A fixed seed makes the answer a function of the observation.
    sums, weights = _sample(guide, evidence, SAMPLES, np.random.default_rng(0))
    if not weights.any():
        possible = guide[guide > 0]
        return guide, round(np.exp(-possible @ np.log(possible)))
    shares = weights / weights.sum()
    effective = 1 / (shares @ shares)
    chances = (effective * sums / weights.sum() + GUIDE_WORTH * guide) / (effective + GUIDE_WORTH)
    return chances, max(round(weights.mean()), 1)


@kernel
def _scale_cover(chances: Floats, lengths: Ints, row: int, col: int, masses: Floats) -> None:
    """Scale the positions that cover a hit, so that their chances add up to one."""
    covered = 0.0
    for ship, length in enumerate(lengths):
        for down in range(2):
            for part in range(min(length, (row if down else col) + 1)):
                top, left = row - part * down, col - part * (1 - down)
                covered += chances[ship, down, top, left] / masses[ship]
    for ship, length in enumerate(lengths):
        for down in range(2):
            for part in range(min(length, (row if down else col) + 1)):
                top, left = row - part * down, col - part * (1 - down)
                chance = chances[ship, down, top, left]
                if chance:
                    chances[ship, down, top, left] = chance / covered
                    masses[ship] += chance / covered - chance


@kernel
def _balance(allowed: Bools, hit: Bools, lengths: Ints) -> Floats:
    chances, masses = allowed.astype(np.float64), np.ones(len(lengths))
    flat = chances.reshape(len(lengths), -1)
    for rounds_left in range(BALANCING_ROUNDS, -1, -1):
        for ship in range(len(lengths)):
            scale, masses[ship] = 1 / flat[ship].sum(), 1.0
            for position in range(flat.shape[1]):
                flat[ship, position] *= scale
        for row, col in np.ndindex(hit.shape):
            if hit[row, col] and rounds_left:
                _scale_cover(chances, lengths, row, col, masses)
    return chances


@kernel
def _draw_cover(
    free: Floats, masses: Floats, lengths: Ints, row: int, col: int, rng: np.random.Generator
) -> tuple[tuple[int, int, int, int], float]:
    """Draw a ship and a position that cover a hit. Return them with the odds against the draw."""
    pick, picked, total = (0, 0, 0, 0), 1.0, 0.0
    for ship, length in enumerate(lengths):
        for down in range(2):
            for part in range(min(length, (row if down else col) + 1)):
                position = ship, down, row - part * down, col - part * (1 - down)
                if free[position]:
                    chance = free[position] / max(masses[ship], free[position])
                    total += chance
                    if rng.random() * total <= chance:
                        pick, picked = position, chance
    return pick, total / picked


@kernel
def _draw_position(
    free: Floats, ship: int, rng: np.random.Generator
) -> tuple[tuple[int, int, int, int], float]:
    """Draw one of a ship's free positions evenly. Return it with their number."""
    flat = free[ship].ravel()
    count = 0
    for position in range(len(flat)):
        count += flat[position] > 0
    position, skip = -1, int(rng.random() * count) if count else -1
    while skip >= 0:
        position += 1
        skip -= flat[position] > 0
    down, bow = divmod(position, len(flat) // 2)
    return (ship, down, *divmod(bow, free.shape[3])), float(count)


@kernel
def _place(
    free: Floats,
    masses: Floats,
    bare: Bools,
    position: tuple[int, int, int, int],
    evidence: Evidence,
) -> None:
    """Put a ship down: cover its cells, and take every position that it rules out from `free`."""
    (owner, down, top, left), (rows, cols), margin = position, bare.shape, evidence.margin
    reach = evidence.lengths[owner] - 1
    bottom, right = top + reach * down, left + reach * (1 - down)
    for part in range(reach + 1):
        bare[top + part * down, left + part * (1 - down)] = False
    free[owner].fill(0)
    for ship, length in enumerate(evidence.lengths):
        for down in range(2):
            tall, wide = (length - 1) * down, (length - 1) * (1 - down)
            for row in range(max(top - margin - tall, 0), min(bottom + margin + 1, rows)):
                for col in range(max(left - margin - wide, 0), min(right + margin + 1, cols)):
                    masses[ship] -= free[ship, down, row, col]
                    free[ship, down, row, col] = 0


@kernel
def _draw_layout(
    guide: Floats, evidence: Evidence, rng: np.random.Generator, layout: Ints
) -> float:
    """Cover the hits, then place the other ships. Return one over the chance of that, or zero."""
    free, bare, masses, weight = guide.copy(), evidence.hit.copy(), np.ones(len(guide)), 1.0
    layout.fill(-1)
    for row, col in np.ndindex(bare.shape):
        if bare[row, col]:
            position, odds = _draw_cover(free, masses, evidence.lengths, row, col, rng)
            weight *= odds
            if not weight:
                return 0.0
            _place(free, masses, bare, position, evidence)
            layout[position[0]] = position
    for ship in range(len(guide)):
        if layout[ship, 0] < 0:
            position, odds = _draw_position(free, ship, rng)
            weight *= odds
            if not weight:
                return 0.0
            _place(free, masses, bare, position, evidence)
            layout[ship] = position
    return weight


@kernel
def _sample(
    guide: Floats, evidence: Evidence, samples: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the weight drawn on each position, and each sample's weight."""
    sums, weights = np.zeros(guide.shape), np.empty(samples)
    layout = np.empty((len(guide), 4), np.int64)
    for sample in range(samples):
        weights[sample] = _draw_layout(guide, evidence, rng, layout)
        if weights[sample]:
            for ship in range(len(guide)):
                sums[ship, layout[ship, 1], layout[ship, 2], layout[ship, 3]] += weights[sample]
    return sums, weights
