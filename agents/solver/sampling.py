"""Estimates for positions with too many layouts to count."""

import math

import numpy as np

from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.jit import kernel

from .evidence import Evidence

SAMPLES = 10_000
BALANCING_ROUNDS = 30
GUIDE_WORTH = 10  # rough chances count as this many samples, which tells when few samples succeed

Position = tuple[int, int, int, int]  # ship, down, top, left


@kernel
def rough_chances(allowed: Bools, hit: Bools, lengths: Ints) -> Floats:
    """Return each position's chance as if ships never got in each other's way.

    Each hit's pull on the positions over it is scaled until one ship covers it on average.
    """
    chances = allowed.astype(np.float64)
    for game in range(len(chances)):
        own = chances[game]
        for _ in range(BALANCING_ROUNDS if hit[game].any() else 0):
            masses = _normalise(own)
            for row, col in np.ndindex(hit.shape[1:]):
                if hit[game, row, col]:
                    _scale_cover(own, lengths, row, col, masses)
        _normalise(own)
    return chances


def sample_layouts(guide: Floats, evidence: Evidence) -> tuple[Floats, int]:
    """Estimate one observation's chances, and its number of layouts, by importance sampling.

    `guide` holds its rough chances.
    """
    # A fixed seed makes the answer a function of the observation.
    rng = np.random.default_rng(0)
    sums, weights = _sample(guide, evidence.hit[0], evidence.lengths, evidence.margin, rng)
    if not weights.any():
        possible = guide[guide > 0]
        return guide, round(math.exp(-possible @ np.log(possible)))
    shares = weights / weights.sum()
    effective = 1 / (shares @ shares)
    chances = (effective * sums / weights.sum() + GUIDE_WORTH * guide) / (effective + GUIDE_WORTH)
    return chances, max(round(weights.mean()), 1)


@kernel
def _normalise(chances: Floats) -> Floats:
    """Make each ship's chances add up to one, and return those sums."""
    flat = chances.reshape(len(chances), -1)
    for ship in range(len(flat)):
        scale = 1 / flat[ship].sum()
        for position in range(flat.shape[1]):
            flat[ship, position] *= scale
    return np.ones(len(flat))


@kernel
def _scale_cover(chances: Floats, lengths: Ints, row: int, col: int, masses: Floats) -> None:
    """Scale the positions that cover a hit, so that their chances add up to one.

    `masses` holds the sum of each ship's `chances`, and is kept up to date.
    """
    covered = 0.0
    for ship, length in enumerate(lengths):
        for down in range(2):
            for part in range(min(length, (row if down else col) + 1)):
                top, left = row - part * down, col - part * (1 - down)
                chance = chances[ship, down, top, left]
                covered += chance / max(masses[ship], chance) if chance else 0
    for ship, length in enumerate(lengths):
        for down in range(2):
            for part in range(min(length, (row if down else col) + 1)):
                top, left = row - part * down, col - part * (1 - down)
                chance = chances[ship, down, top, left]
                if chance:
                    chances[ship, down, top, left] = chance / covered
                    masses[ship] += chance / covered - chance


@kernel
def _draw_cover(
    free: Floats, masses: Floats, lengths: Ints, row: int, col: int, rng: np.random.Generator
) -> tuple[Position, float]:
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
def _draw_position(free: Floats, ship: int, rng: np.random.Generator) -> tuple[Position, float]:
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
    top, left = divmod(bow, free.shape[3])
    return (ship, down, top, left), float(count)


@kernel
def _place(
    position: Position, free: Floats, masses: Floats, bare: Bools, lengths: Ints, margin: int
) -> None:
    """Put a ship down: cover its cells, and take every position that it rules out from `free`."""
    (owner, down, top, left), (rows, cols) = position, bare.shape
    bottom, right = top + (lengths[owner] - 1) * down, left + (lengths[owner] - 1) * (1 - down)
    for part in range(lengths[owner]):
        bare[top + part * down, left + part * (1 - down)] = False
    free[owner].fill(0)
    for ship, length in enumerate(lengths):
        for down in range(2):
            tall, wide = (length - 1) * down, (length - 1) * (1 - down)
            for row in range(max(top - margin - tall, 0), min(bottom + margin + 1, rows)):
                for col in range(max(left - margin - wide, 0), min(right + margin + 1, cols)):
                    masses[ship] -= free[ship, down, row, col]
                    free[ship, down, row, col] = 0


@kernel
def _draw_layout(
    guide: Floats, hit: Bools, lengths: Ints, margin: int, rng: np.random.Generator
) -> tuple[list[Position], float]:
    """Cover the hits, then place the other ships.

    Returns the layout and one over the chance of drawing it, or a weight of zero at a dead end.
    """
    free, bare, masses = guide.copy(), hit.copy(), np.ones(len(lengths))
    layout, weight = [(-1, 0, 0, 0)] * len(lengths), 1.0
    for row, col in np.ndindex(bare.shape):
        if weight and bare[row, col]:
            position, odds = _draw_cover(free, masses, lengths, row, col, rng)
            layout[position[0]], weight = position, weight * odds
            if weight:
                _place(position, free, masses, bare, lengths, margin)
    for ship in range(len(lengths)):
        if weight and layout[ship][0] < 0:
            layout[ship], odds = _draw_position(free, ship, rng)
            weight *= odds
            if weight:
                _place(layout[ship], free, masses, bare, lengths, margin)
    return layout, weight


@kernel
def _sample(
    guide: Floats, hit: Bools, lengths: Ints, margin: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the weight drawn on each position, and each sample's weight."""
    sums, weights = np.zeros(guide.shape), np.zeros(SAMPLES)
    for sample in range(SAMPLES):
        layout, weights[sample] = _draw_layout(guide, hit, lengths, margin, rng)
        if weights[sample]:
            for position in layout:
                sums[position] += weights[sample]
    return sums, weights
