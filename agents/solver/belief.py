"""The posterior: every layout that agrees with an observation, all equally likely."""

import math
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from battleship_env import InputError, Rules
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import (
    HIT,
    UNEXPLAINED,
    Between,
    RulesLike,
    as_array,
    as_rules,
    checked,
    describe_rules,
    observation_shape,
    placements,
    shooter_planes,
)

from ..support.threads import usable_threads
from .counting import count_layouts
from .evidence import Evidence, read_evidence
from .proportional_fitting import fit_marginals
from .sampling import estimate_marginals

SMALL_FLEET, SMALL_BOARD = 5, 100  # ships and cells
COUNTING_BUDGET = 40_000  # triples on a small board, and proportionally fewer on a larger one
MIN_RELAXED_BUDGET = 50  # enough to share out the hits of a ship or two in any fleet
SAMPLES, MIN_SAMPLES = 10_000, 20
MAX_EFFORT = 10
CLASHING = f"{UNEXPLAINED}: the ships cannot cover every hit without clashing"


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
    effort: Annotated[float, Between(0, MAX_EFFORT)] = 1.0,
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
        return _solve(shooter_planes(planes[None], rules)[0], rules, effort)
    if planes.shape[1:] not in shapes:
        raise InputError(
            f"an observation for {describe_rules(rules)} rules has shape {shapes[0]}, not "
            f"{planes.shape}; a batch has one more axis in front"
        )
    # Each distinct observation is solved once: the dearest, near the start, often recur.
    batch = shooter_planes(planes, rules)
    distinct = {row.tobytes(): row for row in batch}
    answers = map_in_threads(lambda row: _solve(row, rules, effort), distinct.values())
    solved = dict(zip(distinct, answers, strict=True))
    rows = [solved[row.tobytes()] for row in batch]
    layouts = [row.layouts for row in rows]
    return Posterior(
        np.array([row.probabilities for row in rows]).reshape(-1, rules.rows, rules.cols),
        np.array(layouts, np.int64 if max(layouts, default=0) < 2**63 else object),
        np.array([row.exact for row in rows], np.bool_),
    )


def map_in_threads(function: Callable[[Any], Any], items: Collection[Any]) -> list[Any]:
    """Apply a function to each item, on as many threads as may be used."""
    if min(threads := usable_threads(), len(items)) <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def _solve(planes: Bytes, rules: Rules, effort: float) -> Posterior:
    evidence = read_evidence(planes[None], rules)
    budget = math.inf if _is_small(evidence) else effort * COUNTING_BUDGET
    marginals, (exact,) = relaxed_marginals(evidence, budget)
    if exact:
        marginals, (layouts,) = exact_marginals(evidence, np.arange(1))
    else:
        samples = max(round(effort * SAMPLES), MIN_SAMPLES)
        marginals[0], layouts = estimate_marginals(marginals[0], evidence, samples)
    probabilities = evidence.grid.board(placements(rules).spread(marginals).clip(max=1))[0]
    return Posterior(np.where(planes[HIT], 1, probabilities), int(layouts), bool(exact))


def relaxed_marginals(evidence: Evidence, budget: float = 0) -> tuple[Floats, Bools]:
    """Return each position's probability by a relaxed count, and which games to count exactly.

    Those are the games that take at most `budget` triples, on a board of 100 cells.
    """
    budget *= SMALL_BOARD / (evidence.grid.rows * evidence.grid.cols)
    games = np.arange(len(evidence.allowed))
    enough = math.inf if _is_small(evidence) else max(budget, MIN_RELAXED_BUDGET)
    counts, layouts, work, complete = count_layouts(evidence, games, exact=False, budget=enough)
    if not layouts[complete].all():
        raise InputError(CLASHING)
    counts /= layouts.clip(min=1).reshape(-1, 1, 1, 1)
    for game in games[~complete]:
        counts[game] = fit_marginals(evidence, game)
    return counts, complete & (work <= budget)


def exact_marginals(evidence: Evidence, games: Ints) -> tuple[Floats, Ints]:
    """Return each position's probability in some `games`, and their numbers of layouts."""
    counts, layouts, _, _ = count_layouts(evidence, games, exact=True, budget=math.inf)
    if not layouts.all():
        raise InputError(CLASHING)
    return counts / layouts.reshape(-1, 1, 1, 1), layouts.astype(np.int64)


def _is_small(evidence: Evidence) -> bool:
    cells = evidence.grid.rows * evidence.grid.cols
    return len(evidence.lengths) <= SMALL_FLEET and cells <= SMALL_BOARD
