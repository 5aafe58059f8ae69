"""A checkpoint: one file that holds a whole player."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from battleship_env import Rules
from battleship_env.dealing import uniform_placer
from battleship_env.errors import InputError, quote
from battleship_env.habits import Habit, Mixture
from battleship_env.rules import MAX_SIDE, rules_from_data, rules_to_data

from ..support.importing import is_import_path
from .network import Network, trunk_name
from .storage import read_tensors, under_prefix, with_prefix, write_tensors

VERSION = 1
OBSERVATION_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    """A network, how it was trained, how freely it fires, and how it hides its fleet."""

    network: Network
    training: dict[str, Any] = field(default_factory=dict)
    temperature: float = 0.0
    placer: Mixture | None = None


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint atomically."""
    network = checkpoint.network
    header = {
        "observation_version": OBSERVATION_VERSION,
        "rules": rules_to_data(network.rules),
        "network": {"name": network.trunk_name, "options": network.options},
        "temperature": checkpoint.temperature,
        "training": checkpoint.training,
    }
    tensors = with_prefix("network", network.state_dict())
    if checkpoint.placer is not None:
        tensors |= with_prefix("placer", mixture_to_tensors(checkpoint.placer))
    write_tensors(path, "checkpoint", VERSION, header, tensors)


def load_checkpoint(path: Path, *, trust: bool = False) -> Checkpoint:
    """Read a checkpoint. A network class of the user's own is imported only with `trust`."""
    header, tensors = read_tensors(path, "checkpoint", VERSION)
    try:
        return _build(header, tensors, trust)
    except ValueError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def _build(header: Mapping[str, Any], tensors: Mapping[str, Tensor], trust: bool) -> Checkpoint:
    if header["observation_version"] != OBSERVATION_VERSION:
        version = quote(header["observation_version"])
        raise InputError(f"it reads observations of version {version}; upgrade to open it")
    rules, name = rules_from_data(header["rules"]), trunk_name(header["network"]["name"])
    uniform_placer(rules)
    if is_import_path(name) and not trust:
        raise InputError(
            f"its network is {name}, and importing that runs its code. "
            "If you trust the file, pass --trust (trust=True in Python)"
        )
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError("some of its weights are not finite numbers")
    if not 0 <= header["temperature"] < math.inf:
        raise InputError(f"its temperature is {header['temperature']}")
    with torch.random.fork_rng(devices=[]):  # loading must not move a learner's generator
        network = Network(rules, name, header["network"]["options"])
    load_weights(network, under_prefix("network", tensors))
    stored = under_prefix("placer", tensors)
    placer = mixture_from_tensors(stored, rules) if stored else None
    return Checkpoint(network, dict(header["training"]), header["temperature"], placer)


def load_weights(module: torch.nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Copy stored weights into a module that must match them exactly."""
    try:
        module.load_state_dict(weights)
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()[:200]
        raise InputError(f"the stored weights do not fit the network: {detail}") from None


def mixture_to_tensors(mixture: Mixture) -> dict[str, Tensor]:
    """Return a placer as tensors."""
    arrays = {
        "shares": mixture.shares,
        "liking": np.array([habit.liking for habit in mixture.habits]),
        "spacing": np.array([habit.spacing for habit in mixture.habits]),
    }
    return {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}


def mixture_from_tensors(tensors: Mapping[str, Tensor], rules: Rules) -> Mixture:
    """Return the placer that `mixture_to_tensors` stored."""
    shares, liking, spacing = (tensors[k].double().numpy() for k in ("shares", "liking", "spacing"))
    count = shares.size
    shapes = (count,), (count, len(rules.fleet), 2 * rules.cells), (count, MAX_SIDE)
    if (
        (shares.shape, liking.shape, spacing.shape) != shapes
        or (shares < 0).any()
        or not shares.any()
    ):
        raise InputError("its placer does not fit its rules")
    return Mixture(tuple(Habit(rules, *pair) for pair in zip(liking, spacing, strict=True)), shares)
