"""Time and memory of whole commands, each beside the run that it should be compared with.

Name the parts to run, or none for all: startup, tournament, scaling, sweep, memory. The sweep needs
two idle cores.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

FIRST_STEP = """\
import gymnasium
env = gymnasium.make("battleship_env:Battleship-v0")
env.reset(seed=0)
env.step(0)
"""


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


def battleship(arguments: str) -> tuple[float, float]:
    """Measure one command."""
    return measure("-m", "battleship_agents.cli", *arguments.split())


def compare(name: str, first: str, second: str) -> None:
    """Print two commands' seconds and memory, and the second's as a ratio to the first's."""
    (seconds, memory), (more_seconds, more_memory) = battleship(first), battleship(second)
    print(f"{name}\n  {first}: {seconds:.1f} s, {memory:.0f} MB")
    print(f"  {second}: {more_seconds:.1f} s, {more_memory:.0f} MB")
    print(f"  time {more_seconds / seconds:.2f}x, memory {more_memory / memory:.2f}x", flush=True)


def startup() -> None:
    """Time a new process up to its first step, with an empty kernel cache and a full one."""
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (measure("-c", FIRST_STEP, NUMBA_CACHE_DIR=cache)[0] for _ in range(6))
    peer = median(measure("-c", "import gymnasium, numba")[0] for _ in range(5))
    print(f"first step: {cold:.1f} s the first time, then {median(warm):.2f} s", end=", ")
    print(f"{median(warm) / peer:.1f}x the time to import Gymnasium and Numba", flush=True)


def main() -> None:
    """Run the chosen parts."""
    sweep = (
        "sweep ppo total_timesteps=150000 eval_interval=150000 eval_games=200 --seeds 4 --workers"
    )
    comparisons = {
        "tournament": [f"{c} density parity --games 10000" for c in ("evaluate", "tournament")],
        "scaling": [f"evaluate parity --games {games}" for games in (100_000, 1_000_000)],
        "sweep": [f"{sweep} 2", f"{sweep} 1"],
        "memory": [f"train dqn-classic total_timesteps={steps}" for steps in (10**5, 10**6)],
    }
    battleship("tournament density parity --games 2")  # compiles the kernels
    for name in sys.argv[1:] or ["startup", *comparisons]:
        if name == "startup":
            startup()
        else:
            compare(name, *comparisons[name])


if __name__ == "__main__":
    main()
