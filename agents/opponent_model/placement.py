"""Models of where an opponent hides: its cells, directions and gaps, and the layouts it repeats.

Each is immutable: `initial` is the model before any game, and `after` adds one layout.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import placements

from .hypotheses import DECAY, KERNELS, HypothesisMixture, smoothed_ratios
from .uniform import GAP_BINS, gap_histograms, uniform_statistics


class CellModel(HypothesisMixture):
    """Which cells the opponent favours. `seen` is `(ships, cells)`, a ship spread over its cells.

    A hypothesis holds for ships of each length apart, for all ships alike, or for the shortest
    alone, which is the hardest to find.
    """

    NULL_PRIOR = 0.75
    PSEUDO_COUNTS = (0.1, 1.5)  # in ships: a firm preference, and a mere leaning
    SURPRISE = 0.3  # a game this much less likely than under the null decays the counts by as much
    ALTERNATIVES = 3 * KERNELS * len(PSEUDO_COUNTS)

    @cached_property
    def positions(self) -> Floats:
        """`(ships, positions, hypotheses)`: the probability of each position."""
        rules, table, uniform = self.rules, placements(self.rules), uniform_statistics(self.rules)
        lengths = table.lengths
        shared = np.vstack([0.1 ** abs(lengths[:, None] - lengths), np.ones(len(lengths))])
        seen, expected = shared @ self.seen, self.exposure * shared @ uniform.presence
        *own, common = np.log(smoothed_ratios(rules, seen, expected, self.PSEUDO_COUNTS))
        shortest, null = (lengths == lengths.min()).tolist(), np.zeros((rules.cells, 1), np.float32)
        logits = [
            np.hstack([null, logs, common, logs * is_shortest])[cells.T].mean(axis=0)
            for logs, cells, is_shortest in zip(own, table.cells, shortest, strict=True)
        ]
        weights = np.exp(logits) * uniform.positions[..., None]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout."""
        logs = np.log(self.positions[np.arange(len(layout)), layout]).sum(axis=0)
        gains = logs - logs[0]
        decay = DECAY if self.weights @ np.exp(gains.clip(max=0)) > self.SURPRISE else self.SURPRISE
        seen = decay * self.seen
        for ship, cells in enumerate(placements(self.rules).cells):
            seen[ship, cells[layout[ship]]] += 1 / cells.shape[1]
        return self._updated(seen, decay * self.exposure + 1, gains)


class DirectionModel(HypothesisMixture):
    """Whether the opponent lays its ships across or down."""

    # One random fleet in sixteen lies all one way, and believing that costs several shots.
    NULL_PRIOR = 0.9
    PSEUDO_COUNTS = np.array([[1e9], [0.03], [2.0]])  # in ships; the first is the null hypothesis
    ALTERNATIVES = len(PSEUDO_COUNTS) - 1

    @property
    def odds(self) -> Floats:
        """How much likelier than in a uniform fleet a ship is to lie across, and down."""
        return np.asarray(self.weights @ self._ratios(self.seen, self.exposure))

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout, ship by ship, so that a single game can convince."""
        seen, expected, gains = DECAY * self.seen, DECAY * self.exposure, 0 * self.weights
        uniform = uniform_statistics(self.rules).positions.reshape(len(layout), 2, -1).sum(axis=2)
        for down, shares in zip(layout // self.rules.cells, uniform, strict=True):
            if shares.all():  # else the ship has no choice
                odds = self._ratios(seen, expected)
                gains += np.log(odds[:, down] / (odds @ shares))
                seen[down] += 1
                expected = expected + shares
        return self._updated(seen, expected, gains)

    def _ratios(self, seen: Floats, expected: Floats) -> Floats:
        return np.asarray((seen + self.PSEUDO_COUNTS) / (expected + self.PSEUDO_COUNTS))


class GapModel(HypothesisMixture):
    """How much water the opponent leaves between two ships."""

    NULL_PRIOR = 0.85
    PSEUDO_COUNTS = np.array([[0.3], [3.0]])  # in pairs of ships
    ALTERNATIVES = len(PSEUDO_COUNTS)

    @cached_property
    def odds(self) -> Floats:
        """How much likelier than in a uniform fleet each bin of gaps is."""
        return np.asarray(self.weights @ self._ratios())

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout."""
        pairs, logs = gap_histograms(self.rules, layout[None])[0], np.log(self._ratios())
        normalisers = np.exp(logs @ uniform_statistics(self.rules).gaps.T).mean(axis=1)
        gains = logs @ pairs - np.log(normalisers)
        return self._updated(DECAY * self.seen + pairs, DECAY * self.exposure + 1, gains)

    def _ratios(self) -> Floats:
        expected = self.exposure * uniform_statistics(self.rules).gaps.mean(axis=0)
        ratios = (self.seen + self.PSEUDO_COUNTS) / (expected + self.PSEUDO_COUNTS)
        return np.vstack([np.ones(GAP_BINS), ratios])


@dataclass(frozen=True, eq=False)
class RepeatModel:
    """Whether the opponent uses a layout again, as it was or as a mirror image."""

    PSEUDO_COUNTS = np.array([0.96, 0.03, 0.01])
    LAYOUTS_KEPT = 12

    rules: Rules
    images: Ints  # (layouts, symmetries, ships), oldest first, each as it was and then mirrored
    seen: Floats  # the games whose layout was new, an old one, and an old one's mirror image

    @classmethod
    def initial(cls, rules: Rules) -> Self:
        """Return the model before any game."""
        no_layouts = np.zeros((0, len(rules.fleet)), int)
        return cls(rules, placements(rules).mirror_images(no_layouts), np.zeros(3))

    @cached_property
    def odds(self) -> Floats:
        """The probability that the next layout is new, an old one, and an old one mirrored."""
        counts = self.seen + self.PSEUDO_COUNTS
        return np.asarray(counts / counts.sum())

    @cached_property
    def probabilities(self) -> Floats:
        """The probability of each of `images` in the next game. Recent ones are likelier."""
        count, symmetries, _ = self.images.shape
        recency = 0.8 ** np.arange(count)[::-1]
        by_symmetry = [self.odds[1], *[self.odds[2] / (symmetries - 1)] * (symmetries - 1)]
        return np.outer(recency / recency.sum(), by_symmetry)

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout. Ships of one length may have swapped places."""
        table = placements(self.rules)
        offsets = table.lengths * 2 * self.rules.cells
        same = (np.sort(self.images + offsets) == np.sort(layout + offsets)).all(axis=2)
        kind = 1 if same[:, 0].any() else 2 * int(same.any())
        seen = DECAY * self.seen + (np.arange(3) == kind) * (len(self.images) > 0)
        images = np.concatenate([self.images, table.mirror_images(layout[None])])
        return type(self)(self.rules, images[-self.LAYOUTS_KEPT :], seen)
