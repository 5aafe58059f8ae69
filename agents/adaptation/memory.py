"""All that an agent has learned about one opponent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from battleship_env import PastGame, Rules
from battleship_env.arrays import Bools, Floats
from battleship_env.positions import occupancy

from .firing import Hunting
from .hiding import Cells, Directions, Gaps, Repeats


@dataclass(frozen=True, eq=False)
class Memory:
    """The lessons of a number of games. Get one from `recall`."""

    games: int
    cells: Cells
    directions: Directions
    gaps: Gaps
    repeats: Repeats
    hunting: Hunting

    @classmethod
    def empty(cls, rules: Rules) -> Self:
        """Return the memory before any game."""
        return cls(
            0,
            Cells.unknown(rules),
            Directions.unknown(rules),
            Gaps.unknown(rules),
            Repeats.unknown(rules),
            Hunting.unknown(rules),
        )

    def after(self, game: PastGame) -> Self:
        """Return the memory with one more game."""
        layout = np.asarray(game.enemy_layout, np.int64)
        return type(self)(
            self.games + 1,
            self.cells.after(layout),
            self.directions.after(layout),
            self.gaps.after(layout),
            self.repeats.after(layout),
            self.hunting.after(game),
        )

    @cached_property
    def positions(self) -> Floats:
        """`Cells.positions`, with the opponent's taste in directions."""
        rules = self.cells.rules
        odds = np.repeat(self.directions.odds, rules.cells).astype(np.float32)
        weights = self.cells.positions * odds[:, None]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def old_fleets(self) -> Bools:
        """`(layouts, cells)`: the cells of each layout that may be repeated."""
        rules = self.cells.rules
        return occupancy(rules, self.repeats.images.reshape(-1, len(rules.fleet)))


# By a history's newest game: the games before it, and its memory. So a series costs one update a
# game, and an entry goes when its game does.
_LATEST: WeakKeyDictionary[PastGame, tuple[Sequence[PastGame], Memory]] = WeakKeyDictionary()


def recall(rules: Rules, history: Sequence[PastGame]) -> Memory:
    """Return the memory of one or more games. It is the same however it was reached."""
    *earlier, newest = history
    before, memory = _LATEST.pop(earlier[-1], ((), None)) if earlier else ((), None)
    if memory is None or memory.cells.rules != rules or before != earlier[:-1]:
        memory = reduce(Memory.after, earlier, Memory.empty(rules))
    memory = memory.after(newest)
    if newest not in earlier:
        _LATEST[newest] = earlier, memory
    return memory
