"""A trunk that gives features per cell, under the heads that every algorithm shares."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship_env import Plane, Rules
from battleship_env.errors import InputError
from battleship_env.observation import observation_shape

from ..support.importing import import_callable
from .autograd import fused_heads
from .constants import CLOSED as CLOSED
from .constants import CORRECTION_SCALE, VALUE_INPUTS, VALUE_UNITS
from .fused import FusedNetwork
from .generic import ConvNetwork, MlpNetwork
from .options import trunk_name, trunk_options, view_name
from .out_of_memory import is_out_of_memory
from .placement import AdaptiveNetwork, PlacementNetwork
from .stored import StoredNetwork

TRUNKS: dict[str, Callable[..., nn.Module]] = {
    "placement": PlacementNetwork,
    "adaptive": AdaptiveNetwork,
    "conv": ConvNetwork,
    "mlp": MlpNetwork,
}


class Output(NamedTuple):
    """What a network makes of a batch of observations."""

    preferences: Tensor
    """`(batch, cells)`: the log of how good each shot is, or `CLOSED`."""
    occupancy: Tensor
    """`(batch, cells)`: the logit of a ship lying on each cell."""
    value: Tensor
    """`(batch,)`: the value of the position, apart from the choice of shot."""


class Network(nn.Module):
    """Scores shots from observations alone.

    A shot's preference is the log of the predicted chance of a hit, plus a learned correction. So
    whatever the occupancy head learns improves the shots at once, and reinforcement learning is
    left to find where the likeliest cell is not the best one.

    Args:
        rules: The rules of the games that it reads.
        trunk: A built-in trunk's name, or `module:Class`.
        options: The trunk's arguments.
        view: `board`, or `duel` to read the player's own ships and the shots at them as well.
    """

    def __init__(
        self, rules: Rules, trunk: str, options: Mapping[str, Any], view: str = "board"
    ) -> None:
        super().__init__()
        self.rules, self.trunk_name, self.view = rules, trunk, view_name(view)
        self.observation_shape = observation_shape(rules, duel=self.view == "duel")
        self.options = trunk_options(trunk, options, rules)
        self.trunk, channels = _build_trunk(trunk, self.options, rules, self.view == "duel")
        self.cell_head = nn.Linear(channels, 2 + VALUE_INPUTS)
        self.value_head = nn.Sequential(
            nn.Linear(VALUE_INPUTS, VALUE_UNITS), nn.ReLU(), nn.Linear(VALUE_UNITS, 1)
        )
        with torch.no_grad():
            self.cell_head.weight[1] = 0
            self.cell_head.bias[:2] = torch.tensor([-1.5, 0])

    def forward(self, observations: Tensor) -> Output:
        """Read `(batch, planes, rows, cols)` observations of any dtype.

        Planes beyond those of the network's view are ignored.
        """
        planes, *board = self.observation_shape
        if list(observations.shape[2:]) != board or observations.shape[1] < planes:
            raise InputError(
                f"this network reads the {self.view} view, of shape "
                f"(batch, {planes}, {board[0]}, {board[1]}), not {tuple(observations.shape)}"
            )
        if _kernels_can_read(observations) and (fused := self.fused()):
            preferences, occupancy, for_value = fused_heads(self, fused, observations.char())
        else:
            preferences, occupancy, for_value = self.heads_in_torch(observations)
        return Output(preferences, occupancy, self.value_head(for_value)[:, 0])

    def heads_in_torch(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the preferences, the occupancy and the value head's input, without the kernels."""
        observations = observations[:, : self.observation_shape[0]].float()
        features = self.trunk(observations).flatten(2).permute(1, 2, 0)  # channels, cells, batch
        heads = torch.addmm(
            self.cell_head.bias[:, None], self.cell_head.weight, features.flatten(1)
        )
        per_cell, for_value = torch.split(heads.view(-1, *features.shape[1:]), [2, VALUE_INPUTS])
        occupancy, correction = per_cell.mT.contiguous()
        # An exported `logsigmoid` would be the log of a sigmoid, which underflows for rare ships.
        preferences = CORRECTION_SCALE * correction - functional.softplus(-occupancy)
        closed = observations[:, Plane.OPEN].flatten(1) == 0
        return preferences.masked_fill(closed, CLOSED), occupancy, for_value.mean(1).T

    def fused(self) -> FusedNetwork | None:
        """Return the present weights as kernels, if there are any for this trunk and device."""
        weight = self.cell_head.weight
        covered = type(self.trunk) in (PlacementNetwork, AdaptiveNetwork)
        if not (covered and weight.is_cpu and weight.dtype == torch.float32):
            return None
        weights = {name: each.detach().numpy() for name, each in self.named_parameters()}
        return FusedNetwork(self.rules, self.trunk_name, self.options, self.view, weights)

    def stored(self) -> StoredNetwork:
        """Return a copy of the network as plain data."""
        weights: dict[str, Any] = {k: each.cpu().clone() for k, each in self.state_dict().items()}
        if self.trunk_name in TRUNKS:
            weights = {name: each.numpy() for name, each in weights.items()}
        return StoredNetwork(self.rules, self.trunk_name, self.options, self.view, weights)

    @classmethod
    def from_stored(cls, stored: StoredNetwork) -> "Network":
        """Return the module for stored data. Torch's generator is left where it was."""
        with torch.random.fork_rng(devices=[]):
            network = cls(stored.rules, stored.trunk_name, stored.options, stored.view)
        load_weights(
            network, {name: torch.asarray(each, copy=True) for name, each in stored.weights.items()}
        )
        return network


