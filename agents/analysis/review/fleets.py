"""How hard a fleet is to find: Monte Carlo games of a noisy `density` shooter against it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from battleship_env import Plane, Rules
from battleship_env.arrays import NOBODY, Ints
from battleship_env.internal import SoloBoards, placements, uniform_placer

from ...baselines.density import DensityShooter
from ...evaluation.statistics import mean_and_margin

BATCHES = 8
_MOST_FLEETS_PER_BATCH, _LEAST_FLEETS_PER_BATCH = 32, 2
_MOST_TRIES_PER_FLEET, _LEAST_TRIES_PER_FLEET = 16, 4
_FULL_EFFORT = 100**2 * 10  # cells squared times ships; larger games get fewer tries
_SCORE_NOISE = 0.4  # each score is multiplied by a uniform factor from 1 less this, to 1


@dataclass(frozen=True)
class FleetRating:
    """How a fleet fared. Every figure is an estimate from simulated games.

    Attributes:
        mean_shots: The mean number of shots that sank it.
        ci95: The half-width of that mean's 95% interval.
        tries: The number of games played against it.
        random_mean_shots: The mean for random fleets.
        percentile: The percentage of random fleets that are easier to find.
        first_found: The ship that most often took the first hit.
        first_found_share: How often it did.
    """

    mean_shots: float
    ci95: float
    tries: int
    random_mean_shots: float
    percentile: float
    first_found: str
    first_found_share: float


def simulate_random_fleets(rules: Rules, advance: Callable[[int], None]) -> Ints:
    """Return the shots that sink random fleets, `(fleets, tries)`, advancing once a batch."""
    rng, batches, (fleets, tries) = np.random.default_rng(0), [], _batch_shape(rules)
    for _ in range(BATCHES):
        layouts = uniform_placer(rules).place(fleets, rng)
        batches.append(_simulate(layouts, tries, rules, rng)[0])
        advance(1)
    return np.concatenate(batches)


def rate_fleet(layout: Ints, rules: Rules, others: Ints) -> FleetRating:
    """Play many games against a layout, and rank it among the random fleets in `others`."""
    tries = 2 * math.prod(_batch_shape(rules))
    (shots,), (first_hit,) = _simulate(layout[None], tries, rules, np.random.default_rng(1))
    mean, margin = mean_and_margin(shots)
    found = np.bincount(first_hit)
    return FleetRating(
        mean_shots=mean,
        ci95=margin or 0.0,
        tries=tries,
        random_mean_shots=float(others.mean()),
        percentile=_percentile(mean, others),
        first_found=rules.fleet[found.argmax()].name,
        first_found_share=float(found.max() / tries),
    )


def _batch_shape(rules: Rules) -> tuple[int, int]:
    """Return the random fleets in a batch and the tries at each, cutting the fleets first."""
    effort = min(1.0, _FULL_EFFORT / (rules.cells**2 * len(rules.fleet)))
    games = effort * _MOST_FLEETS_PER_BATCH * _MOST_TRIES_PER_FLEET
    fleets = max(_LEAST_FLEETS_PER_BATCH, round(games / _MOST_TRIES_PER_FLEET))
    return fleets, int(np.clip(games / fleets, _LEAST_TRIES_PER_FLEET, _MOST_TRIES_PER_FLEET))


def _simulate(
    layouts: Ints, tries: int, rules: Rules, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the shots taken and the ship hit first, each `(layouts, tries)`.

    Left to itself the shooter opens the same way every time, and a fleet's score would mostly say
    whether it lay in that path. So the tries go round the fleet's mirror images, and every score
    gets multiplicative noise before the argmax.
    """
    images = placements(rules).mirror_images(layouts)
    hidden = images[:, np.arange(tries) % images.shape[1]].reshape(-1, len(rules.fleet))
    shooter, boards = DensityShooter(rules), SoloBoards(rules, len(hidden))
    boards.start(np.arange(len(hidden)), hidden)
    active, cells = np.ones(len(hidden), np.bool_), np.zeros(len(hidden), np.int64)
    first_hit = np.full(len(hidden), NOBODY)
    while len(which := active.nonzero()[0]):
        observations = boards.observations()[which]
        scores = shooter.scores(observations) + 1e-9 * observations[:, Plane.OPEN]
        scores *= 1 - _SCORE_NOISE * rng.random(scores.shape, np.float32)
        cells[which] = scores.reshape(len(which), -1).argmax(axis=1)
        hunting = which[first_hit[which] == NOBODY]
        first_hit[hunting] = boards.ship_at[hunting, cells[hunting]]
        active &= ~boards.step(cells, active)[1]
    return boards.boards["shots"].reshape(-1, tries), first_hit.reshape(-1, tries)


def _percentile(mean: float, others: Ints) -> float:
    """Rank a mean among `(fleets, tries)`, whose means are shrunk to remove sampling variance."""
    means = others.mean(axis=1)
    noise = others.var(axis=1, ddof=1).mean() / others.shape[1]
    if means.var() > noise:
        means = means.mean() + (means - means.mean()) * np.sqrt(1 - noise / means.var())
    return float(50 * (np.mean(means < mean) + np.mean(means <= mean)))
