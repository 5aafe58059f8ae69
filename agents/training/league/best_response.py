"""Best responses to a shooter: the placer, and the single layout, that cost it most."""

import numpy as np

from battleship_env import Rules, Shooter
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import MAX_SIDE, GibbsPlacer, Placements, placements, uniform_placer

from ...evaluation.chunks import Advance, chunk_sizes
from .payoffs import Payoff, shots_needed

_NEAR_GAPS = 3  # a placer tells this many gaps between ships apart, and all wider ones are alike
_RIDGE = 50.0  # a game's variance over that of a position's effect, roughly


def _position_classes(table: Placements) -> Ints:
    """Number the `(ships, 2 * cells)` positions, alike for equal lengths and mirror images."""
    lengths, fits = table.lengths[:, None], table.valid
    positions = np.where(fits, np.arange(fits.shape[1]), fits.argmax(axis=1)[:, None])
    least = table.mirror_images(positions.T).min(axis=1).T
    keys = np.where(fits, least * (MAX_SIDE + 1) + lengths, -1)
    return np.unique(keys, return_inverse=True)[1].reshape(keys.shape)


def _features(table: Placements, classes: Ints, layouts: Ints) -> Floats:
    """Count each layout's ships in each class of position, then its pairs at each near gap."""
    games, ships = np.indices(layouts.shape)
    counts = np.zeros((len(layouts), classes.max() + 1))
    np.add.at(counts, (games, classes[ships, layouts]), 1)
    slack = table.pair_gaps(layouts) - table.margin - 1
    return np.hstack([counts, (slack[..., None] == np.arange(_NEAR_GAPS)).sum(axis=1)])


def best_response(
    shooter: Shooter,
    rules: Rules,
    games: int,
    rng: np.random.Generator,
    advance: Advance | None = None,
    payoff: Payoff = shots_needed,
) -> GibbsPlacer:
    """Return the Gibbs placer whose logit for a layout is the shots that it costs `shooter`.

    It is the best response of a placer that pays a shot per nat of KL divergence from uniform. The
    shots are modelled by ridge regression on positions and gaps. Half the games are on uniform
    fleets, and half on the first fit's, where the model matters most.
    """
    table = placements(rules)
    classes = _position_classes(table)
    size = classes.max() + 1 + _NEAR_GAPS
    gram, moments = _RIDGE * np.eye(size), np.zeros(size)
    placer = GibbsPlacer.from_cells(rules)
    for half in (games // 2, games - games // 2):
        for count in chunk_sizes(half):
            layouts = placer.place(count, rng)
            features = _features(table, classes, layouts)
            features -= features.mean(axis=0)
            gram += features.T @ features
            moments += features.T @ payoff(shooter, rules, layouts, rng)
            if advance:
                advance(count)
        logits, gap_logits = np.linalg.solve(gram, moments), np.zeros(MAX_SIDE)
        gap_logits[table.margin + 1 :][:_NEAR_GAPS] = logits[-_NEAR_GAPS:]
        placer = GibbsPlacer(rules, logits[classes], gap_logits)
    return placer


def blend(*parts: tuple[float, GibbsPlacer]) -> GibbsPlacer:
    """Return the placer whose logits are a weighted sum of others'."""
    positions = np.sum([weight * placer.position_logits for weight, placer in parts], axis=0)
    gaps = np.sum([weight * placer.gap_logits for weight, placer in parts], axis=0)
    return GibbsPlacer(parts[0][1].rules, positions, gaps)


def worst_layout(
    shooter: Shooter, placer: GibbsPlacer, games: int, rng: np.random.Generator, advance: Advance
) -> Ints:
    """Find one layout to repeat against `shooter`, by successive halving (to a fifth)."""
    rules, stages = placer.rules, 4
    budget = max(games // stages, 2)
    layouts = np.vstack([p.place(budget // 2, rng) for p in (placer, uniform_placer(rules))])
    totals = np.zeros(len(layouts))
    for _ in range(stages):
        tries = budget // len(layouts)
        shots = shots_needed(shooter, rules, np.repeat(layouts, tries, axis=0), rng)
        totals += shots.reshape(len(layouts), tries).sum(axis=1)
        kept = np.argsort(-totals, kind="stable")[: max(len(layouts) // 5, 1)]
        layouts, totals = layouts[kept], totals[kept]
        advance(games // stages)
    return np.asarray(layouts[0])
