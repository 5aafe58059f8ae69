"""A checkpoint: one file that holds a whole player. `stored.py` reads it without torch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from battleship_env import Rules
from battleship_env.habits import Mixture
from battleship_env.rules import rules_to_data

from .network import Network
from .storage import with_prefix, write_tensors
from .stored import KIND, OBSERVATION_VERSION, VERSIONS, StoredCheckpoint, read_checkpoint
from .stored import mixture_from_tensors as mixture_from_tensors
from .transfer import moved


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
        "observation_view": network.view,
        "rules": rules_to_data(network.rules),
        "network": {"name": network.trunk_name, "options": network.options},
        "temperature": checkpoint.temperature,
        "training": checkpoint.training,
    }
    tensors = with_prefix("network", network.state_dict())
    if checkpoint.placer is not None:
        tensors |= with_prefix("placer", mixture_to_tensors(checkpoint.placer))
    write_tensors(path, KIND, VERSIONS[network.view], header, tensors)


def load_checkpoint(
    path: Path, rules: Rules | None = None, *, trust: bool = False, name: str | None = None
) -> Checkpoint:
    """Read a checkpoint, for its own rules or for any others that its weights fit.

    A network class of the user's own is imported only with `trust`. Messages about other rules
    call the checkpoint `name`.
    """
    stored = moved(read_checkpoint(path, trust=trust), rules, name or str(path))
    return Checkpoint(stored.network.module(), stored.training, stored.temperature, stored.placer)


def moved_network(network: Network, rules: Rules, name: str) -> Network:
    """Return a copy of a network for `rules`, as `load_checkpoint` would from a file."""
    return moved(StoredCheckpoint(network.stored()), rules, name).network.module()


def mixture_to_tensors(mixture: Mixture) -> dict[str, Tensor]:
    """Return a placer as tensors."""
    arrays = {
        "shares": mixture.shares,
        "liking": np.array([habit.liking for habit in mixture.habits]),
        "spacing": np.array([habit.spacing for habit in mixture.habits]),
    }
    return {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}
