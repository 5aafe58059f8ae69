"""Habits made up at random, from which a shooter learns to expect tastes that it has not met."""

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats
from battleship_env.habits import Habit
from battleship_env.rules import MAX_SIDE

_WAVES = 5  # along each side, from flat to two whole periods
_STRENGTHS = (1.0, 8.0)  # the range of the standard deviation of a habit's cell scores
_SPACING, _DIRECTION = 1.0, 0.7  # the same for its scores for gaps and for lying down


def _waves(side: int, mirrored: bool) -> Floats:
    """Return `(waves, side)` cosines, the slowest strongest. Even ones are their own mirrors."""
    waves = np.arange(0, _WAVES, 1 + mirrored)[:, None]
    return np.asarray(np.cos(np.pi * waves * (np.arange(side) + 0.5) / side) / (1 + waves / 2))


def random_habit(rules: Rules, rng: np.random.Generator) -> Habit:
    """Return a habit that likes smooth patches of the board, some spacing, and one direction."""
    down, across = (_waves(side, rng.random() < 0.7) for side in (rules.rows, rules.cols))
    field = down.T @ rng.normal(size=(len(down), len(across))) @ across
    field *= np.exp(rng.uniform(*np.log(_STRENGTHS))) / (field.std() or 1)
    spacing = rng.normal(0, _SPACING) * np.exp(1 - np.arange(MAX_SIDE, dtype=float))
    habit = Habit.from_cells(rules, field, spacing)
    upright = np.arange(2 * rules.cells) >= rules.cells
    return Habit(rules, habit.liking + rng.normal(0, _DIRECTION) * upright, spacing)