def load_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Copy stored weights into a module that must match them exactly."""
    try:
        module.load_state_dict(weights)
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()[:200]
        raise InputError(f"the stored weights do not fit the network: {detail}") from None


def carry_over(network: Network, *, trunk: str | None = None, view: str | None = None) -> Network:
    """Return a network that can learn more than `network`, and until then plays as it does.

    A `placement` trunk can become `adaptive`, and a built-in trunk's `board` view can become
    `duel`. With nothing to change, the network itself is returned.
    """
    trunk, view = trunk_name(trunk or network.trunk_name), view_name(view or network.view)
    if (trunk, view) == (network.trunk_name, network.view):
        return network
    if trunk != network.trunk_name and (network.trunk_name, trunk) != ("placement", "adaptive"):
        raise InputError(f"a {network.trunk_name} network's weights do not fit the {trunk} network")
    if view != network.view and (view == "board" or trunk not in TRUNKS):
        raise InputError(
            f"this {trunk} network reads the {network.view} view, and its weights do not fit the "
            f"{view} view"
        )
    with torch.random.fork_rng(devices=[]):
        wider = Network(network.rules, trunk, network.options, view)
    weights = wider.state_dict()
    for name, weight in network.state_dict().items():
        # The duel's numbers are the last inputs of a trunk, and begin with no influence.
        weights[name].zero_()[tuple(map(slice, weight.shape))].copy_(weight)
    return wider


def _kernels_can_read(observations: Tensor) -> bool:
    """They read whole numbers on the CPU, and a tracer cannot see into them."""
    if torch.jit.is_tracing() or torch.compiler.is_compiling():  # type: ignore[attr-defined,no-untyped-call]
        return False
    if observations.requires_grad or not observations.is_cpu:
        return False
    return observations.dtype == torch.int8 or observations.to(torch.int8).equal(observations)


def _build_trunk(
    name: str, options: Mapping[str, Any], rules: Rules, duel: bool
) -> tuple[nn.Module, int]:
    """Return the trunk and the number of features that it gives each cell."""
    make = partial(TRUNKS[name], duel=duel) if name in TRUNKS else import_callable(name)
    try:
        trunk = make(rules, **options)
        with torch.no_grad():
            shape = tuple(trunk.eval()(torch.zeros(2, *observation_shape(rules, duel=duel))).shape)
    except Exception as error:
        if is_out_of_memory(error):
            raise MemoryError(f"the network {name} is too large for this machine") from error
        raise InputError(f"the network {name} failed: {type(error).__name__}: {error}") from error
    if len(shape) != 4 or (shape[0], *shape[2:]) != (2, rules.rows, rules.cols):
        raise InputError(
            f"the network {name} must return (batch, channels, {rules.rows}, {rules.cols}) "
            f"features, but for a batch of 2 returned {shape}"
        )
    return trunk.train(), shape[1]
