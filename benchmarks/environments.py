"""Steps per second on one core, as ratios to POPGym's Battleship measured in the same run.

Only `reset` and `step` are on the clock. Every game fires in a random order that never repeats a
closed cell: the actions are recorded in a first pass and replayed from the same seed.
"""

import time
import tracemalloc
from collections.abc import Callable

import gymnasium as gym
import numpy as np
from popgym.envs.battleship import Battleship as PopgymBattleship

from battleship_env.random_shooter import RandomShooter

ROUNDS = 7
Timer = Callable[[], float]


def single(env: gym.Env, actions: list) -> Timer:
    """Return a function that replays one list of actions per game, and gives steps per second."""

    def run() -> float:
        steps, start = 0, time.process_time()
        env.reset(seed=0)
        for game in actions:
            for action in game:
                steps += 1
                if env.step(action)[2]:
                    break
            env.reset()
        return steps / (time.process_time() - start)

    return run


def batch(env_id: str, num_envs: int, steps: int = 300, **options: object) -> Timer:
    """Return a function that replays legal random play in a batch, and gives steps per second."""
    envs = gym.make_vec(env_id, num_envs=num_envs, **options)
    shooter = RandomShooter(envs.unwrapped.rules, seed=0)
    observations, _ = envs.reset(seed=0)
    script, real_steps, done = [], 0, np.zeros(num_envs, bool)
    for _ in range(steps):
        script.append(shooter.act(observations))
        real_steps += (~done).sum()  # a step that only resets a game is not counted
        observations, _, done, _, _ = envs.step(script[-1])

    def run() -> float:
        start = time.process_time()
        envs.reset(seed=0)
        for actions in script:
            envs.step(actions)
        return real_steps / (time.process_time() - start)

    return run


def peak_bytes(num_envs: int) -> int:
    """Return the peak memory of making, resetting and stepping a batch."""
    tracemalloc.start()
    envs = gym.make_vec("Battleship-v0", num_envs=num_envs)
    envs.reset(seed=0)
    envs.step(np.zeros(num_envs, int))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    """Time each case in turns with the peer, and print the medians."""
    rng = np.random.default_rng(0)
    orders = [rng.permutation(100).tolist() for _ in range(500)]
    peer = single(
        PopgymBattleship(10, [5, 4, 3, 3, 2]),
        [[divmod(cell, 10) for cell in order] for order in orders],
    )
    cases = {
        "POPGym, single": peer,
        "single": single(gym.make("Battleship-v0").unwrapped, orders),
        "batch of 1,024": batch("Battleship-v0", 1024),
        "batch of 1,024, copy=False": batch("Battleship-v0", 1024, copy=False),
        "batch of 1,024, salvo": batch("Battleship-v0", 1024, rules="salvo"),
        "batch of 1,024, ten-ship": batch("Battleship-v0", 1024, rules="ten-ship"),
        "batch of 1,024 duels": batch("BattleshipDuel-v0", 1024),
    }
    sizes = (1024, 4096, 16384, 65536)
    cases |= {f"batch of {size:,}": batch("Battleship-v0", size, 120) for size in sizes[1:]}
    speeds = np.median([[run() for run in cases.values()] for _ in range(ROUNDS)], axis=0)
    for name, speed in zip(cases, speeds, strict=True):
        print(f"{name:28} {speed:14,.0f} steps/s {speed / speeds[0]:7.1f}x")
    for size in sizes:
        peak = peak_bytes(size)
        print(f"peak memory of {size:6,}: {peak / 1e6:6.1f} MB, {peak / size:,.0f} bytes a game")


if __name__ == "__main__":
    main()
