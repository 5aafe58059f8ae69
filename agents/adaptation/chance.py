"""What uniformly dealt fleets look like, which is what an opponent's are compared with."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.dealing import uniform_placer
from battleship_env.geometry import mirror_images
from battleship_env.positions import boxes, gaps, least_gap, on_board
from battleship_env.rules import MAX_SIDE

_FLEETS = 2000
_GAP_KINDS = (0, 1, 2, 3, 3, 4)  # by the water between two ships, beyond what the rules demand
GAP_KINDS = max(_GAP_KINDS) + 1


class Chance(NamedTuple):
    """Tables for one rule set."""

    cells: list[Ints]
    """For each ship, the `(positions, length)` cells that it covers, or 0 if off the board."""
    positions: Floats
    """`(ships, positions)`: the chance of each position."""
    presence: Floats
    """`(ships, cells)`: each ship's chance of covering a cell, over its length."""
    spacings: Floats
    """`(fleets, GAP_KINDS)`: the `spacing` of each of a sample of fleets."""


@lru_cache(maxsize=4)
def by_chance(rules: Rules) -> Chance:
    """Return the tables, from a fixed sample of fleets."""
    fleets = uniform_placer(rules).place(_FLEETS, np.random.default_rng(0)).astype(np.int64)
    images = mirror_images(rules, fleets).reshape(-1, len(rules.fleet))
    counts = np.array([np.bincount(ship, minlength=2 * rules.cells) for ship in images.T])
    positions = (counts + 1.0) * on_board(rules)
    positions /= positions.sum(axis=1, keepdims=True)
    down, bows = np.divmod(np.arange(2 * rules.cells)[:, None], rules.cells)
    cells = [
        (bows + np.arange(length) * np.where(down, rules.cols, 1)) * fits[:, None]
        for length, fits in zip(rules.lengths, on_board(rules), strict=True)
    ]
    presence = [
        np.bincount(covered.ravel(), np.repeat(chances, length) / length, rules.cells)
        for covered, chances, length in zip(cells, positions, rules.lengths, strict=True)
    ]
    return Chance(cells, positions.astype(np.float32), np.array(presence), spacing(rules, fleets))


def gap_kinds(rules: Rules) -> Ints:
    """Return the kind of each gap between two ships, from 0 to `MAX_SIDE`."""
    return np.take(_GAP_KINDS, np.arange(MAX_SIDE + 1) - least_gap(rules), mode="clip")


def spacing(rules: Rules, layouts: Ints) -> Floats:
    """Return `(count, GAP_KINDS)`: how many pairs of each layout's ships have each kind of gap."""
    box = boxes(rules, layouts, np.array(rules.lengths))
    one, other = np.triu_indices(len(rules.fleet), 1)
    kinds = gap_kinds(rules)[gaps(box[:, one], box[:, other])]
    return np.asarray((kinds[..., None] == np.arange(GAP_KINDS)).sum(axis=1), np.float64)
