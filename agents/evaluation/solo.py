"""One-player games: how many shots an agent needs to sink each fleet."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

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
from .control_variate import LuckRemover, without_luck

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
    adjust: LuckRemover = without_luck,
) -> SoloResults:
    """Play a game against each of `(games, ships)` layouts, each `series` of them one opponent's.

    Say whether the layouts were dealt uniformly, since luck can be measured only then.
    """
    player = as_player(agent, rules, name)
    rounds = series if player.adapts else 1
    # The games of an agent that learns depend on each other.
    remover = adjust if uniform and rounds == 1 and not repeats else None
    ends = rounds * np.cumsum(batch_sizes(len(layouts) // rounds, rules, rounds > 1))
    batches = []
    for batch in np.split(layouts, ends[:-1]):
        runner = Runner(player, len(batch) // rounds, rounds)
        play = partial(_play_round, runner, rng=rng, adjust=remover, repeats=repeats)
        games = [play(batch[game::rounds]) for game in range(rounds)]
        batches.append([np.stack(each, axis=1).ravel() for each in zip(*games, strict=True)])
    return SoloResults(*map(np.concatenate, zip(*batches, strict=True)))


def _play_round(
    runner: Runner,
    layouts: Ints,
    rng: np.random.Generator,
    adjust: LuckRemover | None,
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
    adjusted = adjust(calls, shots, boards.hidden_fleets(), rules) if adjust else shots * 1.0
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
    options: dict[str, Any],
    rng_at: Callable[[int, int], np.random.Generator],
    chunk: int,
    games: int,
) -> list[SoloResults]:
    rules, options = players[0].rules, options | {"uniform": is_uniform(placer)}
    layouts = sample_layouts(placer, rules, games, rng_at(chunk, _FLEETS))
    return [
        play_fleets(p, rules, layouts, rng_at(chunk, _SHOTS), p.name, **options) for p in players
    ]


def is_uniform(placer: Placer) -> bool:
    """Return whether a placer is known to deal uniformly, so that luck can be measured."""
    return type(placer) is UniformPlacer


def evaluation_fleets(placer: Placer, rules: Rules, games: int, seed: int, series: int = 1) -> Ints:
    """Return the `(games, ships)` layouts that `count_shots` deals for reported figures."""
    rng_at, sizes = partial(stream, Purpose.EVALUATION, seed), chunk_sizes(games, series)
    parts = [sample_layouts(placer, rules, n, rng_at(i, _FLEETS)) for i, n in enumerate(sizes)]
    return np.concatenate(parts)


def count_shots(
    agents: Mapping[str, Agent],
    rules: Rules,
    placer: Placer,
    games: int,
    seed: int,
    *,
    series: int = 1,
    repeats: RepeatOptions | None = None,
    adjust: LuckRemover = without_luck,
    purpose: Purpose = Purpose.EVALUATION,
    executor: Executor | None = None,
    advance: Advance | None = None,
) -> dict[str, SoloResults]:
    """Play every agent against the same fleets."""
    players = [as_player(agent, rules, name) for name, agent in agents.items()]
    options = {"series": series, "repeats": repeats, "adjust": adjust}
    play = partial(_play_chunk, players, placer, options, partial(stream, purpose, seed))
    sizes = chunk_sizes(games, series)
    jobs = ((partial(play, chunk, size), size) for chunk, size in enumerate(sizes))
    parts = run_jobs(jobs, executor, advance)
    return {
        name: SoloResults(*map(np.concatenate, zip(*chunks, strict=True)))
        for name, chunks in zip(agents, zip(*parts, strict=True), strict=True)
    }
