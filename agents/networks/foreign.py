"""Playing a model that a user trained with stock stable-baselines3 or sb3-contrib."""

import json
import random
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sb3_contrib
import stable_baselines3
import torch

from battleship_env import Rules, Shooter
from battleship_env.arrays import Bytes, Floats
from battleship_env.errors import InputError
from battleship_env.observation import observation_shape
from battleship_env.rules import describe_rules

from .shooter import PreferenceShooter


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    """Undo the reseeding that loading does, which would rewind a learner in the same process."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


def _algorithm(data: dict[str, Any]) -> Any:
    """Return a class that can load the model. PPO's loads any plain actor-critic, A2C's too."""
    if "n_lstm_layers" in str(data["policy_class"]) or "_last_lstm_states" in data:
        raise InputError("a recurrent policy keeps state between shots, which no shooter may")
    if "exploration_rate" in data:
        return sb3_contrib.QRDQN if "n_quantiles" in data else stable_baselines3.DQN
    masked = "maskable" in str(data["policy_class"]).lower()
    return sb3_contrib.MaskablePPO if masked else stable_baselines3.PPO


@torch.no_grad()
def _prefer(policy: Any, planes: Bytes) -> Floats:
    batch = torch.from_numpy(planes)
    if hasattr(policy, "q_net"):
        values = policy.q_net(batch)
    elif hasattr(policy, "quantile_net"):
        values = policy.quantile_net(batch).mean(dim=1)
    else:
        values = policy.get_distribution(batch).distribution.logits
    return np.asarray(values)


def load_zip(
    path: Path, rules: Rules, seed: int | None, temperature: float, trust: bool
) -> Shooter:
    """Load a `.zip` trained on `Battleship-v0`. It plays masked, however it was trained."""
    if not trust:
        raise InputError(
            f"{path} is a stable-baselines3 file. Loading one unpickles it, which can run any "
            "code. If you trust where it came from, pass --trust (trust=True in Python)"
        )
    try:
        with zipfile.ZipFile(path) as archive:
            algorithm = _algorithm(json.loads(archive.read("data")))
        with _global_generators_kept():
            model = algorithm.load(path, device="cpu", custom_objects={"buffer_size": 1})
    except Exception as error:
        raise InputError(f"cannot load {path} as a stable-baselines3 model: {error}") from error
    if model.observation_space.shape != observation_shape(rules):
        raise InputError(
            f"{path} reads observations of shape {model.observation_space.shape}, but "
            f"Battleship-v0 gives {observation_shape(rules)} under {describe_rules(rules)} rules; "
            "name the rules that it was trained under"
        )
    return PreferenceShooter(partial(_prefer, model.policy.eval()), rules, temperature, seed)
