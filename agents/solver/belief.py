"""The posterior: every layout that agrees with an observation, all equally likely."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from battleship_env.arguments import Between, checked
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.observation import observation_shape
from battleship_env.rules import Rules, RulesLike, as_rules, describe_rules
from battleship_env.validation import UNEXPLAINED, as_array, shooter_planes

from ..support.threads import usable_threads
from .balancing import balanced_chances
from .counting import count_layouts
from .evidence import HIT, Evidence, cell_chances, read_evidence
from .sampling import sample_layouts

SMALL_FLEET, SMALL_BOARD = 5, 100  # ships and cells
COUNTING_BUDGET = 40_000  # trios on a small board, and proportionally fewer on a larger one
LEAST_ROUGH_BUDGET = 50  # enough to share out the hits of a ship or two in any fleet
SAMPLES, FEWEST_SAMPLES = 10_000, 20
MOST_EFFORT = 10


@dataclass(frozen=True, eq=False)
class Posterior:
    """What follows from an observation if the fleet was dealt uniformly.

    For a batch of observations, each attribute is an array with a leading batch axis.

    Attributes:
        probabilities: The chance of a ship on each cell, `(rows, cols)`. It is 1 on a hit.
        layouts: How many layouts agree with the observation, all ships distinct: an int.
        exact: Whether the layouts were counted. If not, both values are sampled estimates.
    """

    probabilities: Floats
    layouts: Any
    exact: Any


@checked
def posterior(
    observation: ArrayLike,
    rules: RulesLike = "classic",
    *,
    effort: Annotated[float, Between(0, MOST_EFFORT)] = 1.0,
) -> Posterior:
    """Return the posterior of an observation, or of a batch, from the one-player game or a duel.

    The same observation always gives the same answer, even when that is sampled.

    Args:
        observation: `(planes, rows, cols)`, or `(batch, planes, rows, cols)`.
        rules: A preset's name, a `Rules`, a mapping of its fields, or a file.
        effort: Scales the work allowed for counting and for sampling, from 0 to 10. Up to five
            ships on up to 100 cells are always counted exactly.

    Raises:
        InputError: If an observation has the wrong shape, or no layout can explain it.
    """
    rules, planes = as_rules(rules), as_array(observation)
    shapes = observation_shape(rules), observation_shape(rules, duel=True)
    if planes.shape in shapes:
        return _posterior(shooter_planes(planes[None], rules)[0], rules, effort)
    if planes.shape[1:] not in shapes:
        raise InputError(
            f"an observation for {describe_rules(rules)} rules has shape {shapes[0]}, not "
            f"{planes.shape}; a batch has one more axis in front"
        )
    return _posteriors(shooter_planes(planes, rules), rules, effort)


def _posteriors(batch: Bytes, rules: Rules, effort: float) -> Posterior:
    """Solve each distinct observation once: the dearest, near the start, often recur."""
    keys = [observation.tobytes() for observation in batch]
    distinct = dict(zip(keys, batch, strict=True))
    with ThreadPoolExecutor(usable_threads()) as pool:
        answers = pool.map(lambda planes: _posterior(planes, rules, effort), distinct.values())
        solved = dict(zip(distinct, answers, strict=True))
    rows = [solved[key] for key in keys]
    layouts = [row.layouts for row in rows]
    return Posterior(
        np.array([row.probabilities for row in rows]).reshape(-1, rules.rows, rules.cols),
        np.array(layouts, np.int64 if max(layouts, default=0) < 2**63 else object),
        np.array([row.exact for row in rows], np.bool_),
    )


def _posterior(planes: Bytes, rules: Rules, effort: float) -> Posterior:
    evidence = read_evidence(planes[None], rules)
    budget = math.inf if _is_small(evidence) else effort * COUNTING_BUDGET
    chances, counts = position_chances(evidence, budget)
    layouts = int(counts[0])
    if not (exact := layouts > 0):
        samples = max(round(effort * SAMPLES), FEWEST_SAMPLES)
        chances[0], layouts = sample_layouts(chances[0], evidence, samples)
    probabilities = evidence.grid.board(cell_chances(chances, evidence))[0]
    return Posterior(np.where(planes[HIT], 1, probabilities), layouts, exact)


def position_chances(evidence: Evidence, budget: float) -> tuple[Floats, Ints]:
    """Return each position's chance, and each observation's number of layouts.

    Where an exact count could take more than `budget` trios on a board of 100 cells, the chances
    are rough and the number is zero.
    """
    budget *= SMALL_BOARD / (evidence.grid.rows * evidence.grid.cols)
    games = np.arange(len(evidence.allowed))
    enough = math.inf if _is_small(evidence) else max(budget, LEAST_ROUGH_BUDGET)
    counts, layouts, work, complete = count_layouts(evidence, games, exact=False, budget=enough)
    exact = complete & (work <= budget)
    if exact.any():
        recount = count_layouts(evidence, games[exact], exact=True, budget=math.inf)
        counts[exact], layouts[exact] = recount.positions, recount.layouts
    if not layouts[complete].all():
        raise InputError(f"{UNEXPLAINED}: the ships cannot cover every hit without clashing")
    counts /= layouts.clip(min=1).reshape(-1, 1, 1, 1)
    for game in games[~complete]:
        counts[game] = balanced_chances(evidence, game)
    return counts, np.where(exact, layouts, 0).astype(np.int64)


def _is_small(evidence: Evidence) -> bool:
    cells = evidence.grid.rows * evidence.grid.cols
    return len(evidence.lengths) <= SMALL_FLEET and cells <= SMALL_BOARD
