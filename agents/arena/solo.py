"""How many shots a shooter needs to sink a fleet."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from battleship_env import Placer, Plane, Rules, Shooter
from battleship_env.arrays import Ints
from battleship_env.boards import SoloBoards, ask, refuse_closed
from battleship_env.engine import WATER
from battleship_env.placers import draw_layouts

from ..support.seeds import Purpose, stream
from .chunks import Advance, chunk_sizes, run_jobs

_FLEETS, _SHOTS = 0, 1  # the two streams of a chunk


class SoloResults(NamedTuple):
    """Per game: all shots, and the misses fired while a ship was hit but afloat."""

    shots: Ints
    finishing_misses: Ints


def play_fleets(
    shooter: Shooter, rules: Rules, layouts: Ints, rng: np.random.Generator, name: str = "the agent"
) -> SoloResults:
    """Play one game against each layout. Firing at a closed cell raises an error."""
    count, ships = layouts.shape
    boards = SoloBoards(rules, count)
    boards.start(np.arange(count), layouts)
    lengths = np.array(rules.lengths)
    active, cells = np.ones(count, np.bool_), np.zeros(count, np.int64)
    finishing_misses = np.zeros(count, np.int16)
    while len(which := active.nonzero()[0]):
        cells[which] = ask(shooter, boards.observations()[which], rng, rules, name)
        wrecked = lengths.sum() - boards.planes[which, Plane.AFLOAT, :ships] @ lengths
        missed = boards.ship_at[which, cells[which]] == WATER
        finishing_misses[which] += missed & (boards.boards["hits"][which] > wrecked)
        _, terminated, _, illegal = boards.step(cells, active)
        refuse_closed(cells, illegal, rules, name)
        active &= ~terminated
    return SoloResults(boards.boards["shots"].astype(np.int16), finishing_misses)


def _play_chunk(
    shooters: Mapping[str, Shooter],
    rules: Rules,
    placer: Placer,
    purpose: Purpose,
    seed: int,
    chunk: int,
    games: int,
) -> Ints:
    layouts = draw_layouts(placer, rules, games, stream(purpose, seed, chunk, _FLEETS))
    return np.array(
        [
            play_fleets(shooter, rules, layouts, stream(purpose, seed, chunk, _SHOTS), name)
            for name, shooter in shooters.items()
        ]
    )


def count_shots(
    shooters: Mapping[str, Shooter],
    rules: Rules,
    placer: Placer,
    games: int,
    seed: int,
    *,
    purpose: Purpose = Purpose.EVALUATION,
    executor: Executor | None = None,
    advance: Advance | None = None,
) -> dict[str, SoloResults]:
    """Play every shooter against the same fleets."""
    jobs = (
        partial(_play_chunk, shooters, rules, placer, purpose, seed, chunk, size)
        for chunk, size in enumerate(chunk_sizes(games))
    )
    parts = []
    for part in run_jobs(jobs, executor):
        parts.append(part)
        if advance:
            advance(part.shape[-1])
    results = np.concatenate(parts, axis=-1)
    return {name: SoloResults(*result) for name, result in zip(shooters, results, strict=True)}
