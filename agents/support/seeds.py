"""Random streams that keep training, checkpoint choice and reported figures on separate games."""

from enum import IntEnum

import numpy as np

from battleship_env.internal import whole_number

MAX_SEED = 2**63 - 1


class Purpose(IntEnum):
    """What a stream is for. Streams of different purposes are independent for any seeds."""

    TRAINING = 1
    VALIDATION = 2
    EVALUATION = 3
    TOURNAMENT = 4
    SEARCH = 5


def stream(purpose: Purpose, seed: int, *path: int) -> np.random.Generator:
    """Return the generator for a purpose, a user's seed, and a place such as a chunk's number."""
    seed = whole_number("seed", seed, 0, MAX_SEED)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *path)))


def draw_seed(rng: np.random.Generator) -> int:
    """Return a seed for a library that takes no generator."""
    return int(rng.integers(MAX_SEED))
