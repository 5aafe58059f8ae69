"""Habits made up at random, from which a shooter learns to expect tastes that it has not met."""

import numpy as np

from battleship_env import Rules, Shooter
from battleship_env.arrays import Floats
from battleship_env.placement.biased import WAVES, GibbsPlacer, waves
from battleship_env.placement.styles import rim_distance
from battleship_env.rules import MAX_SIDE

from .payoffs import shots_needed

_STRENGTHS = (1.0, 8.0)  # the range of the standard deviation of a habit's cell scores
_SPACING, _DIRECTION = 1.0, 0.7  # the same for its scores for gaps and for lying down
_TRIES = 10  # games against each candidate
_KEPT = 0.25


def _band(rules: Rules, rng: np.random.Generator) -> Floats:
    """Return `(rows, cols)` scores that fall away from a straight line."""
    down, across = np.meshgrid(
        *(np.linspace(-1, 1, side) for side in (rules.rows, rules.cols)), indexing="ij"
    )
    angle = rng.uniform(0, np.pi)
    return np.asarray(-abs(down * np.cos(angle) + across * np.sin(angle) + rng.normal(0, 0.3)))


def _patches(rules: Rules, rng: np.random.Generator) -> Floats:
    """Return `(rows, cols)` scores in smooth patches, often mirrored, and sometimes in rings."""
    sizes = 1 / (1 + np.arange(WAVES) / 2)
    even = np.arange(WAVES) % 2 == 0
    down, across = (sizes * (even | (rng.random() < 0.5)) for _ in range(2))
    amounts = rng.normal(size=(WAVES, WAVES)) * down[:, None] * across
    if rng.random() < 0.3:
        amounts = amounts + amounts.T
    if rng.random() < 0.3:  # the same when the board is turned round
        amounts *= even[:, None] == even
    scores = waves(rules.rows).T @ amounts @ waves(rules.cols)
    if rng.random() < 0.3:
        scores += 2 * scores.std() * rng.normal(size=MAX_SIDE)[rim_distance(rules)]
    return np.asarray(scores)


def _cell_scores(rules: Rules, rng: np.random.Generator) -> Floats:
    scores = (_band if rng.random() < 0.2 else _patches)(rules, rng)
    if rng.random() < 0.5:  # a region with sharp edges
        scores = 1.0 * (scores > np.quantile(scores, rng.uniform(0.3, 0.75)))
    return np.asarray(scores * np.exp(rng.uniform(*np.log(_STRENGTHS))) / (scores.std() or 1))


def random_habit(rules: Rules, rng: np.random.Generator) -> GibbsPlacer:
    """Return a taste for some cells, which only some ships may share, a spacing and a direction."""
    liking = GibbsPlacer.from_cells(rules, _cell_scores(rules, rng)).liking
    if rng.random() < 0.3:
        lengths = np.array(rules.lengths)
        liking *= rng.choice([-1, 0, 0, 1], MAX_SIDE + 1)[lengths, None]
    upright = np.arange(2 * rules.cells) >= rules.cells
    spacing = rng.normal(0, _SPACING) * np.exp(1.0 - np.arange(MAX_SIDE))
    return GibbsPlacer(rules, liking + rng.normal(0, _DIRECTION) * upright, spacing)


def hard_habits(
    shooter: Shooter, rules: Rules, games: int, rng: np.random.Generator
) -> list[GibbsPlacer]:
    """Spend `games` on trying random habits, and return those that cost `shooter` most.

    The easy ones are left out because they teach a shooter to gamble on rare habits.
    """
    habits = [random_habit(rules, rng) for _ in range(-(-games // _TRIES))]
    layouts = np.vstack([habit.place(_TRIES, rng) for habit in habits])
    shots = shots_needed(shooter, rules, layouts, rng).reshape(-1, _TRIES).mean(axis=1)
    hardest = np.argsort(-shots, kind="stable")[: int(np.ceil(_KEPT * len(habits)))]
    return [habits[index] for index in hardest]
