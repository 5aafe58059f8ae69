"""Playing language models, whose calls are slow, cost money and can fail.

Each game runs in a thread of its own, so a slow or failed one holds up no other.
"""

import threading
import warnings
from asyncio import CancelledError
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator, default_rng

from battleship_env import Game, InputError, Rules
from battleship_env.arrays import Bools, Bytes, Ints
from battleship_env.internal import Player, as_player, layout_names

from ..support.seeds import Purpose, stream
from ..text_agent import FailedCallError, Messages, TextAgent
from .chunks import Advance
from .duels import Pair, play_series
from .few_games import with_pilot_weights
from .solo import play_fleets

_COSTLY_GAMES = 500  # which the defaults of `evaluate` and `tournament` reach
_MAX_FAILURES = 10  # after so many failed games, no more are begun
Outcome = TypeVar("Outcome")


def is_text(player: Player) -> bool:
    """Return whether a player is a language model."""
    return isinstance(player.agent, TextAgent)


def with_own_counts(player: Player) -> Player:
    """Return a language model as a copy that has counted no reply yet, and any other as it is."""
    if is_text(player):
        player = as_player(copy(player.agent), player.rules, player.name)
        player.counts = Counter[str]()
    return player


def nothing_finished(models: Mapping[str, Player]) -> InputError:
    """Return the error for models whose every game failed."""
    return InputError(f"no game was finished: {next(iter(models.values())).failure}")


def reply_rates(counts: Counter[str]) -> dict[str, float]:
    """Return the share of replies that were illegal, and of shots that were fired at random."""
    shots = counts["replies"] - counts["illegal_replies"] + counts["random_shots"]
    return {
        "illegal_rate": counts["illegal_replies"] / max(counts["replies"], 1),
        "random_shot_rate": counts["random_shots"] / max(shots, 1),
    }


def solo_game(rules: Rules, layouts: Ints, number: int, seed: int) -> tuple[Game, Generator]:
    """Return the one-player game against the layout of that number, and its random stream."""
    game = Game(rules, seed=0, solo=True)
    for seat in (0, 1):
        game.place(seat, layout_names(layouts[number], rules) if seat else None)
        game.ready(seat)
    return game, stream(Purpose.EVALUATION, seed, number, 2)


def text_fleets(player: Player, layouts: Ints, seed: int, advance: Advance) -> dict[int, list[int]]:
    """Return the cells that a model called against each layout, by the games that it finished."""

    def play(players: Sequence[Player], number: int) -> list[int]:
        game, rng = solo_game(player.rules, layouts, number, seed)
        while game.winner is None:
            game.fire(players[0].act(game.observation(0)[None], rng)[0])
        return [report.cell for report in game.reports]

    return _play_in_threads(play, [player], len(layouts), partial(advance, 1))


def text_duels(pair: Pair, games: int, series: int, seed: int, advance: Advance) -> Bools:
    """Return whether the first player won each game of the mirrored series that were finished."""
    count = games // series

    def play(players: Any, number: int) -> Bools:
        rng = stream(Purpose.TOURNAMENT, seed, number, 2)
        return play_series(players, series, min(2, count - 2 * number), rng)

    twins = _play_in_threads(play, pair, -(-count // 2), partial(advance, 2 * series))
    return np.concatenate([np.zeros(0, np.bool_), *twins.values()])


def replay_calls(calls: Mapping[int, list[int]], layouts: Ints, rules: Rules, uniform: bool) -> Any:
    """Return the `SoloResults` of the games of those numbers, from each one's calls."""
    play = partial(play_fleets, uniform=uniform, adjust=with_pilot_weights)
    return play(_Replayer(calls.values(), rules), rules, layouts[list(calls)], default_rng(0))


class _Replayer:
    """Calls each row's cells in order. Its state is the cells still to call."""

    def __init__(self, calls: Iterable[list[int]], rules: Rules) -> None:
        self._calls = np.array([cells + [0] * (rules.cells - len(cells)) for cells in calls])

    def initial_state(self, count: int, rng: Generator) -> Ints:
        state, self._calls = self._calls[:count], self._calls[count:]
        return state

    def act_with_state(self, _: Bytes, masks: Bools, state: Ints, rng: Generator) -> Any:
        return state[:, 0], np.roll(state, -1, axis=1)


def _play_in_threads(
    play: Callable[[Sequence[Player], int], Outcome],
    players: Sequence[Player],
    count: int,
    advance: Callable[[], None],
) -> dict[int, Outcome]:
    """Return `play(players, number)` for each number whose calls did not fail, in order.

    A thread holds one lock except while it waits for a model, so no other agent need be
    thread-safe.
    """
    lock, stopped, failures = threading.Lock(), threading.Event(), list[InputError]()

    def unlocked(function: Callable[[Messages], str], messages: Messages) -> str:
        if stopped.is_set():
            raise CancelledError
        lock.release()
        try:
            return function(messages)
        finally:
            lock.acquire()

    def threaded(player: Player) -> Player:
        agent = copy(player.agent)
        agent.function, agent.concurrency = partial(unlocked, agent.function), 1
        return as_player(agent, player.rules, player.name)

    def attempt(number: int) -> Outcome | None:
        with lock:
            try:
                return play(entrants, number) if len(failures) < _MAX_FAILURES else None
            except FailedCallError as error:
                failures.append(error)
                return None
            finally:
                advance()

    who = " against ".join(each.name for each in players)
    if count >= _COSTLY_GAMES:
        note = f"{who} will make a call for every shot of many games; set games to play fewer"
        warnings.warn(note, stacklevel=1)
    entrants = [threaded(player) if is_text(player) else player for player in players]
    threads = ThreadPoolExecutor(min(each.concurrency for each in players if is_text(each)))
    try:
        outcomes = dict(enumerate(threads.map(attempt, range(count))))
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)
    finished = {number: outcome for number, outcome in outcomes.items() if outcome is not None}
    if failures:
        share = len(finished) / count
        note = f"{who} finished {share:.0%} of its games, and the rest are left out: {failures[0]}"
        warnings.warn(note, stacklevel=1)
        for player in filter(is_text, players):
            player.failure = failures[0]
    return finished
