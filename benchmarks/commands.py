"""Time and memory of whole commands, each beside the run that it should be compared with.

Name the parts to run, or none for all: startup, scaling. The sweep in `scaling` needs two
idle cores.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

import report

BATTLESHIP = ["-m", "battleship_agents.cli"]
FIRST_STEP = """\
import gymnasium
env = gymnasium.make("battleship_env:Battleship-v0")
env.reset(seed=0)
env.step(0)
"""
SWEEP = "sweep ppo total_timesteps=30000 eval_games=50 --seeds 4 --workers"
TRAIN = "train dqn buffer_size=10000 eval_games=50 total_timesteps="
# What is measured and its command, then the same for what it is compared with.
SCALING = [
    (
        ("`density` against `parity`, 5,000 games", "tournament density parity --games 5000"),
        ("evaluating both", "evaluate density parity --games 5000"),
    ),
    (
        ("evaluating `parity` on 100,000 games", "evaluate parity --games 100000"),
        ("10,000 games", "evaluate parity --games 10000"),
    ),
    (("training `dqn` for 100,000 steps", f"{TRAIN}100000"), ("10,000 steps", f"{TRAIN}10000")),
    (("a sweep of 4 short runs with one worker", f"{SWEEP} 1"), ("two workers", f"{SWEEP} 2")),
]


def measure(*arguments: str, **variables: str) -> tuple[float, float]:
    """Run Python in a scratch folder, and return its seconds and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(arguments)}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return time.perf_counter() - start, megabytes


def startup() -> None:
    """Time a new process up to its first step, with an empty kernel cache and a full one."""
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (measure("-c", FIRST_STEP, NUMBA_CACHE_DIR=cache)[0] for _ in range(6))
    peer = median(measure("-c", "import gymnasium, numba")[0] for _ in range(5))
    report.table(
        "startup",
        ["From import to the first step", "Seconds", "Times importing Gymnasium and Numba"],
        [
            [name, f"{seconds:.2f}", f"{seconds / peer:.1f}"]
            for name, seconds in [("the first time", cold), ("from then on", median(warm))]
        ],
    )


def scaling() -> None:
    """Show how time and peak memory grow with the games, the steps and the workers."""
    for warm_up in (
        "tournament density parity --games 2",
        "train ppo total_timesteps=2048 eval_games=2",
    ):
        measure(*BATTLESHIP, *warm_up.split())  # compiles the kernels
    rows = []
    for (name, command), (peer_name, peer_command) in SCALING:
        peer_seconds, peer_memory = measure(*BATTLESHIP, *peer_command.split())
        seconds, memory = measure(*BATTLESHIP, *command.split())
        ratios = f"{seconds / peer_seconds:.2f}×", f"{memory / peer_memory:.2f}×"
        rows.append([name, f"{seconds:.1f} s, {memory:.0f} MB", peer_name, *ratios])
    report.table("commands", ["Run", "Takes", "Compared with", "Time", "Memory"], rows)


if __name__ == "__main__":
    for part in report.parts("startup", "scaling"):
        {"startup": startup, "scaling": scaling}[part]()
