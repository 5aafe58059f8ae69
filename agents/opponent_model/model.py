"""The whole model of one opponent, and a cache that updates it game by game."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from battleship_env import PastGame, Rules
from battleship_env.arrays import Bools, Floats
from battleship_env.internal import placements

from .hunting import HuntModel
from .placement import CellModel, DirectionModel, GapModel, RepeatModel
from .uniform import GAP_BINS


@dataclass(frozen=True, eq=False)
class OpponentModel:
    """A model of each trait, after a number of games. Get one from `fit_model`."""

    cells: CellModel
    directions: DirectionModel
    gaps: GapModel
    repeats: RepeatModel
    hunting: HuntModel

    @classmethod
    def initial(cls, rules: Rules) -> Self:
        """Return the model before any game."""
        return cls(
            CellModel.initial(rules, len(rules.fleet), rules.cells),
            DirectionModel.initial(rules, 2),
            GapModel.initial(rules, GAP_BINS),
            RepeatModel.initial(rules),
            HuntModel.initial(rules, rules.cells),
        )

    def after(self, game: PastGame) -> Self:
        """Return the model with one more game."""
        layout = np.asarray(game.enemy_layout, np.int64)
        return type(self)(
            self.cells.after(layout),
            self.directions.after(layout),
            self.gaps.after(layout),
            self.repeats.after(layout),
            self.hunting.after(game),
        )

    @cached_property
    def positions(self) -> Floats:
        """`CellModel.positions`, reweighted by the opponent's directions."""
        rules = self.cells.rules
        odds = np.repeat(self.directions.odds, rules.cells).astype(np.float32)
        weights = self.cells.positions * odds[:, None]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def old_fleets(self) -> Bools:
        """`(layouts, cells)`: the cells of each layout that may be repeated."""
        rules = self.cells.rules
        return placements(rules).occupancy(self.repeats.images.reshape(-1, len(rules.fleet)))


# By a history's newest game: the games before it, and its model. So a series costs one update a
# game, and an entry goes when its game does.
_LATEST: WeakKeyDictionary[PastGame, tuple[Sequence[PastGame], OpponentModel]] = WeakKeyDictionary()


def fit_model(rules: Rules, history: Sequence[PastGame]) -> OpponentModel:
    """Return the model of one or more games. It is the same however it was reached."""
    *earlier, newest = history
    before, model = _LATEST.pop(earlier[-1], ((), None)) if earlier else ((), None)
    if model is None or model.cells.rules != rules or before != earlier[:-1]:
        model = reduce(OpponentModel.after, earlier, OpponentModel.initial(rules))
    model = model.after(newest)
    if newest not in earlier:
        _LATEST[newest] = earlier, model
    return model
