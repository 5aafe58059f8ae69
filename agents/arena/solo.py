"""One-player games: how many shots an agent needs to sink each fleet."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from battleship_env import PastGame, Placer, Plane, Rules, View
from battleship_env.arrays import Floats, Ints
from battleship_env.boards import SoloBoards
from battleship_env.dealing import UniformPlacer, uniform_placer
from battleship_env.engine import WATER
from battleship_env.placers import draw_layouts
from battleship_env.players import Player, as_player
from battleship_env.protocols import Agent
from battleship_env.sides import Side

from ..support.seeds import Purpose, stream
from .chunks import Advance, chunk_sizes, run_jobs
from .luck import without_luck

_FLEETS, _SHOTS = 0, 1  # the two streams of a chunk


class SoloResults(NamedTuple):
    """What happened in each game."""

    shots: Ints
    finishing_misses: Ints
    """The misses fired while a ship was hit but afloat."""
    adjusted: Floats
    """The shots less their luck, which have the same mean. Where luck is unknown, the shots."""


def play_fleets(
    agent: Agent,
    rules: Rules,
    layouts: Ints,
    rng: np.random.Generator,
    name: str = "the agent",
    *,
    series: int = 1,
    uniform: bool = False,
) -> SoloResults:
    """Play one game against each layout. Each `series` layouts in a row are one opponent's.

    Say whether the layouts were dealt uniformly, since luck can be measured only then.
    """
    player = as_player(agent, rules, name)
    rounds = series if player.adapts else 1
    side = Side(player, len(layouts) // rounds, rounds)
    results = [_play_round(side, layouts[game::rounds], rng, uniform) for game in range(rounds)]
    return SoloResults(*(np.stack(each, axis=1).ravel() for each in zip(*results, strict=True)))


def _play_round(side: Side, layouts: Ints, rng: np.random.Generator, uniform: bool) -> SoloResults:
    """Play one game in each of a side's slots."""
    rules, (count, ships) = side.player.rules, layouts.shape
    every, duel = np.arange(count), View.DUEL in side.views()
    boards = SoloBoards(rules, count, duel=duel)
    own_placer = side.player.placer or uniform_placer(rules)
    boards.start(every, layouts, draw_layouts(own_placer, rules, count, rng) if duel else None)
    side.begin(every, rng)
    lengths = np.array(rules.lengths)
    active, cells = np.ones(count, np.bool_), np.zeros(count, np.int64)
    finishing_misses = np.zeros(count, np.int16)
    calls = np.zeros((count, rules.cells), np.int16)
    for shot in range(rules.cells):
        if not len(which := active.nonzero()[0]):
            break
        cells[which] = side.choose(boards.sight(), which, rng)
        calls[:, shot] = cells
        wrecked = lengths.sum() - boards.planes[which, Plane.AFLOAT, :ships] @ lengths
        missed = boards.ship_at[which, cells[which]] == WATER
        finishing_misses[which] += missed & (boards.boards["hits"][which] > wrecked)
        _, terminated, _, illegal = boards.step(cells, active)
        side.refuse_closed(cells, illegal)
        active &= ~terminated
    shots = boards.boards["shots"].astype(np.int16)
    if side.adapts:
        orders = (order[:last].astype(np.int64) for order, last in zip(calls, shots, strict=True))
        pairs = zip(layouts.astype(np.int64), orders, strict=True)
        side.finish(
            every, (PastGame(None, fleet, order, order[:0], True) for fleet, order in pairs)
        )
    fleets = boards.ship_at - np.int8(WATER)
    adjusted = without_luck(calls, shots, fleets, rules) if uniform else shots.astype(np.float64)
    return SoloResults(shots, finishing_misses, adjusted)


def _play_chunk(
    players: list[Player],
    placer: Placer,
    series: int,
    purpose: Purpose,
    seed: int,
    chunk: int,
    games: int,
) -> list[SoloResults]:
    rules = players[0].rules
    layouts = draw_layouts(placer, rules, games, stream(purpose, seed, chunk, _FLEETS))
    play = partial(play_fleets, series=series, uniform=type(placer) is UniformPlacer)
    return [
        play(each, rules, layouts, stream(purpose, seed, chunk, _SHOTS), each.name)
        for each in players
    ]


def count_shots(
    agents: Mapping[str, Agent],
    rules: Rules,
    placer: Placer,
    games: int,
    seed: int,
    *,
    series: int = 1,
    purpose: Purpose = Purpose.EVALUATION,
    executor: Executor | None = None,
    advance: Advance | None = None,
) -> dict[str, SoloResults]:
    """Play every agent against the same fleets."""
    players = [as_player(agent, rules, name) for name, agent in agents.items()]
    jobs = (
        partial(_play_chunk, players, placer, series, purpose, seed, chunk, size)
        for chunk, size in enumerate(chunk_sizes(games, series))
    )
    parts = []
    for part in run_jobs(jobs, executor):
        parts.append(part)
        if advance:
            advance(len(part[0].shots))
    return {
        name: SoloResults(*map(np.concatenate, zip(*chunks, strict=True)))
        for name, chunks in zip(agents, zip(*parts, strict=True), strict=True)
    }
