"""Statistics of uniformly dealt fleets, the null hypothesis about an opponent's."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import MAX_SIDE, placements, uniform_placer

_FLEETS = 2000
_GAP_BINS = (0, 1, 2, 3, 3, 4)  # by the water between two ships, beyond what the rules demand
GAP_BINS = max(_GAP_BINS) + 1


class UniformStatistics(NamedTuple):
    """Tables for one rule set."""

    positions: Floats  # (ships, positions): the probability of each
    presence: Floats  # (ships, cells): each ship's probability of covering a cell, over its length
    gaps: Floats  # (fleets, GAP_BINS): the `gap_histograms` of the sample


@lru_cache(maxsize=4)
def uniform_statistics(rules: Rules) -> UniformStatistics:
    """Return the tables, from a fixed sample of fleets."""
    table, ships = placements(rules), len(rules.fleet)
    fleets = uniform_placer(rules).place(_FLEETS, np.random.default_rng(0)).astype(np.int64)
    images = table.mirror_images(fleets).reshape(-1, ships)
    counts = np.array([np.bincount(ship, minlength=2 * rules.cells) for ship in images.T])
    positions = (counts + 1.0) * table.valid
    positions /= positions.sum(axis=1, keepdims=True)
    presence = table.spread(np.diag(1 / table.lengths)[..., None] * positions)
    return UniformStatistics(positions.astype(np.float32), presence, gap_histograms(rules, fleets))


def gap_bins(rules: Rules) -> Ints:
    """Return the bin of each gap between two ships, from 0 to `MAX_SIDE`."""
    return np.take(_GAP_BINS, np.arange(MAX_SIDE + 1) - 1 - placements(rules).margin, mode="clip")


def gap_histograms(rules: Rules, layouts: Ints) -> Floats:
    """Return `(count, GAP_BINS)`: how many pairs of each layout's ships fall in each bin."""
    bins = gap_bins(rules)[placements(rules).pair_gaps(layouts)]
    return np.asarray((bins[..., None] == np.arange(GAP_BINS)).sum(axis=1), np.float64)
