"""`sample_fleets`: uniform draws from the layouts that agree with an observation.

The search of a relaxed count splits those layouts among its *leaves*, in each of which every ship
has a set of positions. A leaf is drawn in proportion to the product of their sizes, each ship from
its set, and the fleet is rejected if two ships clash. So every layout is equally likely. Where most
draws are rejected, the search places more ships itself.
"""

import warnings
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from battleship_env import InputError, Rules
from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import (
    Between,
    RulesLike,
    Seed,
    as_array,
    as_rules,
    checked,
    clash,
    kernel,
    placements,
    shooter_planes,
)

from .belief import CLASHING, SAMPLES, relaxed_marginals
from .counting import list_leaves
from .evidence import Evidence, as_actions, read_evidence
from .sampling import draw_weighted

MAX_FLEETS = 10_000_000
PILOT_FLEETS = 20
QUICK_TRIES, MAX_TRIES = 50, 50_000  # mean tries a fleet: few enough to settle for, and the most


@checked
def sample_fleets(
    observation: ArrayLike,
    rules: RulesLike = "classic",
    count: Annotated[int, Between(0, MAX_FLEETS)] = 1000,
    seed: Seed | np.random.Generator | None = None,
) -> Ints:
    """Draw fleets independently and uniformly from all that agree with an observation.

    Args:
        observation: One `(planes, rows, cols)` observation, of the one-player game or a duel.
        rules: A preset's name, a `Rules`, a mapping of its fields, or a file.
        count: The number of fleets.
        seed: A seed or a generator.

    Returns:
        `(count, ships)` placing actions, as the option `layouts` of a batch's `reset` takes them.

    Warns:
        RuntimeWarning: If exact draws are too much work. The fleets then agree with the
            observation, but are only roughly uniform, and may repeat.

    Raises:
        InputError: If the shape is wrong, or no layout that explains the observation is found.
    """
    rules, planes, rng = as_rules(rules), as_array(observation), np.random.default_rng(seed)
    if planes.ndim != 3:
        raise InputError(f"give one observation, (planes, rows, cols), not shape {planes.shape}")
    evidence, leaves = read_evidence(shooter_planes(planes[None], rules), rules), None
    for placed in range(len(rules.fleet)):
        if (deeper := list_leaves(evidence, placed)) is None:
            break
        if not len(leaves := deeper):
            raise InputError(CLASHING)
        if len(_draw(leaves, rules, PILOT_FLEETS, QUICK_TRIES, rng)) == PILOT_FLEETS:
            break
    if leaves is not None and len(fleets := _draw(leaves, rules, count, MAX_TRIES, rng)) == count:
        return fleets
    return _resample(evidence, count, rng)


def _draw(leaves: Bools, rules: Rules, count: int, tries: int, rng: np.random.Generator) -> Ints:
    """Return `count` fleets, or fewer as soon as the mean number of tries passes `tries`."""
    table, sets = placements(rules), leaves.reshape(*leaves.shape[:2], -1)
    sizes, actions = sets.sum(axis=2), as_actions(np.flatnonzero(sets) % sets.shape[2], table.grid)
    starts, cdf = sizes.cumsum().reshape(sizes.shape) - sizes, sizes.prod(1, float).cumsum()
    fleets = np.empty((count, len(rules.fleet)), np.int16)
    return fleets[: _reject(cdf, starts, sizes, actions, table.packed, tries, rng, fleets)]


@kernel
def _reject(
    cdf: Floats,
    starts: Ints,
    sizes: Ints,
    actions: Ints,
    packed: Ints,
    tries: int,
    rng: np.random.Generator,
    fleets: Ints,
) -> int:
    """Fill `fleets` by rejection, and return how many. A set is a run of `actions`."""
    drawn, tries_left = 0, PILOT_FLEETS * tries
    while drawn < len(fleets) and tries_left:
        leaf, clear = min(np.searchsorted(cdf, rng.random() * cdf[-1]), len(cdf) - 1), True
        for ship in range(fleets.shape[1]):
            action = actions[starts[leaf, ship] + int(rng.random() * sizes[leaf, ship])]
            fleets[drawn, ship] = action
            for other in range(ship):
                clear &= not clash(packed[ship, action, 0], packed[other, fleets[drawn, other], 1])
            if not clear:
                break
        drawn += clear
        tries_left += clear * tries - 1
    return drawn


def _resample(evidence: Evidence, count: int, rng: np.random.Generator) -> Ints:
    """Approximate uniform draws by sampling importance resampling, and warn of that."""
    layouts, weights = draw_weighted(relaxed_marginals(evidence)[0][0], evidence, SAMPLES, rng)
    if not weights.any():
        raise InputError(
            f"none of {SAMPLES:,} tries found a layout that explains this observation: "
            "it has too many scattered hits, or no explanation"
        )
    shares = weights / weights.sum()
    warnings.warn(
        "exact draws are too much work here, so these fleets are only approximately uniform: "
        f"they are resampled from the equivalent of {1 / (shares @ shares):,.0f} independent ones",
        RuntimeWarning,
        stacklevel=5,  # past the checks of the arguments
    )
    chosen = layouts[rng.choice(SAMPLES, count, p=shares)]
    return as_actions(chosen, evidence.grid).astype(np.int16)
