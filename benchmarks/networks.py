"""The networks' kernels beside torch and the processor's limit, and transfer to other boards.

Every speed is of the shipped weights on one core, on distinct positions from random games. It is
the best of many short calls, so that other work on the machine counts for little.
"""

import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial

import gymnasium as gym
import numba
import numpy as np
import report
import torch

from battleship_agents import load
from battleship_agents.evaluation.solo import count_shots
from battleship_agents.evaluation.statistics import mean_and_margin, plus_minus
from battleship_agents.networks.checkpoints.conversion import TrainedElsewhereWarning
from battleship_agents.networks.fused.lanes import LANES, as_lanes, lane_arrays
from battleship_agents.networks.fused.operations import SET, multiply
from battleship_agents.support.threads import limit_threads
from battleship_env import Rules
from battleship_env.placement.uniform import uniform_placer

BATCH = 128  # a default minibatch
SECONDS = 0.5  # for each timing
BOARDS = {(6, 6): 2000, (8, 8): 2000, (12, 14): 2000, (15, 15): 1000}


def positions(count: int) -> np.ndarray:
    """Return classic positions after 30 random shots."""
    envs, rng = gym.make_vec("Battleship-v0", count), np.random.default_rng(0)
    observations, _ = envs.reset(seed=0)
    for _ in range(30):
        is_open = observations[:, 0].reshape(count, -1)
        observations = envs.step((is_open * rng.random(is_open.shape)).argmax(axis=1))[0]
    return observations


def best_seconds(call: Callable[[], object]) -> float:
    """Return the least processor time that a call takes."""
    call()
    times, end = [], time.thread_time() + SECONDS
    while len(times) < 3 or time.thread_time() < end:
        times.append(timeit.timeit(call, timer=time.thread_time, number=1))
    return min(times)


def speed() -> None:
    """Time the kernels beside torch, which runs the same module once it has a hook."""

    def learn(network: torch.nn.Module) -> None:
        sum(map(torch.sum, network(torch.from_numpy(seen[:BATCH])))).backward()

    np.empty(30 << 20, np.uint8)  # as training does, so that glibc keeps freed memory
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    seen, rows = positions(1024), []
    for name in ("ppo", "league"):
        agents = [load(name, memory=False) for _ in range(2)]
        agents[1].network.register_forward_hook(lambda *_: None)
        work = {
            f"a shot, batch of {n:,}": (n, [partial(each.act, seen[:n]) for each in agents])
            for n in (1, BATCH, 1024)
        }
        for label, (count, calls) in work.items():
            rows.append(timed(f"`{name}`: {label}", count, calls))
        calls = [partial(learn, each.network) for each in agents]
        rows.append(timed(f"`{name}`: forward and backward, batch of {BATCH}", BATCH, calls))
    report.table("network-speed", ["µs a position", "Kernels", "Torch", "Ratio"], rows)


def timed(label: str, count: int, calls: list[Callable[[], object]]) -> list[str]:
    """Return a row with the times of two calls on `count` positions, and their ratio."""
    with limit_threads(1):
        ours, theirs = (best_seconds(call) / count * 1e6 for call in calls)
    return [label, f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}×"]


def limit() -> None:
    """Compare the kernels' rate of multiply-adds with that of a loop that does nothing else."""

    @numba.njit
    def only_multiply_adds(registers: np.ndarray, rounds: int) -> None:
        x = as_lanes(registers)
        a, b, c, d, e, f, g, h, i, j = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9]
        y = x[10]
        for _ in range(rounds):  # ten sums that do not wait for each other fill the pipelines
            a, b, c, d, e = a * y + y, b * y + y, c * y + y, d * y + y, e * y + y
            f, g, h, i, j = f * y + y, g * y + y, h * y + y, i * y + y, j * y + y
        x[0] = a + b + c + d + e + f + g + h + i + j

    @numba.njit
    def only_products(
        weights: np.ndarray, inputs: np.ndarray, out: np.ndarray, rounds: int
    ) -> None:
        for _ in range(rounds):
            multiply(weights, as_lanes(inputs), as_lanes(out), SET, as_lanes(out))

    network, seen = load("ppo").network, positions(BATCH)
    fused, cells = network.fused(), network.rules.cells
    # Each weight of a matrix is used once for each cell, and going backward twice, except that no
    # gradient is wanted of the observations.
    sizes = {
        name: w.numel() for name in fused.parameters if (w := network.get_parameter(name)).ndim
    }
    forward = BATCH * cells * sum(sizes.values())
    backward = 2 * forward - BATCH * cells * sum(sizes[name] for name in sizes if "embed" in name)
    heads, tape = fused.record(seen, 1)
    d_heads = type(heads)(*map(np.ones_like, heads))
    weights = np.ones((24, 40), np.float32)  # the size of a default layer's update
    registers, inputs, out = lane_arrays((11,), (40, cells), (24, cells))
    registers[:] = inputs[:] = 0.5
    work = {
        "multiply-adds alone": (1e6 * LANES, lambda: only_multiply_adds(registers, 100_000)),
        "a layer's matrix product": (
            20 * weights.size * cells * LANES,
            lambda: only_products(weights, inputs, out, 20),
        ),
        "the whole forward pass": (forward, lambda: fused.predict(seen, 1)),
        "the whole backward pass": (
            backward,
            lambda: fused.gradients(tape, heads.occupancy, d_heads, 1),
        ),
    }
    rates = {name: 2 * count / best_seconds(call) for name, (count, call) in work.items()}
    peak = rates["multiply-adds alone"]
    rows = [[name, f"{rate / 1e9:.0f}", f"{rate / peak:.0%}"] for name, rate in rates.items()]
    report.table("network-limit", [f"One core, {LANES} lanes", "GFLOP/s", "Of the limit"], rows)


def boards() -> None:
    """Play the shipped `ppo`, trained on 10×10, beside `density` on the same fleets elsewhere."""
    warnings.simplefilter("ignore", TrainedElsewhereWarning)
    rows = []
    for (height, width), games in BOARDS.items():
        rules = Rules(height, width)
        agents = {name: load(name, rules) for name in ("ppo", "density")}
        results = count_shots(agents, rules, uniform_placer(rules), games, seed=14)
        ppo, density = results["ppo"].adjusted, results["density"].adjusted
        extra = mean_and_margin(100 * (ppo - density) / density.mean())
        shots = (plus_minus(*mean_and_margin(each)) for each in (ppo, density))
        rows.append([f"{height}×{width}", f"{games:,}", *shots, plus_minus(*extra, "+")])
    report.table("network-boards", ["Board", "Games", "`ppo`", "`density`", "Difference, %"], rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (speed, limit, boards)}
    for chosen in report.parts(*PARTS):
        PARTS[chosen]()
