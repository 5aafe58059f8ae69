"""Where an opponent hides: its cells, directions and spacing, and the layouts that it repeats.

Each class holds what the games so far have taught, and `after` returns it with one more game.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.geometry import mirror_images

from .chance import GAP_KINDS, by_chance, spacing
from .pooling import FADE, first_trust, likeness, next_trust, ratios

_CELL_DOUBTS = (0.1, 1.5)  # in ships: a firm habit, and a mere leaning
_GAP_DOUBTS = np.array([0.3, 3.0])  # in pairs of ships
_DIRECTION_DOUBTS = np.array([1e9, 0.03, 2.0])  # in ships; the first never learns
# The first trust in assuming nothing. It is highest for directions, since one random fleet in
# sixteen lies all one way, and believing that costs several shots in the next game.
_ANY_CELLS, _ANY_DIRECTION, _ANY_GAPS = 0.75, 0.9, 0.85
_SURPRISE = 0.3  # a game this much less likely than by chance fades the counts by as much
_LAYOUTS_KEPT = 12
_FIRST_REPEATS = np.array([0.96, 0.03, 0.01])  # in games: a new layout, an old one, or mirrored


@dataclass(frozen=True, eq=False)
class Cells:
    """Which cells the opponent favours.

    A lesson holds for ships of each length apart, for all ships alike, or for the shortest alone,
    which is the hardest to find.
    """

    rules: Rules
    seen: Floats
    """`(ships, cells)`, with each ship of each game spread over its cells."""
    games: float
    trust: Floats

    @classmethod
    def unknown(cls, rules: Rules) -> Self:
        """Return the lessons before any game."""
        trust = first_trust(3 * len(likeness(rules)) * len(_CELL_DOUBTS), _ANY_CELLS)
        return cls(rules, np.zeros((len(rules.fleet), rules.cells)), 0.0, trust)

    @cached_property
    def positions(self) -> Floats:
        """`(ships, positions, lessons)`: each position's chance. Lesson 0 assumes nothing."""
        rules, chance, lengths = self.rules, by_chance(self.rules), np.array(self.rules.lengths)
        similar = 0.1 ** abs(lengths[:, None] - lengths)
        shared = np.vstack([similar, np.ones(len(lengths))])
        expected = self.games * shared @ chance.presence
        *own, common = np.log(ratios(rules, shared @ self.seen, expected, _CELL_DOUBTS))
        shortest = (lengths == lengths.min()).tolist()
        nothing = np.zeros((rules.cells, 1), np.float32)
        scores = [
            np.hstack([nothing, logs, common, logs * is_shortest])[cells.T].mean(axis=0)
            for logs, cells, is_shortest in zip(own, chance.cells, shortest, strict=True)
        ]
        weights = np.exp(scores) * chance.positions[..., None]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout."""
        logs = np.log(self.positions[np.arange(len(layout)), layout]).sum(axis=0)
        gains = logs - logs[0]
        fade = FADE if self.trust @ np.exp(gains.clip(max=0)) > _SURPRISE else _SURPRISE
        seen = fade * self.seen
        for ship, cells in enumerate(by_chance(self.rules).cells):
            seen[ship, cells[layout[ship]]] += 1 / cells.shape[1]
        trust = next_trust(self.trust, gains, first_trust(len(gains) - 1, _ANY_CELLS))
        return type(self)(self.rules, seen, fade * self.games + 1, trust)


@dataclass(frozen=True, eq=False)
class Directions:
    """Whether the opponent lays its ships across or down."""

    rules: Rules
    seen: Floats
    expected: Floats
    trust: Floats

    @classmethod
    def unknown(cls, rules: Rules) -> Self:
        """Return the lessons before any game."""
        return cls(rules, np.zeros(2), np.zeros(2), first_trust(2, _ANY_DIRECTION))

    @property
    def odds(self) -> Floats:
        """How much likelier than by chance a ship is to lie across, and down."""
        return np.asarray(self.trust @ self._lessons(self.seen, self.expected))

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout, ship by ship, so that a single game can convince."""
        seen, expected = FADE * self.seen, FADE * self.expected
        gains = np.zeros(len(self.trust))
        by_direction = by_chance(self.rules).positions.reshape(len(layout), 2, -1).sum(axis=2)
        for down, chances in zip(layout // self.rules.cells, by_direction, strict=True):
            if chances.all():  # else the ship has no choice
                odds = self._lessons(seen, expected)
                gains += np.log(odds[:, down] / (odds @ chances))
                seen[down] += 1
                expected += chances
        trust = next_trust(self.trust, gains, first_trust(2, _ANY_DIRECTION))
        return type(self)(self.rules, seen, expected, trust)

    @staticmethod
    def _lessons(seen: Floats, expected: Floats) -> Floats:
        doubts = _DIRECTION_DOUBTS[:, None]
        return np.asarray((seen + doubts) / (expected + doubts))


@dataclass(frozen=True, eq=False)
class Gaps:
    """How much water the opponent leaves between two ships."""

    rules: Rules
    seen: Floats
    games: float
    trust: Floats

    @classmethod
    def unknown(cls, rules: Rules) -> Self:
        """Return the lessons before any game."""
        return cls(rules, np.zeros(GAP_KINDS), 0.0, first_trust(len(_GAP_DOUBTS), _ANY_GAPS))

    @cached_property
    def odds(self) -> Floats:
        """How much likelier than by chance each kind of gap is."""
        return np.asarray(self.trust @ self._lessons())

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout."""
        pairs, logs = spacing(self.rules, layout[None])[0], np.log(self._lessons())
        totals = np.exp(logs @ by_chance(self.rules).spacings.T).mean(axis=1)
        first = first_trust(len(_GAP_DOUBTS), _ANY_GAPS)
        trust = next_trust(self.trust, logs @ pairs - np.log(totals), first)
        return type(self)(self.rules, FADE * self.seen + pairs, FADE * self.games + 1, trust)

    def _lessons(self) -> Floats:
        expected = self.games * by_chance(self.rules).spacings.mean(axis=0)
        doubts = _GAP_DOUBTS[:, None]
        return np.vstack([np.ones(GAP_KINDS), (self.seen + doubts) / (expected + doubts)])


@dataclass(frozen=True, eq=False)
class Repeats:
    """Whether the opponent uses a layout again, as it was or as a mirror image."""

    rules: Rules
    images: Ints
    """`(layouts, symmetries, ships)`, oldest first, each as it was and then mirrored."""
    seen: Floats
    """The games whose layout was new, an old one, and an old one's mirror image."""

    @classmethod
    def unknown(cls, rules: Rules) -> Self:
        """Return the lessons before any game."""
        return cls(rules, mirror_images(rules, np.zeros((0, len(rules.fleet)), int)), np.zeros(3))

    @cached_property
    def odds(self) -> Floats:
        """The chance that the next layout is new, an old one, and an old one's mirror image."""
        counts = self.seen + _FIRST_REPEATS
        return np.asarray(counts / counts.sum())

    @cached_property
    def chances(self) -> Floats:
        """The chance of each of `images` in the next game. Recent ones are likelier."""
        count, symmetries, _ = self.images.shape
        recency = 0.8 ** np.arange(count)[::-1]
        by_symmetry = [self.odds[1], *[self.odds[2] / (symmetries - 1)] * (symmetries - 1)]
        return np.outer(recency / recency.sum(), by_symmetry)

    def after(self, layout: Ints) -> Self:
        """Learn from one more layout. Ships of one length may have swapped places."""
        offsets = np.array(self.rules.lengths) * 2 * self.rules.cells
        same = (np.sort(self.images + offsets) == np.sort(layout + offsets)).all(axis=2)
        kind = 1 if same[:, 0].any() else 2 * int(same.any())
        seen = FADE * self.seen + (np.arange(3) == kind) * (len(self.images) > 0)
        images = np.concatenate([self.images, mirror_images(self.rules, layout[None])])
        return type(self)(self.rules, images[-_LAYOUTS_KEPT:], seen)
