"""Two-player games: how often one agent beats another."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import NOBODY, Bools, Ints
from battleship_env.internal import Agent, Matches, Player, Runner, as_player

from ..support.seeds import Purpose, stream
from .chunks import Advance, batch_sizes, chunk_sizes, run_jobs
from .statistics import share_interval

Pair = tuple[Player, Player]


def play_out(
    matches: Matches,
    runners: Sequence[Runner],
    fleets: Sequence[Ints],
    first: Ints,
    rng: np.random.Generator,
) -> None:
    """Play every match to its end on `(count, ships)` fleets, or an adapted runner's own."""
    every = np.arange(matches.count)
    matches.start(every, first)
    for seat, runner in enumerate(runners):
        matches.place(seat, every, runner.hide(every, fleets[seat], rng))
        runner.begin(every, rng)
    while (matches.winner == NOBODY).any():
        for seat, runner in enumerate(runners):
            runner.take_turns(matches, seat, every, rng)
    for seat, runner in enumerate(runners):
        if runner.adapts:
            runner.finish_matches(matches, seat, every)


def play_series(pair: Pair, series: int, count: int, rng: np.random.Generator) -> Bools:
    """Return whether the first player won each game. Series 2k and 2k + 1 mirror each other.

    The second of the two swaps who fires first, and the fleets too unless a player hides its own.
    Within a series the players take turns to fire first.
    """
    every, wins = np.arange(count), np.zeros((count, series), np.bool_)
    mirrored, twos = every % 2, every // 2
    swapped = mirrored * (not any(player.placer for player in pair))
    runners = [Runner(player, count, series) for player in pair]
    matches = Matches(pair[0].rules, count)
    if any(runner.adapts for runner in runners):
        matches.keep_log()
    for game in range(series):
        fleets = np.array([player.deal(twos[-1] + 1, rng) for player in pair])
        dealt = [fleets[seat ^ swapped, twos] for seat in (0, 1)]
        play_out(matches, runners, dealt, (mirrored + game) % 2, rng)
        wins[:, game] = matches.winner == 0
    return wins.ravel()


def _play_chunk(pair: Pair, series: int, rng: np.random.Generator, games: int) -> Bools:
    adapts = series > 1 and any(player.adapts for player in pair)
    sizes = batch_sizes(games // series, pair[0].rules, adapts)
    return np.concatenate([play_series(pair, series, count, rng) for count in sizes])


def play_pairs(
    pairs: Sequence[Pair],
    games: int,
    seed: int,
    *,
    series: int = 1,
    purpose: Purpose = Purpose.TOURNAMENT,
    executor: Executor | None = None,
    advance: Advance | None = None,
) -> list[Bools]:
    """Return, for each pair of players, whether the first won each game."""
    jobs = (
        (partial(_play_chunk, pair, series, stream(purpose, seed, chunk), size), size)
        for pair, (chunk, size) in product(pairs, enumerate(chunk_sizes(games, series)))
    )
    return list(np.concatenate(run_jobs(jobs, executor, advance)).reshape(len(pairs), -1))


def play_duels(one: Agent, other: Agent, rules: Rules, games: int, seed: int) -> Bools:
    """Return whether `one` won each game against `other`."""
    pair = as_player(one, rules), as_player(other, rules, "the opponent")
    return play_pairs([pair], games, seed)[0]


def win_interval(wins: Bools, series: int = 1) -> tuple[float, float]:
    """Return a 95% interval for the win rate. Two mirrored series are one independent sample."""
    rate, unit = float(wins.mean()), 2 * series
    samples = wins[: len(wins) // unit * unit].reshape(-1, unit).mean(axis=1)
    if len(samples) < 2 or not samples.var():
        return share_interval(rate, len(wins) / series)
    return share_interval(rate, rate * (1 - rate) * len(samples) / samples.var(ddof=1))
