"""Speed of the environments on one core, by process time, beside a peer measured in the same run.

Name the parts to run, or none for all. `speed` compares with POPGym's Battleship, and `sizes`
with a batch of 1,024.

Only `reset` and `step` are on the clock. Every game fires in a random order that never repeats a
closed cell: the actions are recorded in a first pass and replayed from the same seed.
"""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial

import gymnasium as gym
import numpy as np
import report

SOLO, DUEL = "battleship_env:Battleship-v0", "battleship_env:BattleshipDuel-v0"
ROUNDS = 15
SIZES = (1024, 4096, 16384, 65536)
HIT_ONLY = {"observation_view": "hit-only"}
ORDERS = np.random.default_rng(0).random((300, 100)).argsort(axis=1).tolist()

Timer = Callable[[], float]
"""Does some work, and returns its steps or games a second."""


def replay(env: gym.Env, games: Sequence[Sequence[object]]) -> float:
    """Play one list of actions for each game."""
    steps, start = 0, time.process_time()
    env.reset(seed=0)
    for actions in games:
        for action in actions:
            steps += 1
            if env.step(action)[2]:
                break
        env.reset()
    return steps / (time.process_time() - start)


def popgym() -> Timer:
    """Time POPGym's environment with the classic fleet."""
    from popgym.envs.battleship import Battleship

    games = [[divmod(cell, 10) for cell in order] for order in ORDERS]
    return partial(replay, Battleship(10, [5, 4, 3, 3, 2]), games)


def single(**options: object) -> Timer:
    """Time one environment."""
    return partial(replay, gym.make(SOLO, **options).unwrapped, ORDERS)


def batch(env_id: str = SOLO, size: int = 1024, steps: int = 500, **options: object) -> Timer:
    """Time a batch."""
    envs = gym.make_vec(env_id, num_envs=size, **options)
    ranks = np.random.default_rng(0).permuted(np.tile(np.int8(range(1, 101)), (size, 1)), axis=1)
    _, infos = envs.reset(seed=0)
    script, real_steps, done = [], 0, np.zeros(size, bool)
    for _ in range(steps):
        script.append((ranks * infos["action_mask"]).argmax(axis=1))
        real_steps += (~done).sum()  # a step that only resets a game is not counted
        _, _, terminated, truncated, infos = envs.step(script[-1])
        done = terminated | truncated

    def run() -> float:
        start = time.process_time()
        envs.reset(seed=0)
        for actions in script:
            envs.step(actions)
        return real_steps / (time.process_time() - start)

    return run


def peak_bytes(size: int) -> int:
    """Return the peak memory of making, resetting and stepping a batch."""
    tracemalloc.start()
    envs = gym.make_vec(SOLO, num_envs=size)
    envs.reset(seed=0)
    envs.step(np.zeros(size, int))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def in_turns(timers: Sequence[Timer], rounds: int = ROUNDS) -> list[tuple[float, float]]:
    """Return each timer's median speed, and its median ratio to the first timer in a round."""
    speeds = np.array([[run() for run in timers] for _ in range(rounds)])
    return list(zip(*np.median([speeds, speeds / speeds[:, :1]], axis=1).tolist(), strict=True))


def rounded(speed: float) -> str:
    """Write a speed with three significant digits."""
    return f"{float(f'{speed:.3g}'):,.0f}"


def speed() -> None:
    """Report each kind of environment."""
    cases = {
        "POPGym, single": popgym(),
        "single": single(),
        "single, `hit-only`": single(**HIT_ONLY),
        "batch of 1,024": batch(),
        "batch of 1,024, `copy=False`": batch(copy=False),
        "batch of 1,024, `hit-only`": batch(**HIT_ONLY),
        "batch of 1,024, `last-shot`": batch(observation_view="last-shot"),
        "batch of 1,024, `salvo`": batch(rules="salvo"),
        "batch of 1,024, `ten-ship`": batch(rules="ten-ship"),
        "batch of 1,024 duels against `random`": batch(DUEL),
    }
    speeds = in_turns(list(cases.values()))
    rows = [
        [name, rounded(each), f"{ratio:.1f}"]
        for name, (each, ratio) in zip(cases, speeds, strict=True)
    ]
    report.table("environments", ["Environment", "Steps a second", "Times POPGym"], rows)


def sizes() -> None:
    """Report each size's steps a second, also as a share of the smallest's, and its memory."""
    kinds = {"`board`": {}, "`copy=False`": {"copy": False}, "`hit-only`": HIT_ONLY}
    columns = []
    for options in kinds.values():
        speeds = in_turns([batch(size=size, steps=120, **options) for size in SIZES], rounds=3)
        columns.append([f"{rounded(each)} ({share:.0%})" for each, share in speeds])
    rows = [
        [f"{size:,}", *speeds, f"{peak_bytes(size) / 1e6:.1f} MB"]
        for size, *speeds in zip(SIZES, *columns, strict=True)
    ]
    report.table("batch-sizes", ["Games", *kinds, "Peak memory, `board`"], rows)


if __name__ == "__main__":
    for part in report.parts("speed", "sizes"):
        {"speed": speed, "sizes": sizes}[part]()
