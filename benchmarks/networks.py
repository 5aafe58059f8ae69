"""The fused networks: their speed beside the first release and the processor's limit, and transfer.

Every speed is of the first release's shipped weights, on distinct positions from random games,
and is the best of many short calls, so that other work on the machine counts for little.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path

import first_release
import numpy as np
import report

SHIPPED = first_release.FOLDER / "battleship_agents" / "shipped"
BATCH = 128  # a default minibatch
SECONDS = 0.5  # for each timing
BOARDS = {(6, 6): 2000, (8, 8): 2000, (12, 14): 2000, (15, 15): 1000}


def positions(count: int, rules: object = "classic") -> np.ndarray:
    """Return positions after 30 random shots. A seed gives the same games in every release."""
    import gymnasium as gym

    import battleship_env  # noqa: F401 (registers the environments)

    envs, rng = gym.make_vec("Battleship-v0", count, rules=rules), np.random.default_rng(0)
    observations, _ = envs.reset(seed=0)
    for _ in range(30):
        is_open = observations[:, 0].reshape(count, -1)
        observations = envs.step((is_open * rng.random(is_open.shape)).argmax(axis=1))[0]
    return observations


def best_seconds(call: Callable[[], object]) -> float:
    """Return the shortest time that a call takes: processor time, unless it may use threads."""
    clock = (
        time.thread_time if os.environ.get("NUMBA_NUM_THREADS", "1") == "1" else time.perf_counter
    )
    call()
    times, end = [], clock() + SECONDS
    while len(times) < 3 or clock() < end:
        times.append(timeit.timeit(call, timer=clock, number=1))
    return min(times)


def peak_megabytes() -> float:
    """Return the most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure_speed() -> dict[str, float]:
    """Time whichever release this process has imported."""
    from battleship_agents import load

    seen, found = positions(1024), {}
    shooters = {name: load(SHIPPED / f"{name}-classic.safetensors") for name in ("ppo", "league")}
    for name, batch in (("ppo", 1), ("ppo", BATCH), ("ppo", 1024), ("league", 1024)):
        seconds = best_seconds(lambda: shooters[name].act(seen[:batch]))  # noqa: B023
        found[f"µs a shot, `{name}`, batch of {batch:,}"] = seconds / batch * 1e6
    found["Peak MB, playing"] = peak_megabytes()

    import torch

    np.empty(30 << 20, np.uint8)  # as training does, so that glibc keeps freed memory
    torch.set_flush_denormal(True)
    minibatch = torch.from_numpy(seen[:BATCH])
    for name, shooter in shooters.items():
        seconds = best_seconds(lambda: sum(map(torch.sum, shooter.network(minibatch))).backward())  # noqa: B023
        found[f"µs a position, forward and backward, `{name}`"] = seconds / BATCH * 1e6
    found["Peak MB, learning"] = peak_megabytes()
    return found


def measure_preferences() -> dict[str, list[float]]:
    """Return the log of every open cell's score under each of the first release's checkpoints."""
    from battleship_agents import load

    found = {}
    for path in sorted(SHIPPED.glob("*.safetensors")):
        shooter = load(path)
        seen = positions(64, shooter.rules)
        found[path.stem] = np.log(shooter.scores(seen)[seen[:, 0] == 1]).tolist()
    return found


def in_both_releases(function: Callable[[], object], threads: int = 1) -> list[dict]:
    """Call a function of this file in a process of the first release, then in one of today's."""
    script = (
        f"import json, sys; sys.path.append({str(Path(__file__).resolve().parent)!r});"
        f"import networks; print(json.dumps(networks.{function.__name__}()))"
    )
    limits = dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), str(threads))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", script]
        return [
            json.loads(subprocess.check_output(command, cwd=folder, env=variables | limits))
            for variables in (first_release.environment(), os.environ)
        ]


def speed() -> None:
    """Compare time and memory with the first release's, on one core and on all of them."""
    cores = os.cpu_count() or 1
    (old, new), (old_all, new_all) = (in_both_releases(measure_speed, n) for n in (1, cores))
    header = ["", "First release", "Now", "Ratio", f"First release, {cores} cores"]
    rows = [
        [
            name,
            *(f"{each[name]:,.1f}" for each in (old, new)),
            f"{old[name] / new[name]:.1f}×",
            *(f"{each[name]:,.1f}" for each in (old_all, new_all)),
        ]
        for name in old
    ]
    report.table("network-speed", [*header, f"Now, {cores} cores"], rows)


def agreement() -> None:
    """Compare the preferences of stored checkpoints with what the first release makes of them."""
    old, new = in_both_releases(measure_preferences)
    largest = max(np.abs(np.subtract(old[name], new[name])).max() for name in old)
    row = [str(len(old)), f"{sum(map(len, old.values())):,}", f"{largest:.1e}"]
    report.table("network-agreement", ["Checkpoints", "Preferences", "Largest difference"], [row])


def limit() -> None:
    """Compare the kernels' rate of multiply-adds with that of a loop that does nothing else."""
    import numba

    from battleship_agents.networks.fused.lanes import LANES, as_lanes, lane_arrays
    from battleship_agents.networks.fused.operations import SET, multiply
    from battleship_agents.networks.stored import read_checkpoint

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

    first_release.environment()  # unpacks it
    network, seen = read_checkpoint(SHIPPED / "ppo-classic.safetensors").network, positions(BATCH)
    fused, cells = network.fused(), network.rules.cells
    # Each weight of a matrix is used once for each cell, and going backward twice, except that no
    # gradient is wanted of the observations.
    sizes = {name: np.prod(shape) for name, shape in fused.shapes().items() if shape}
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
    from battleship_agents import load
    from battleship_agents.arena.solo import count_shots
    from battleship_agents.arena.statistics import mean_and_margin, plus_minus
    from battleship_agents.networks.checkpoints import TrainedElsewhereWarning
    from battleship_env import Rules
    from battleship_env.dealing import uniform_placer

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
    # `speed` goes first: a child's peak memory starts from that of its parent.
    PARTS = {part.__name__: part for part in (speed, agreement, limit, boards)}
    for chosen in report.parts(*PARTS):
        PARTS[chosen]()
