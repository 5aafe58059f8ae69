"""A plain word for what was wrong with a poor shot."""

from collections.abc import Iterable

import numpy as np

from battleship_env import Rules
from battleship_env.internal import CellState, cell_states

from ...solver.expert import ExpertShooter
from .volleys import Volley, is_experts

LABELS = {
    "wasted": "no ship could lie there",
    "strayed": "it left a damaged ship to hunt elsewhere",
    "bunched": "it sought the same ship as the shot beside it",
    "long shot": "it had under half the best cell's chance",
}
_POOR_CHANCE, _STRAY = 0.5, 0.8  # as shares of the best cell's chance
_POOR_VOLLEY = 0.85  # as a share of the value of the expert's
_POOR_SCORE = 0.1  # the expert's score, which is 1 for its own choice


def label_of(cell: int, volley: Volley, expert: ExpertShooter) -> str | None:
    """Return the first of `LABELS` that a shot earns, if any.

    An unlikely cell can be good for the whole game, so one that the expert scores well has none.
    """
    rules, rival, observation = expert.rules, volley.rivals[cell], volley.observation
    chance, best_chance = volley.chances.item(cell), volley.chances.item(rival)
    if rival == cell:
        return None
    if volley.exact and chance == 0:
        return "wasted"
    if rules.has_volleys and volley.grade >= _POOR_VOLLEY:
        return None
    live_hits = np.flatnonzero(cell_states(observation, rules) == CellState.HIT).tolist()
    follows_up = _adjoins(cell, live_hits, rules)
    if not follows_up and _adjoins(rival, live_hits, rules) and chance < _STRAY * best_chance:
        return None if not rules.has_volleys and is_experts(cell, volley, expert) else "strayed"
    if not follows_up and _adjoins(cell, volley.rivals, rules):
        return "bunched"
    if chance >= _POOR_CHANCE * best_chance:
        return None
    is_excused = not rules.has_volleys and is_experts(cell, volley, expert, _POOR_SCORE)
    return None if is_excused else "long shot"


def _adjoins(cell: int, others: Iterable[int], rules: Rules) -> bool:
    """Return whether a cell shares a side with any of some others."""
    row, col = divmod(cell, rules.cols)
    return any(abs(row - each // rules.cols) + abs(col - each % rules.cols) == 1 for each in others)
