"""One-player games: how many shots an agent needs to sink each fleet."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from battleship_env import PastGame, Placer, Rules, View
from battleship_env.arrays import NOBODY, Bytes, Floats, Ints, Records
from battleship_env.internal import (
    OPEN,
    Agent,
    Player,
    Runner,
    SoloBoards,
    UniformPlacer,
    as_player,
    lean_kernel,
    sample_layouts,
)

from ..support.seeds import Purpose, stream
from .chunks import Advance, batch_sizes, chunk_sizes, run_jobs
from .control_variate import without_luck

_FLEETS, _SHOTS = 0, 1  # the two streams of a chunk
MAX_SHOTS = 10_000


class RepeatOptions(NamedTuple):
    """The terms on which a shot at a closed cell is counted as a shot, and not refused."""

    max_shots: int
    """The shots after which a game is stopped."""
    show_mask: bool = False
    """Whether an agent with state is still told which cells are open."""


class SoloResults(NamedTuple):
    """What happened in each game, as `(games,)` arrays."""

    shots: Ints
    finishing_misses: Ints
    """The misses fired while a ship was hit but afloat."""
    adjusted: Floats
    """The shots less their luck, which have the same mean. Where luck is unknown, the shots."""
    hits: Ints
    """The ships' cells that were hit, which are all of them unless the game was stopped."""


def play_fleets(
    agent: Agent,
    rules: Rules,
    layouts: Ints,
    rng: np.random.Generator,
    name: str = "the agent",
    *,
    series: int = 1,
    uniform: bool = False,
    repeats: RepeatOptions | None = None,
) -> SoloResults:
    """Play a game against each of `(games, ships)` layouts, each `series` of them one opponent's.

    Say whether the layouts were dealt uniformly, since luck can be measured only then.
    """
    player = as_player(agent, rules, name)
    rounds = series if player.adapts else 1
    uniform &= rounds == 1  # the games of an agent that learns depend on each other
    ends = rounds * np.cumsum(batch_sizes(len(layouts) // rounds, rules, rounds > 1))
    batches = []
    for batch in np.split(layouts, ends[:-1]):
        runner = Runner(player, len(batch) // rounds, rounds)
        play = partial(_play_round, runner, rng=rng, uniform=uniform, repeats=repeats)
        games = [play(batch[game::rounds]) for game in range(rounds)]
        batches.append([np.stack(each, axis=1).ravel() for each in zip(*games, strict=True)])
    return SoloResults(*map(np.concatenate, zip(*batches, strict=True)))


def _play_round(
    runner: Runner,
    layouts: Ints,
    rng: np.random.Generator,
    uniform: bool,
    repeats: RepeatOptions | None,
) -> SoloResults:
    """Play one game in each of a runner's slots."""
    rules, count = runner.player.rules, len(layouts)
    every, duel = np.arange(count), View.DUEL in runner.views()
    cap = repeats.max_shots if repeats else rules.cells
    boards = SoloBoards(rules, count, max_steps=cap, duel=duel)
    boards.start(every, layouts, runner.player.deal(count, rng) if duel else None)
    runner.begin(every, rng)
    info_state = boards.info_state()
    if repeats and not repeats.show_mask:
        info_state = info_state.without_masks()
    active, cells = np.ones(count, np.bool_), np.zeros(count, np.int64)
    finishing_misses, lengths = np.zeros(count, np.int16), np.array(rules.lengths)
    calls = np.zeros((count, cap), np.int16)
    for shot in range(cap):
        if not len(which := active.nonzero()[0]):
            break
        cells[which] = runner.choose(info_state, which, rng)
        calls[:, shot] = cells
        _count_finishing_misses(*boards.arrays[1:], lengths, which, cells, finishing_misses)
        _, terminated, _, illegal = boards.step(cells, active)
        if not repeats:
            runner.refuse_closed(cells, illegal)
        active &= ~terminated
    shots, hits = (boards.boards[name].astype(np.int16) for name in ("steps", "hits"))
    if runner.adapts:
        orders = (order[:last].astype(np.int64) for order, last in zip(calls, shots, strict=True))
        games = zip(layouts.astype(np.int64), orders, (~active).tolist(), strict=True)
        past = (PastGame(None, fleet, order, order[:0], won) for fleet, order, won in games)
        runner.finish(every, past)
    adjusted: Floats = shots.astype(np.float64)
    if uniform and not repeats:
        adjusted = without_luck(calls, shots, boards.hidden_fleets(), rules)
    return SoloResults(shots, finishing_misses, adjusted, hits)


@lean_kernel
def _count_finishing_misses(
    boards: Records,
    ship_at: Bytes,
    planes: Bytes,
    lengths: Ints,
    which: Ints,
    cells: Ints,
    misses: Ints,
) -> None:
    """Count each call that is about to be wasted while a ship is hit but afloat."""
    for game in which:
        wounded = False
        for ship, length in enumerate(lengths):
            wounded |= 0 < boards[game].health[ship] < length
        cell = cells[game]
        wasted = (ship_at[game, cell] == NOBODY) | (planes[game, OPEN, cell] == 0)
        misses[game] += wounded & wasted


def _play_chunk(
    players: list[Player],
    placer: Placer,
    series: int,
    repeats: RepeatOptions | None,
    rng_at: Callable[[int, int], np.random.Generator],
    chunk: int,
    games: int,
) -> list[SoloResults]:
    rules, uniform = players[0].rules, type(placer) is UniformPlacer
    layouts = sample_layouts(placer, rules, games, rng_at(chunk, _FLEETS))
    play = partial(play_fleets, series=series, uniform=uniform, repeats=repeats)
    return [play(each, rules, layouts, rng_at(chunk, _SHOTS), each.name) for each in players]


def count_shots(
    agents: Mapping[str, Agent],
    rules: Rules,
    placer: Placer,
    games: int,
    seed: int,
    *,
    series: int = 1,
    repeats: RepeatOptions | None = None,
    purpose: Purpose = Purpose.EVALUATION,
    executor: Executor | None = None,
    advance: Advance | None = None,
) -> dict[str, SoloResults]:
    """Play every agent against the same fleets."""
    players = [as_player(agent, rules, name) for name, agent in agents.items()]
    play = partial(_play_chunk, players, placer, series, repeats, partial(stream, purpose, seed))
    sizes = chunk_sizes(games, series)
    jobs = ((partial(play, chunk, size), size) for chunk, size in enumerate(sizes))
    parts = run_jobs(jobs, executor, advance)
    return {
        name: SoloResults(*map(np.concatenate, zip(*chunks, strict=True)))
        for name, chunks in zip(agents, zip(*parts, strict=True), strict=True)
    }
