"""A model of where an opponent hunts early and late, and a placer that exploits it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from battleship_env import PastGame, Placer, Rules
from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import MAX_SIDE, GibbsPlacer, placements, sample_layouts

from .hypotheses import DECAY, KERNELS, HypothesisMixture, smoothed_ratios

_AVOIDANCE = 25.0  # a position's logit falls by this as the rate of shots at it rises by a factor e
_TOUCHING = -2.0  # finishing one ship often finds another beside it


class HuntModel(HypothesisMixture):
    """The hazard rate at which the opponent's search falls on each cell that it has yet to try."""

    NULL_PRIOR = 0.1
    PSEUDO_COUNTS = (0.25, 2.0)  # in shots
    ALTERNATIVES = KERNELS * len(PSEUDO_COUNTS)

    @property
    def rates(self) -> Floats:
        """Each cell's rate, where random fire has 1, given that the null hypothesis is false."""
        return np.asarray(self._ratios()[:, 1:] @ self.weights[1:] / self.weights[1:].sum())

    def after(self, game: PastGame) -> Self:
        """Learn from one more game. In the one-player game there is nothing to learn."""
        if game.own_layout is None or not len(game.enemy_shots):
            return self
        cells, choices = _hunt(self.rules, game.own_layout, game.enemy_shots)
        uniform, ratios = choices / choices.sum(axis=1, keepdims=True), self._ratios()
        gains = np.log(ratios[cells] / (uniform @ ratios)).sum(axis=0)
        seen = DECAY * self.seen + np.bincount(cells, minlength=self.rules.cells)
        return self._updated(seen, DECAY * self.exposure + uniform.sum(axis=0), gains)

    def _ratios(self) -> Floats:
        learned = smoothed_ratios(self.rules, self.seen, self.exposure, self.PSEUDO_COUNTS)
        return np.column_stack([np.ones(self.rules.cells), learned])


def _hunt(rules: Rules, layout: Ints, shots: Ints) -> tuple[Ints, Bools]:
    """Return the shots that searched for a ship, and for each the cells it was chosen from.

    A cell beside a hit is left out from then on, since what happens there shows no preference.
    """
    fired_at = np.full(rules.cells, rules.cells)
    fired_at[shots] = np.arange(len(shots))
    hit_at = np.where(placements(rules).occupancy(layout[None])[0], fired_at, rules.cells)
    grid = np.pad(hit_at.reshape(rules.rows, rules.cols), 1, constant_values=rules.cells)
    beside = np.min([grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]], axis=0)
    last_chance = np.minimum(fired_at, beside.ravel())
    times = np.flatnonzero(last_chance[shots] == np.arange(len(shots)))
    return shots[times], times[:, None] <= last_chance


@dataclass(frozen=True, eq=False)
class EvasivePlacer:
    """Hides where the opponent hunts late or, with the weight of the null hypothesis, as usual."""

    hunting: HuntModel
    usual: Placer

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        rules = self.hunting.rules
        layouts = np.empty((count, len(rules.fleet)), np.int16)
        as_usual = rng.random(count) < self.hunting.weights[0]
        for rows, placer in ((as_usual, self.usual), (~as_usual, self._evasive)):
            if rows.any():
                layouts[rows] = sample_layouts(placer, rules, int(rows.sum()), rng)
        return layouts

    @cached_property
    def _evasive(self) -> GibbsPlacer:
        rules, rates = self.hunting.rules, self.hunting.rates
        found = np.array([rates[cells].sum(axis=1) for cells in placements(rules).cells])
        return GibbsPlacer(
            rules, -_AVOIDANCE * np.log(found), _TOUCHING * (np.arange(MAX_SIDE) == 1)
        )
