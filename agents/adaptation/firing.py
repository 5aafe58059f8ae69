"""Where an opponent hunts early and late, and a placer that hides where it comes late."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from battleship_env import PastGame, Placer, Rules
from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.habits import Habit
from battleship_env.placers import draw_layouts
from battleship_env.positions import occupancy
from battleship_env.rules import MAX_SIDE

from .chance import by_chance
from .pooling import FADE, first_trust, likeness, next_trust, ratios

_DOUBTS = (0.25, 2.0)  # in shots
_NO_HABIT = 0.1  # the first trust in assuming nothing
_SHYNESS = 25.0  # a position's score falls by this as the rate of shots at it rises by a factor e
_TOUCHING = -2.0  # finishing one ship often finds another beside it


@dataclass(frozen=True, eq=False)
class Hunting:
    """The rate at which the opponent's search falls on each cell that it has yet to try."""

    rules: Rules
    seen: Floats
    expected: Floats
    trust: Floats

    @classmethod
    def unknown(cls, rules: Rules) -> Self:
        """Return the lessons before any game."""
        trust = first_trust(len(likeness(rules)) * len(_DOUBTS), _NO_HABIT)
        return cls(rules, np.zeros(rules.cells), np.zeros(rules.cells), trust)

    @cached_property
    def rates(self) -> Floats:
        """Each cell's rate, where random fire has 1, if any lesson holds."""
        return np.asarray(self._lessons[:, 1:] @ self.trust[1:] / self.trust[1:].sum())

    def after(self, game: PastGame) -> Self:
        """Learn from one more game. In the one-player game there is nothing to learn."""
        if game.own_layout is None or not len(game.enemy_shots):
            return self
        cells, choices = _hunt(self.rules, game.own_layout, game.enemy_shots)
        chances = choices / choices.sum(axis=1, keepdims=True)
        gains = np.log(self._lessons[cells] / (chances @ self._lessons)).sum(axis=0)
        return type(self)(
            self.rules,
            FADE * self.seen + np.bincount(cells, minlength=self.rules.cells),
            FADE * self.expected + chances.sum(axis=0),
            next_trust(self.trust, gains, first_trust(len(gains) - 1, _NO_HABIT)),
        )

    @cached_property
    def _lessons(self) -> Floats:
        learned = ratios(self.rules, self.seen, self.expected, _DOUBTS)
        return np.column_stack([np.ones(self.rules.cells), learned])


def _hunt(rules: Rules, layout: Ints, shots: Ints) -> tuple[Ints, Bools]:
    """Return the shots that searched for a ship, and for each the cells it was chosen from.

    A cell beside a hit is left out from then on, since what happens there shows no habit.
    """
    fired_at = np.full(rules.cells, rules.cells)
    fired_at[shots] = np.arange(len(shots))
    hit_at = np.where(occupancy(rules, layout[None])[0], fired_at, rules.cells)
    grid = np.pad(hit_at.reshape(rules.rows, rules.cols), 1, constant_values=rules.cells)
    beside = np.min([grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]], axis=0)
    last_chance = np.minimum(fired_at, beside.ravel())
    times = np.flatnonzero(last_chance[shots] == np.arange(len(shots)))
    return shots[times], times[:, None] <= last_chance


@dataclass(frozen=True, eq=False)
class EvasivePlacer:
    """Hides where the opponent hunts late, as often as that is trusted, and else as usual."""

    hunting: Hunting
    usual: Placer

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        rules = self.hunting.rules
        layouts = np.empty((count, len(rules.fleet)), np.int16)
        as_usual = rng.random(count) < self.hunting.trust[0]
        for rows, placer in ((as_usual, self.usual), (~as_usual, self._habit)):
            if rows.any():
                layouts[rows] = draw_layouts(placer, rules, int(rows.sum()), rng)
        return layouts

    @cached_property
    def _habit(self) -> Habit:
        rules, rates = self.hunting.rules, self.hunting.rates
        found = np.array([rates[cells].sum(axis=1) for cells in by_chance(rules).cells])
        return Habit(rules, -_SHYNESS * np.log(found), _TOUCHING * (np.arange(MAX_SIDE) == 1))
