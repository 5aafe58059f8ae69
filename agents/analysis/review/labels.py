"""A plain word for what was wrong with a poor shot."""

from collections.abc import Iterable

import numpy as np

from battleship_env import Plane, Rules

from ...solver.expert import ExpertShooter
from .volleys import Volley

LABELS = {
    "wasted": "no ship could lie there",
    "strayed": "it left a damaged ship to hunt elsewhere",
    "bunched": "it sought the same ship as the shot beside it",
    "long shot": "it had under half the best cell's chance",
}
_POOR_CHANCE = 0.5  # as a share of the best cell's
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
    is_long_shot = chance < _POOR_CHANCE * best_chance
    if rules.has_volleys:
        is_poor = volley.grade < _POOR_VOLLEY
    else:
        is_poor = is_long_shot and expert.scores(observation[None]).item(cell) < _POOR_SCORE
    if not is_poor:
        return None
    hits = np.flatnonzero(observation[Plane.HIT]).tolist()
    is_sunk = observation[Plane.AFLOAT].ravel()[: len(rules.fleet)] == 0
    is_damaged = len(hits) > is_sunk @ rules.lengths
    follows_up = is_damaged and _adjoins(cell, hits, rules)
    if is_damaged and not follows_up and _adjoins(rival, hits, rules) and is_long_shot:
        return "strayed"
    if not follows_up and _adjoins(cell, volley.rivals, rules):
        return "bunched"
    return "long shot" if is_long_shot else None


def _adjoins(cell: int, others: Iterable[int], rules: Rules) -> bool:
    """Return whether a cell shares a side with any of some others."""
    row, col = divmod(cell, rules.cols)
    return any(abs(row - each // rules.cols) + abs(col - each % rules.cols) == 1 for each in others)
