"""The posterior: every layout that agrees with an observation, all equally likely."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from battleship_env.arrays import Floats, Ints
from battleship_env.errors import InputError
from battleship_env.observation import observation_shape
from battleship_env.rules import Rules, as_rules, describe_rules
from battleship_env.validation import shooter_planes

from .counting import count_layouts
from .evidence import UNEXPLAINED, Evidence, cell_chances, read_evidence
from .sampling import rough_chances, sample_layouts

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
        InputError: If the observation has the wrong shape, or no layout can explain it.
    """
    rules, planes = as_rules(rules), np.asarray(observation)
    if planes.shape not in (observation_shape(rules), observation_shape(rules, duel=True)):
        raise InputError(
            f"an observation for {describe_rules(rules)} rules has shape "
            f"{observation_shape(rules)}, not {planes.shape}"
        )
    if not np.isin(planes, (0, 1)).all():
        raise InputError("an observation must hold only 0 and 1")
    evidence = read_evidence(shooter_planes(planes[None], rules), rules)
    chances, counts = position_chances(evidence, COUNTING_BUDGET)
    layouts = int(counts[0])
    if not (exact := layouts > 0):
        chances[0], layouts = sample_layouts(chances[0], evidence)
    probabilities = cell_chances(chances, evidence.lengths)[0].clip(max=1)
    probabilities[evidence.hit[0]] = 1
    return Posterior(probabilities, layouts, exact)


def position_chances(evidence: Evidence, budget: int) -> tuple[Floats, Ints]:
    """Return each position's chance, and each observation's number of layouts.

    Where counting takes more than `budget` trios on a board of 100 cells, the chances are rough and
    the number is zero. A small fleet on a small board is always counted.
    """
    cells = evidence.hit[0].size
    small = len(evidence.lengths) <= SMALL_FLEET and cells <= SMALL_BOARD
    counts, complete = count_layouts(evidence, math.inf if small else budget * SMALL_BOARD / cells)
    layouts = counts[:, 0].sum(axis=(1, 2, 3)) * complete
    if (complete & (layouts == 0)).any():
        raise InputError(f"{UNEXPLAINED}: the ships cannot cover every hit without clashing")
    chances = np.ascontiguousarray(counts / layouts.clip(min=1).reshape(-1, 1, 1, 1, 1))
    rough = ~complete
    chances[rough] = rough_chances(evidence.allowed[rough], evidence.hit[rough], evidence.lengths)
    return chances, layouts
