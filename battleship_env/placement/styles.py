"""The named placement styles."""

from collections.abc import Callable
from importlib import resources

import numpy as np

from ..arrays import Floats
from ..core.placements import placements
from ..rules import MAX_SIDE, Rules
from .biased import GibbsPlacer

_STRONG = 20.0  # a logit so large that a style gives way only where the rules force it to


def _edges(rules: Rules) -> GibbsPlacer:
    return GibbsPlacer.from_cells(rules, _STRONG * (placements(rules).rim == 0))


def _apart(rules: Rules) -> GibbsPlacer:
    nearest = np.arange(MAX_SIDE) == placements(rules).margin + 1
    return GibbsPlacer.from_cells(rules, spacing=-_STRONG * nearest)


def _clustered(rules: Rules) -> GibbsPlacer:
    # Dividing by the number of partners gives each ship the same pull in any size of fleet.
    return GibbsPlacer.from_cells(rules, spacing=-3.0 * np.arange(MAX_SIDE) / len(rules.fleet))


def _human(rules: Rules) -> GibbsPlacer:
    with resources.files(__package__).joinpath("human_scores.txt").open() as file:
        scores: Floats = np.loadtxt(file)
    rows, cols = (np.linspace(0, 9, side).round().astype(int) for side in (rules.rows, rules.cols))
    return GibbsPlacer.from_cells(rules, scores[np.ix_(rows, cols)])


BIASED_STYLES: dict[str, Callable[[Rules], GibbsPlacer]] = {
    "edges": _edges,
    "apart": _apart,
    "clustered": _clustered,
    "human": _human,
}
STYLES = ("uniform", *BIASED_STYLES)
