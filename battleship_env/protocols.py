"""The two things that a player does: fire at a fleet, and hide one."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from .arrays import Bytes, Ints


@runtime_checkable
class Shooter(Protocol):
    """Chooses shots from observations alone, and keeps no state about a game.

    A shooter may also have `scores(observations)`, which returns its liking for each cell as
    `(batch, rows, cols)` floats, and a `placer`, which hides its fleet in two-player games.
    """

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell for each of `(batch, planes, rows, cols)` observations.

        Rows may come from any games, in any order. When `rng` is given, it is the only source of
        chance, so that the caller can repeat a game.
        """


@runtime_checkable
class Placer(Protocol):
    """Hides fleets."""

    def place(self, count: int, rng: np.random.Generator) -> Ints | Sequence[Sequence[str]]:
        """Return `count` layouts, each written as `["A1-A5", ...]` or as a row of positions.

        A position is the bow's cell, plus `rows * cols` if the ship points down.
        """
