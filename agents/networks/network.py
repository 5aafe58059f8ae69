"""A trunk that gives features per cell, under the heads that every algorithm shares."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship_env import Plane, Rules
from battleship_env.errors import InputError
from battleship_env.observation import observation_shape
from battleship_env.reading import match_name, unknown, whole_number

from ..support.importing import import_callable, is_import_path
from .generic import ConvNetwork, MlpNetwork
from .placement import AdaptiveNetwork, PlacementNetwork

TRUNKS: dict[str, Callable[..., nn.Module]] = {
    "placement": PlacementNetwork,
    "adaptive": AdaptiveNetwork,
    "conv": ConvNetwork,
    "mlp": MlpNetwork,
}
MAX_WEIGHTS = 50_000_000
_LIMITS = {"channels": 4096, "layers": 64}
CLOSED = -1e6  # finite, since infinities turn gradients into NaN
_VALUE_INPUTS, _VALUE_UNITS = 6, 32


class Output(NamedTuple):
    """What a network makes of a batch of observations."""

    preferences: Tensor
    """`(batch, cells)`: the log of how good each shot is, or `CLOSED`."""
    occupancy: Tensor
    """`(batch, cells)`: the logit of a ship lying on each cell."""
    value: Tensor
    """`(batch,)`: the value of the position, apart from the choice of shot."""


def trunk_name(name: str) -> str:
    """Return a built-in trunk's proper name, or `module:Class` as it is."""
    return name if is_import_path(name) else match_name("network", name, TRUNKS)


def trunk_options(name: str, options: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
    """Return a trunk's options in full, so that no stored file depends on a default.

    A built-in trunk that is too large is refused without being allocated.
    """
    if name not in TRUNKS:
        return dict(options)
    for key in options:
        if key not in _LIMITS:
            raise InputError(unknown("network option", key, _LIMITS))
    defaults = inspect.signature(TRUNKS[name]).parameters
    full = {
        key: whole_number(key, options.get(key, defaults[key].default), 1, limit)
        for key, limit in _LIMITS.items()
    }
    channels, layers = full["channels"], full["layers"]
    # The leading terms, which are all that matter near the limit.
    weights = layers * channels**2 * (9 if name == "conv" else 1)
    weights += (name == "mlp") * channels * rules.cells * (len(rules.fleet) + 13)
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"a network of about {weights:,} weights is over the limit of {MAX_WEIGHTS:,}"
        )
    return full


class Network(nn.Module):
    """Scores shots from observations alone.

    A shot's preference is the log of the predicted chance of a hit, plus a learned correction. So
    whatever the occupancy head learns improves the shots at once, and reinforcement learning is
    left to find where the likeliest cell is not the best one.
    """

    def __init__(self, rules: Rules, trunk: str, options: Mapping[str, Any]) -> None:
        super().__init__()
        self.rules, self.trunk_name = rules, trunk
        self.options = trunk_options(trunk, options, rules)
        self.trunk, channels = _build_trunk(trunk, self.options, rules)
        self.cell_head = nn.Linear(channels, 2 + _VALUE_INPUTS)
        self.value_head = nn.Sequential(
            nn.Linear(_VALUE_INPUTS, _VALUE_UNITS), nn.ReLU(), nn.Linear(_VALUE_UNITS, 1)
        )
        with torch.no_grad():
            self.cell_head.weight[1] = 0
            self.cell_head.bias[:2] = torch.tensor([-1.5, 0])

    def forward(self, observations: Tensor) -> Output:
        """Read `(batch, planes, rows, cols)` observations of any dtype."""
        observations = observations.float()
        features = self.trunk(observations).flatten(2).permute(1, 2, 0)  # channels, cells, batch
        heads = torch.addmm(
            self.cell_head.bias[:, None], self.cell_head.weight, features.flatten(1)
        )
        per_cell, for_value = torch.split(heads.view(-1, *features.shape[1:]), [2, _VALUE_INPUTS])
        occupancy, correction = per_cell.mT.contiguous()
        preferences = functional.logsigmoid(occupancy) + 0.25 * correction
        closed = observations[:, Plane.OPEN].flatten(1) == 0
        value = self.value_head(for_value.mean(1).T)[:, 0]
        return Output(preferences.masked_fill(closed, CLOSED), occupancy, value)


def _build_trunk(name: str, options: Mapping[str, Any], rules: Rules) -> tuple[nn.Module, int]:
    """Return the trunk and the number of features that it gives each cell."""
    make = TRUNKS.get(name) or import_callable(name)
    try:
        trunk = make(rules, **options)
        with torch.no_grad():
            shape = tuple(trunk.eval()(torch.zeros(2, *observation_shape(rules))).shape)
    except Exception as error:
        raise InputError(f"the network {name} failed: {type(error).__name__}: {error}") from error
    if len(shape) != 4 or (shape[0], *shape[2:]) != (2, rules.rows, rules.cols):
        raise InputError(
            f"the network {name} must return (batch, channels, {rules.rows}, {rules.cols}) "
            f"features, but for a batch of 2 returned {shape}"
        )
    return trunk.train(), shape[1]
