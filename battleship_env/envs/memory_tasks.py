"""The Battleship tasks of two published memory benchmarks, POPGym and POBAX."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..formats.values import find_name, match_name
from ..rules import Rules, as_rules


@dataclass(frozen=True)
class MemoryTask:
    """A one-player game in the `hit-only` view, on the terms that a benchmark publishes.

    Attributes:
        env_id: The id under which Gymnasium knows it.
        rules: The board and the fleet.
        hit: The reward for a hit, whether or not it sinks a ship.
        miss: The reward for a miss, or for a repeated shot.
        win: What is added to the last hit's reward.
        max_steps: The step cap.
        show_mask: Whether the agent is told which cells it has not fired at.
    """

    env_id: str
    rules: Rules
    hit: float
    miss: float
    win: float
    max_steps: int
    show_mask: bool

    def arguments(self) -> dict[str, Any]:
        """Return the arguments that make `Battleship-v0` this task, as plain data."""
        rules = self.rules
        return {
            "rules": {"rows": rules.rows, "cols": rules.cols, "fleet": list(rules.lengths)},
            "rewards": {"hit": self.hit, "miss": self.miss, "win": self.win},
            "max_steps": self.max_steps,
            "show_mask": self.show_mask,
            "observation_view": "hit-only",
        }

    def returns(self, steps: Ints, hits: Ints) -> Floats:
        """Return the sum of the rewards of each game that ended with these steps and hits."""
        won = hits == sum(self.rules.lengths)
        return np.asarray(hits * self.hit + (steps - hits) * self.miss + won * self.win)

    def random_return(self, *, repeats: bool) -> float:
        """Return the exact mean return of firing at any cell, or at any not yet fired at."""
        cells, targets = self.rules.cells, sum(self.rules.lengths)
        left = targets - np.arange(targets)
        playing, gains = 1.0 * (left == targets), []  # the chance of going on with so many hits
        for step in range(self.max_steps if repeats else min(self.max_steps, cells)):
            hitting = playing * left / (cells if repeats else cells - step)
            playing -= hitting
            gains += [hitting.sum() * self.hit, playing.sum() * self.miss, hitting[-1] * self.win]
            playing[1:] += hitting[:-1]
        return math.fsum(gains)


def _popgym(level: str, side: int) -> MemoryTask:
    rules = as_rules({"rows": side, "cols": side, "fleet": [2, 3, 3, 4]})
    targets = sum(rules.lengths)
    return MemoryTask(
        f"BattleshipPOPGym{level}-v0",
        rules,
        hit=1 / targets,
        miss=-1 / (rules.cells - targets),
        win=0.0,
        max_steps=rules.cells,
        show_mask=False,
    )


MEMORY_TASKS = {
    "popgym-easy": _popgym("Easy", 8),
    "popgym-medium": _popgym("Medium", 10),
    "popgym-hard": _popgym("Hard", 12),
    "pobax": MemoryTask(
        "BattleshipPOBAX-v0",
        as_rules({"fleet": [5, 4, 3, 2]}),
        hit=-1.0,
        miss=-1.0,
        win=101.0,
        max_steps=1000,
        show_mask=True,
    ),
}


def task_name(name: object) -> str:
    """Return the key in `MEMORY_TASKS` that `name` spells, as such or as the task's id."""
    by_id = {task.env_id: key for key, task in MEMORY_TASKS.items()}
    if env_id := find_name(name, by_id):
        return by_id[env_id]
    return match_name("task", name, MEMORY_TASKS)
