"""The speed of the posterior and of `expert` on one core, next to `density` in the same run.

Run it with `NUMBA_NUM_THREADS=1`. All times are process CPU time.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import gymnasium as gym
import numpy as np

from battleship_agents import load, posterior
from battleship_env import Rules, Ship, Shooter

PRESETS = ("classic", "named-hits", "salvo", "ten-ship")
GAMES = 1_000
LARGEST = Rules(26, 26, tuple(Ship(f"Ship {number}", 2 + number % 4) for number in range(32)))


def milliseconds(work: Callable[[], object]) -> float:
    """Return how long one call takes."""
    start = time.process_time()
    work()
    return 1e3 * (time.process_time() - start)


def play(shooter: Shooter, rules: Rules | str, games: int, seed: int = 0) -> Iterator[np.ndarray]:
    """Play a batch of games to the end, and yield the unfinished ones before each shot."""
    envs = gym.make_vec("Battleship-v0", games, rules=rules)
    observations, _ = envs.reset(seed=seed)
    playing, cells = np.ones(games, bool), np.zeros(games, int)
    while playing.any():
        yield observations[playing]
        cells[playing] = shooter.act(observations[playing])
        observations, _, finished, _, _ = envs.step(cells)
        playing &= ~finished


def time_posterior(agent: str, rules: Rules | str, games: int) -> list[float]:
    """Time the posterior at every position of some games, and a repeated position only once."""
    times, known = [], {}
    for batch in play(load(agent, rules, seed=0), rules, games):
        for observation in batch:
            key = np.packbits(observation).tobytes()
            if key not in known:
                known[key] = milliseconds(partial(posterior, observation, rules))
            times.append(known[key])
    return times


def time_moves(rules: str, games: int) -> list[float]:
    """Time the expert's moves one at a time, as in play."""
    times = []
    for seed in range(games):
        moves = play(load("expert", rules, seed), rules, 1, seed)
        clock = [time.process_time() for _ in moves]
        times.extend(1e3 * np.diff([*clock, time.process_time()]))
    return times


def time_games(agent: str, rules: str) -> float:
    """Return the time that a game takes in a batch."""
    games = play(load(agent, rules, seed=0), rules, GAMES, seed=1)
    return milliseconds(lambda: sum(1 for _ in games)) / GAMES


def main() -> None:
    """Print each figure."""
    for name, rules in (("classic", "classic"), ("ten-ship", "ten-ship"), ("26x26", LARGEST)):
        empty, _ = gym.make("Battleship-v0", rules=rules).reset(seed=0)
        times = [milliseconds(partial(posterior, empty, rules)) for _ in range(7)]
        print(f"posterior, empty {name} board: {np.median(times):.1f} ms")
    # Single moves come first, while the cache of openings is still empty.
    for rules in PRESETS:
        slowest = max(time_moves(rules, 20))
        expert, density = time_games("expert", rules), time_games("density", rules)
        print(
            f"expert, {rules}: {expert:.1f} ms a game, {expert / density:.0f} times density; "
            f"slowest move {slowest:.0f} ms"
        )
    for agent, rules, games in (
        ("expert", "classic", GAMES),
        ("random", "classic", 10),
        ("expert", "ten-ship", 3),
    ):
        times = time_posterior(agent, rules, games)
        print(
            f"posterior, {games:,} {rules} games of {agent}: median {np.median(times):.2f} ms, "
            f"worst {max(times):.0f} ms, {sum(times) / games:.0f} ms a game"
        )


if __name__ == "__main__":
    main()
