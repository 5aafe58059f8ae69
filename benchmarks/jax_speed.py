"""Steps a second of `battleship_env.jax` beside POBAX's own environment, by process time.

Both run 1,024 games under `vmap` and `scan`, in turns. Each game fires in a random order, and the
observation, the reward and the mask are read on every step, so that XLA cannot drop them.

POBAX needs an old Gymnax, so it goes in a folder of its own:

    pip install --no-deps --target peers pobax==0.0.1 gymnax==0.0.9 flax chex toolz absl-py
    pip install --no-deps --target peers msgpack treescope seaborn pandas
    PYTHONPATH=peers python benchmarks/jax_speed.py
"""

import runpy
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import report
from environments import Timer, in_turns, rounded

from battleship_env.jax import make

GAMES = 1024


def pobax() -> Any:
    """Load POBAX's one file. Its wrappers, which the game does not use, would import Brax."""
    if (spec := find_spec("pobax")) is None:
        print("skipped: POBAX is not installed; the top of this file says how", file=sys.stderr)
        sys.exit()
    sys.modules["pobax.envs.wrappers.gymnax"] = SimpleNamespace(GymnaxWrapper=object)
    return runpy.run_path(str(Path(spec.origin).parent / "envs/jax/battleship.py"))["Battleship"]()


def timer(env: Any, cells: int, steps: int, mask: Callable[[Any], Any]) -> Timer:
    """Time `steps` steps, each with a key of its own for each game."""
    orders = np.random.default_rng(0).random((cells, GAMES)).argsort(axis=0)
    actions = jnp.asarray(orders[np.arange(steps) % cells])
    keys = jax.random.split(jax.random.key(0), (steps + 1, GAMES))

    def step(carry: Any, inputs: Any) -> Any:
        observation, state, reward, done, _ = jax.vmap(env.step)(inputs[0], carry[1], inputs[1])
        return (observation, state, jax.vmap(mask)(state)), (reward, done)

    observation, state = jax.vmap(env.reset)(keys[0])
    start = observation, state, jax.vmap(mask)(state)
    play = jax.jit(lambda start, inputs: jax.lax.scan(step, start, inputs))

    def run() -> float:
        began = time.process_time()
        jax.block_until_ready(play(start, (keys[1:], actions)))
        return steps * GAMES / (time.process_time() - began)

    run()
    return run


def main() -> None:
    """Report each task's speed, and its ratio to POBAX's."""
    cases = {"POBAX's own": timer(pobax(), 100, 100, lambda state: ())}  # its observation has it
    for task in ("pobax", "popgym-easy", "popgym-hard"):
        env = make(task)
        cases[f"`{task}`"] = timer(env, env.num_actions, 1000, env.action_mask)
    speeds = in_turns(list(cases.values()), rounds=5)
    rows = [
        [name, rounded(each), f"{ratio:.0f}"]
        for name, (each, ratio) in zip(cases, speeds, strict=True)
    ]
    report.table("jax-speed", ["Environment", "Steps a second", "Times POBAX"], rows)


if __name__ == "__main__":
    main()
