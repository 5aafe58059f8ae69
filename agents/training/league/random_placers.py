"""Random Gibbs placers, from which a shooter learns to expect biases that it has not met."""

import numpy as np

from battleship_env import Rules, Shooter
from battleship_env.arrays import Floats
from battleship_env.internal import MAX_SIDE, WAVES, GibbsPlacer, placements, waves

from .payoffs import shots_needed

_STRENGTHS = (1.0, 8.0)  # the range of the standard deviation of a placer's cell logits
_GAPS, _DIRECTION = 1.0, 0.7  # the same for its logits for gaps and for lying down
_TRIES = 10  # games against each candidate
_KEPT = 0.25


def _band(rules: Rules, rng: np.random.Generator) -> Floats:
    """Return `(rows, cols)` logits that fall away from a straight line."""
    down, across = np.meshgrid(
        *(np.linspace(-1, 1, side) for side in (rules.rows, rules.cols)), indexing="ij"
    )
    angle = rng.uniform(0, np.pi)
    return np.asarray(-abs(down * np.cos(angle) + across * np.sin(angle) + rng.normal(0, 0.3)))


def _patches(rules: Rules, rng: np.random.Generator) -> Floats:
    """Return `(rows, cols)` logits in smooth patches, often mirrored, and sometimes in rings."""
    sizes = 1 / (1 + np.arange(WAVES) / 2)
    even = np.arange(WAVES) % 2 == 0
    down, across = (sizes * (even | (rng.random() < 0.5)) for _ in range(2))
    amounts = rng.normal(size=(WAVES, WAVES)) * down[:, None] * across
    if rng.random() < 0.3:
        amounts = amounts + amounts.T
    if rng.random() < 0.3:  # the same when the board is turned round
        amounts *= even[:, None] == even
    logits = waves(rules.rows).T @ amounts @ waves(rules.cols)
    if rng.random() < 0.3:
        logits += 2 * logits.std() * rng.normal(size=MAX_SIDE)[placements(rules).rim]
    return np.asarray(logits)


def _cell_logits(rules: Rules, rng: np.random.Generator) -> Floats:
    logits = (_band if rng.random() < 0.2 else _patches)(rules, rng)
    if rng.random() < 0.5:  # a region with sharp edges
        logits = 1.0 * (logits > np.quantile(logits, rng.uniform(0.3, 0.75)))
    return np.asarray(logits * np.exp(rng.uniform(*np.log(_STRENGTHS))) / (logits.std() or 1))


def random_placer(rules: Rules, rng: np.random.Generator) -> GibbsPlacer:
    """Return a bias for some cells, which only some ships may share, for gaps and a direction."""
    logits = GibbsPlacer.from_cells(rules, _cell_logits(rules, rng)).position_logits
    if rng.random() < 0.3:
        lengths = np.array(rules.lengths)
        logits *= rng.choice([-1, 0, 0, 1], MAX_SIDE + 1)[lengths, None]
    upright = np.arange(2 * rules.cells) >= rules.cells
    gap_logits = rng.normal(0, _GAPS) * np.exp(1.0 - np.arange(MAX_SIDE))
    return GibbsPlacer(rules, logits + rng.normal(0, _DIRECTION) * upright, gap_logits)


def hardest_random_placers(
    shooter: Shooter, rules: Rules, games: int, rng: np.random.Generator
) -> list[GibbsPlacer]:
    """Spend `games` on trying random placers, and return those that cost `shooter` most.

    The easy ones are left out because they teach a shooter to gamble on rare placers.
    """
    placers = [random_placer(rules, rng) for _ in range(-(-games // _TRIES))]
    layouts = np.vstack([placer.place(_TRIES, rng) for placer in placers])
    shots = shots_needed(shooter, rules, layouts, rng).reshape(-1, _TRIES).mean(axis=1)
    hardest = np.argsort(-shots, kind="stable")[: int(np.ceil(_KEPT * len(placers)))]
    return [placers[index] for index in hardest]
