"""A checkpoint as plain data, which can be read, and mostly played, without torch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from battleship_env import Rules
from battleship_env.dealing import uniform_placer
from battleship_env.errors import InputError, quote
from battleship_env.habits import Habit, Mixture
from battleship_env.rules import MAX_SIDE, rules_from_data

from ..support.importing import is_import_path
from .constants import VALUE_INPUTS, VALUE_UNITS
from .fused import FUSED_TRUNKS, FusedNetwork
from .options import trunk_name, trunk_options, view_name
from .storage import read_file, under_prefix, unpack_arrays, unpack_tensors

if TYPE_CHECKING:
    from .network import Network

KIND = "checkpoint"
VERSIONS = {"board": 1, "duel": 2}
"""A file has the oldest version that can hold its view, so older releases open all they can."""
OBSERVATION_VERSION = 1
_VALUE_HEAD = {
    "value_head.0.weight": (VALUE_UNITS, VALUE_INPUTS),
    "value_head.0.bias": (VALUE_UNITS,),
    "value_head.2.weight": (1, VALUE_UNITS),
    "value_head.2.bias": (1,),
}


@dataclass(frozen=True, eq=False)
class StoredNetwork:
    """The arguments of a `Network` and its weights: arrays, or for a user's own trunk tensors."""

    rules: Rules
    trunk_name: str
    options: dict[str, Any]
    view: str
    weights: dict[str, Any] = field(repr=False)

    def fused(self) -> FusedNetwork | None:
        """Return the network as kernels, if there are any for its trunk."""
        if self.trunk_name not in FUSED_TRUNKS:
            return None
        return FusedNetwork(self.rules, self.trunk_name, self.options, self.view, self.weights)

    def module(self) -> "Network":
        """Return the network as a new torch module."""
        from .network import Network

        return Network.from_stored(self)

    def check(self) -> None:
        """Refuse weights that do not fit. Only a trunk that has no kernels needs torch for that."""
        try:
            fused = self.fused()
        except (KeyError, ValueError):
            fused = None
        shapes = {name: array.shape for name, array in self.weights.items()}
        if fused is None or shapes != fused.shapes() | _VALUE_HEAD:
            self.module()  # which says what is wrong


@dataclass(frozen=True)
class StoredCheckpoint:
    """What a `Checkpoint` holds, with the network as data."""

    network: StoredNetwork
    training: dict[str, Any] = field(default_factory=dict)
    temperature: float = 0.0
    placer: Mixture | None = None


def read_checkpoint(path: Path, *, trust: bool = False) -> StoredCheckpoint:
    """Read and check a checkpoint. A network class of the user's own needs `trust`."""
    header, content = read_file(path, KIND, max(VERSIONS.values()))
    network = header.get("network")
    own_code = isinstance(network, dict) and is_import_path(network.get("name", ""))
    weights = (unpack_tensors if own_code and trust else unpack_arrays)(path, content)
    try:
        return _build(header, weights, trust)
    except ValueError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def _build(header: Mapping[str, Any], weights: Mapping[str, Any], trust: bool) -> StoredCheckpoint:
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
    if not all(map(_is_finite, weights.values())):
        raise InputError("some of its weights are not finite numbers")
    if not 0 <= header["temperature"] < math.inf:
        raise InputError(f"its temperature is {header['temperature']}")
    options = trunk_options(name, header["network"]["options"], rules)
    view = view_name(header.get("observation_view", "board"))
    network = StoredNetwork(rules, name, options, view, under_prefix("network", weights))
    network.check()
    habits = under_prefix("placer", weights)
    placer = mixture_from_tensors(habits, rules) if habits else None
    return StoredCheckpoint(network, dict(header["training"]), header["temperature"], placer)


def _is_finite(weight: Any) -> bool:
    return bool(
        (np.isfinite(weight) if isinstance(weight, np.ndarray) else weight.isfinite()).all()
    )


def mixture_from_tensors(tensors: Mapping[str, Any], rules: Rules) -> Mixture:
    """Return the placer that `mixture_to_tensors` stored, from arrays or tensors."""
    shares, liking, spacing = (
        np.asarray(tensors[name]).astype(np.float64) for name in ("shares", "liking", "spacing")
    )
    count = shares.size
    shapes = (count,), (count, len(rules.fleet), 2 * rules.cells), (count, MAX_SIDE)
    if (
        (shares.shape, liking.shape, spacing.shape) != shapes
        or (shares < 0).any()
        or not shares.any()
    ):
        raise InputError("its placer does not fit its rules")
    return Mixture(tuple(Habit(rules, *pair) for pair in zip(liking, spacing, strict=True)), shares)
