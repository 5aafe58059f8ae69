"""The posterior: every layout that agrees with an observation, all equally likely."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from battleship_env.arrays import Floats
from battleship_env.observation import observation_shape, shooter_planes
from battleship_env.rules import Rules, as_rules, describe_rules

from .counting import count_layouts
from .evidence import UNEXPLAINED, Evidence, cell_chances, read_evidence
from .sampling import sample_layouts

COUNTING_BUDGET = 20_000
SMALL_FLEET, SMALL_BOARD = 5, 100  # ships and cells


@dataclass(frozen=True, eq=False)
class Posterior:
    """What follows from an observation if the fleet was dealt uniformly.

    Attributes:
        probabilities: The chance of a ship on each cell, `(rows, cols)`. It is 1 on a hit.
        layouts: How many layouts agree with the observation, all ships distinct.
        exact: Whether the layouts were counted. If not, both values are sampled estimates.
    """

    probabilities: Floats
    layouts: int
    exact: bool


def posterior(observation: ArrayLike, rules: Rules | str = "classic") -> Posterior:
    """Return the posterior of one observation, from the one-player game or a duel.

    The same observation always gives the same answer, even when that is sampled.

    Raises:
        ValueError: If the observation has the wrong shape, or no layout can explain it.
    """
    rules, planes = as_rules(rules), np.asarray(observation)
    if planes.shape not in (observation_shape(rules), observation_shape(rules, duel=True)):
        raise ValueError(
            f"an observation for {describe_rules(rules)} rules has shape "
            f"{observation_shape(rules)}, not {planes.shape}"
        )
    if not np.isin(planes, (0, 1)).all():
        raise ValueError("an observation must hold only 0 and 1")
    evidence = read_evidence(shooter_planes(planes[None], rules)[0], rules)
    counted = counted_chances(evidence, COUNTING_BUDGET)
    chances, layouts = counted or sample_layouts(evidence)
    probabilities = cell_chances(chances, evidence.lengths).clip(max=1)
    probabilities[evidence.hit] = 1
    return Posterior(probabilities, layouts, exact=counted is not None)


def counted_chances(evidence: Evidence, budget: int) -> tuple[Floats, int] | None:
    """Return each position's exact chance and the number of layouts, or None if over budget.

    `budget` is in trios counted on a board of 100 cells. A small fleet on a small board needs none.
    """
    cells = evidence.hit.size
    small = len(evidence.lengths) <= SMALL_FLEET and cells <= SMALL_BOARD
    counts = count_layouts(evidence, math.inf if small else budget * SMALL_BOARD / cells)
    if counts is None:
        return None
    if not (layouts := int(counts[0].sum())):
        raise ValueError(f"{UNEXPLAINED}: the ships cannot cover every hit without clashing")
    return counts / layouts, layouts
