"""Searching for the fleets that cost a shooter most."""

import numpy as np

from battleship_env import Rules, Shooter
from battleship_env.arrays import Floats, Ints
from battleship_env.core.geometry import mirror_images
from battleship_env.core.positions import boxes, gaps, least_gap, on_board
from battleship_env.placement.biased import GibbsPlacer
from battleship_env.placement.uniform import uniform_placer
from battleship_env.rules import MAX_SIDE

from ...evaluation.chunks import Advance, chunk_sizes
from .payoffs import Cost, shots_needed

_NEAR_GAPS = 3  # a habit tells this many gaps between ships apart, and all wider ones are alike
_RIDGE = 50.0  # a game's variance over that of a position's effect, roughly


def _position_classes(rules: Rules) -> Ints:
    """Number the `(ships, 2 * cells)` positions, alike for equal lengths and mirror images."""
    lengths, fits = np.array(rules.lengths)[:, None], on_board(rules)
    positions = np.where(fits, np.arange(2 * rules.cells), fits.argmax(axis=1)[:, None])
    least = mirror_images(rules, positions.T).min(axis=1).T
    keys = np.where(fits, least * (MAX_SIDE + 1) + lengths, -1)
    return np.unique(keys, return_inverse=True)[1].reshape(keys.shape)


def _features(rules: Rules, classes: Ints, layouts: Ints) -> Floats:
    """Count each layout's ships in each class of position, then its pairs at each near gap."""
    games, ships = np.indices(layouts.shape)
    counts = np.zeros((len(layouts), classes.max() + 1))
    np.add.at(counts, (games, classes[ships, layouts]), 1)
    box = boxes(rules, layouts, np.array(rules.lengths))
    one, other = np.triu_indices(len(rules.fleet), 1)
    slack = gaps(box[:, one], box[:, other]) - least_gap(rules)
    return np.hstack([counts, (slack[..., None] == np.arange(_NEAR_GAPS)).sum(axis=1)])


def search_habit(
    shooter: Shooter,
    rules: Rules,
    games: int,
    rng: np.random.Generator,
    advance: Advance | None = None,
    cost: Cost = shots_needed,
) -> GibbsPlacer:
    """Return the habit whose score for a layout is the shots that it costs `shooter`.

    It is the best response of a placer that pays one shot per nat for straying from uniform. The
    shots are modelled by ridge regression on positions and gaps. Half the games are on uniform
    fleets, and half on the first fit's, where the model matters most.
    """
    classes = _position_classes(rules)
    size = classes.max() + 1 + _NEAR_GAPS
    gram, moments = _RIDGE * np.eye(size), np.zeros(size)
    habit = GibbsPlacer.from_cells(rules)
    for half in (games // 2, games - games // 2):
        for count in chunk_sizes(half):
            layouts = habit.place(count, rng)
            features = _features(rules, classes, layouts)
            features -= features.mean(axis=0)
            gram += features.T @ features
            moments += features.T @ cost(shooter, rules, layouts, rng)
            if advance:
                advance(count)
        scores = np.linalg.solve(gram, moments)
        spacing = np.zeros(MAX_SIDE)
        spacing[least_gap(rules) : least_gap(rules) + _NEAR_GAPS] = scores[-_NEAR_GAPS:]
        habit = GibbsPlacer(rules, scores[classes], spacing)
    return habit


def blend(*parts: tuple[float, GibbsPlacer]) -> GibbsPlacer:
    """Return the habit whose scores are a weighted sum of others'."""
    liking = np.sum([weight * habit.liking for weight, habit in parts], axis=0)
    spacing = np.sum([weight * habit.spacing for weight, habit in parts], axis=0)
    return GibbsPlacer(parts[0][1].rules, liking, spacing)


def search_layout(
    shooter: Shooter, habit: GibbsPlacer, games: int, rng: np.random.Generator, advance: Advance
) -> Ints:
    """Find one layout to repeat against `shooter`, by replaying fewer candidates more often."""
    rules, stages = habit.rules, 4
    budget = max(games // stages, 2)
    layouts = np.vstack([p.place(budget // 2, rng) for p in (habit, uniform_placer(rules))])
    totals = np.zeros(len(layouts))
    for _ in range(stages):
        tries = budget // len(layouts)
        shots = shots_needed(shooter, rules, np.repeat(layouts, tries, axis=0), rng)
        totals += shots.reshape(len(layouts), tries).sum(axis=1)
        kept = np.argsort(-totals, kind="stable")[: max(len(layouts) // 5, 1)]
        layouts, totals = layouts[kept], totals[kept]
        advance(games // stages)
    return np.asarray(layouts[0])
