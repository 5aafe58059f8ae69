"""A recurrent network as an agent, and as a file."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from battleship_env import Rules
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.dealing import uniform_placer
from battleship_env.errors import InputError
from battleship_env.rules import check_same_rules, rules_from_data, rules_to_data
from battleship_env.views import as_view

from ..support.importing import is_import_path
from .batches import Singles, checked_batch
from .memory import MemoryNetwork
from .network import load_weights
from .shooter import pick
from .storage import read_tensors, write_tensors

KIND, VERSION = "memory-checkpoint", 1


class MemoryShooter:
    """Plays a `MemoryNetwork`. It obeys the masks that it is given, however it was trained."""

    def __init__(self, network: MemoryNetwork, temperature: float = 0.0) -> None:
        self.network, self.temperature = network, temperature
        self.rules, self.observation_view = network.rules, network.view

    def initial_state(self, count: int, rng: np.random.Generator) -> Singles:
        """Return the state of `count` new games."""
        return np.zeros((count, self.network.state_size), np.float32)

    def act_with_state(
        self, observations: Bytes, masks: Bools, state: Singles, rng: np.random.Generator
    ) -> tuple[Ints, Singles]:
        """Return a cell for each game, and the next state."""
        preferences, _, state = self._step(observations, masks, state)
        return pick(preferences, self.temperature, rng), state

    def probe(self, observations: Bytes, masks: Bools, state: Singles) -> Floats:
        """Return what the occupancy head reads out of the memory once it has seen `observations`.

        The result is `(batch, rows, cols)`: the chance that a ship lies on each cell.
        """
        chances = self._step(observations, masks, state)[1]
        return chances.reshape(-1, self.rules.rows, self.rules.cols)

    @torch.no_grad()
    def _step(
        self, observations: Bytes, masks: Bools, state: Singles
    ) -> tuple[Floats, Floats, Singles]:
        network = self.network.eval()
        observations, masks, state = checked_batch(
            observations, masks, state, network.view, self.rules, network.state_size
        )
        device = network.policy_head.weight.device
        recall = network(*(torch.as_tensor(a, device=device) for a in (observations[None], state)))
        chances = network.occupancy_head(recall.features[0]).sigmoid()
        preferences = np.where(masks, recall.preferences[0].double().cpu().numpy(), -np.inf)
        return preferences, chances.double().cpu().numpy(), recall.state.cpu().numpy()


def save_memory_checkpoint(path: Path, agent: MemoryShooter, training: dict[str, Any]) -> None:
    """Write an agent atomically. `training` says how it was made."""
    network = agent.network
    header = {
        "observation_view": network.view.value,
        "rules": rules_to_data(network.rules),
        "network": {"name": network.memory_name, "options": network.options},
        "temperature": agent.temperature,
        "training": training,
    }
    write_tensors(path, KIND, VERSION, header, network.state_dict())


def load_memory_checkpoint(
    path: Path, rules: Rules | None = None, temperature: float | None = None, trust: bool = False
) -> MemoryShooter:
    """Read an agent. A memory module of the user's own is imported only with `trust`."""
    header, tensors = read_tensors(path, KIND, VERSION)
    try:
        agent = _build(header, tensors, trust)
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None
    check_same_rules(str(path), agent.rules, rules or agent.rules)
    return agent if temperature is None else MemoryShooter(agent.network, temperature)


def _build(header: Mapping[str, Any], tensors: Mapping[str, Tensor], trust: bool) -> MemoryShooter:
    rules, name = rules_from_data(header["rules"]), header["network"]["name"]
    uniform_placer(rules)  # refuses rules that cannot be played
    if is_import_path(name) and not trust:
        raise InputError(
            f"its memory is {name}, and importing that runs its code. "
            "If you trust the file, pass --trust (trust=True in Python)"
        )
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError("some of its weights are not finite numbers")
    if not 0 <= header["temperature"] < math.inf:
        raise InputError(f"its temperature is {header['temperature']}")
    view = as_view(header["observation_view"])
    with torch.random.fork_rng(devices=[]):  # loading must not move a learner's generator
        network = MemoryNetwork(rules, view, name, header["network"]["options"])
    load_weights(network, tensors)
    return MemoryShooter(network, header["temperature"])
