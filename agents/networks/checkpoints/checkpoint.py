"""A trained agent as plain data, from which its torch module or its kernels are built."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from battleship_env import InputError, Rules
from battleship_env.arrays import Floats
from battleship_env.internal import MAX_SIDE, GibbsPlacer, MixturePlacer, as_view, rules_to_data

from ..fused import kernels_for
from ..fused.layout import parameter_shapes
from ..options import FUSED_TRUNKS, TRUNK_DEFAULTS
from .container import with_prefix, write_tensors

if TYPE_CHECKING:
    from ..feed_forward import Network
    from ..fused.passes import FusedNetwork
    from ..recurrent import RecurrentNetwork

FEED_FORWARD, RECURRENT = "checkpoint", "memory-checkpoint"
VERSIONS = {FEED_FORWARD: 2, RECURRENT: 2}
"""The newest version of each kind of file. Version 2 added the duel view, and more options."""
OBSERVATION_VERSION = 1


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A network's arguments and weights, with how it was trained and how it plays.

    Attributes:
        rules: The rules that the network reads.
        trunk_name: The name of its trunk or, if it is `recurrent`, of its memory module.
        options: The arguments of that.
        view: The view that it reads.
        weights: Its state dict: float32 arrays for a built-in trunk, and otherwise tensors.
        recurrent: Whether it is a recurrent network.
        training: The `steps` and the `config` of the run that made it.
        temperature: The softmax temperature that it fires with; 0 is greedy.
        placer: How it hides its fleet, or None for uniformly.
    """

    rules: Rules
    trunk_name: str
    options: dict[str, Any]
    view: str
    weights: dict[str, Any] = field(repr=False)
    recurrent: bool = False
    training: dict[str, Any] = field(default_factory=dict)
    temperature: float = 0.0
    placer: MixturePlacer | None = None

    @classmethod
    def of(
        cls,
        network: "Network | RecurrentNetwork",
        training: Mapping[str, Any] | None = None,
        temperature: float = 0.0,
        placer: MixturePlacer | None = None,
    ) -> Self:
        """Copy a module's present weights."""
        recurrent = hasattr(network, "memory_name")
        name = str(network.memory_name if recurrent else network.trunk_name)
        weights: dict[str, Any] = {k: v.cpu().clone() for k, v in network.state_dict().items()}
        if name in TRUNK_DEFAULTS:
            weights = {key: each.float().numpy() for key, each in weights.items()}
        arguments = network.rules, name, network.options, str(network.view)
        return cls(*arguments, weights, recurrent, dict(training or {}), temperature, placer)

    def module(self, *, untrained: bool = False) -> "Network | RecurrentNetwork":
        """Build the torch module, with the weights unless it is wanted `untrained`."""
        import torch

        from ..feed_forward import Network, load_weights
        from ..recurrent import RecurrentNetwork
        from ..rng import isolated_rng

        with isolated_rng():
            network = (
                RecurrentNetwork(self.rules, as_view(self.view), self.trunk_name, self.options)
                if self.recurrent
                else Network(*self._arguments)
            )
        if not untrained:
            load_weights(network, {k: torch.asarray(v, copy=True) for k, v in self.weights.items()})
        return network

    def fused(self) -> "FusedNetwork | None":
        """Return the weights packed for the kernels, or None if torch must run them."""
        kernels = kernels_for(self.trunk_name)
        return kernels(*self._arguments, self.weights) if kernels else None

    def checked(self) -> Self:
        """Refuse weights that do not fit. A trunk that has kernels needs no torch to pass."""
        shapes = {name: each.shape for name, each in self.weights.items()}
        has_kernels = self.trunk_name in FUSED_TRUNKS and not self.recurrent
        if not (has_kernels and shapes == parameter_shapes(*self._arguments)):
            self.module()  # which says what is wrong
        return self

    @property
    def _arguments(self) -> tuple[Rules, str, dict[str, Any], str]:
        return self.rules, self.trunk_name, self.options, self.view

    def save(self, path: Path) -> None:
        """Write the file atomically, in the oldest version that holds it, for older releases."""
        header = {
            "observation_version": OBSERVATION_VERSION,
            "observation_view": self.view,
            "rules": rules_to_data(self.rules),
            "network": {"name": self.trunk_name, "options": self.options},
            "temperature": self.temperature,
            "training": self.training,
        }
        if self.recurrent:
            is_new = self.trunk_name == "linear" or self.options.keys() & {"encoder", "blocks"}
            return write_tensors(path, RECURRENT, 2 if is_new else 1, header, self.weights)
        tensors = with_prefix("network", self.weights)
        if self.placer is not None:
            tensors |= with_prefix("placer", placer_to_tensors(self.placer))
        return write_tensors(path, FEED_FORWARD, 2 if self.view == "duel" else 1, header, tensors)


def placer_to_tensors(placer: MixturePlacer) -> dict[str, Floats]:
    """Return a mixture's weights, and its components' scores for positions and for gaps."""
    arrays = {
        "shares": placer.shares,
        "liking": [each.position_logits for each in placer.components],
        "spacing": [each.gap_logits for each in placer.components],
    }
    return {name: np.array(array, np.float32) for name, array in arrays.items()}


def placer_from_tensors(tensors: Mapping[str, Any], rules: Rules) -> MixturePlacer:
    """Return the placer that `placer_to_tensors` stored, from arrays or tensors."""
    keys = "shares", "liking", "spacing"
    mix, positions, gaps = (np.asarray(tensors.get(key, ())).astype(np.float64) for key in keys)
    shapes = (mix.size,), (mix.size, len(rules.fleet), 2 * rules.cells), (mix.size, MAX_SIDE)
    if (mix.shape, positions.shape, gaps.shape) != shapes or (mix < 0).any() or not mix.any():
        raise InputError("its placer does not fit its rules")
    return MixturePlacer(
        tuple(GibbsPlacer(rules, *pair) for pair in zip(positions, gaps, strict=True)), mix
    )
