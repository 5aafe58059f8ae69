"""The feed-forward network: a trunk of per-cell features, under heads that all algorithms share."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship_env import InputError, Plane, Rules
from battleship_env.internal import observation_shape, user_code

from ..support.importing import import_callable
from .constants import CORRECTION_SCALE, MASKED_LOGIT, VALUE_INPUTS, VALUE_UNITS
from .fused import kernels_for
from .fused.autograd import Structure, fused_heads, kernels_can_read
from .options import FUSED_TRUNKS, trunk_options, view_name
from .out_of_memory import explain_out_of_memory
from .rng import isolated_rng
from .trunks.features import guess_names
from .trunks.generic import ConvTrunk, MlpTrunk
from .trunks.placement import AdaptiveTrunk, PlacementTrunk

if TYPE_CHECKING:
    from .fused.passes import FusedNetwork

TRUNKS: dict[str, Callable[..., nn.Module]] = {
    "placement": PlacementTrunk,
    "adaptive": AdaptiveTrunk,
    "conv": ConvTrunk,
    "mlp": MlpTrunk,
}


class NetworkOutput(NamedTuple):
    """The heads' outputs for a batch of observations."""

    preferences: Tensor  # (batch, cells): the logit of each shot, or MASKED_LOGIT
    occupancy: Tensor  # (batch, cells): the logit of a ship lying on each cell
    value: Tensor  # (batch,): the state value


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
        if not channels:  # a user's module that scores the cells itself
            return
        self.cell_head = nn.Linear(channels, 2 + VALUE_INPUTS)
        self.value_head = nn.Sequential(
            nn.Linear(VALUE_INPUTS, VALUE_UNITS), nn.ReLU(), nn.Linear(VALUE_UNITS, 1)
        )
        with torch.no_grad():
            self.cell_head.weight[1] = 0
            self.cell_head.bias[:2] = torch.tensor([-1.5, 0])

    @property
    def has_heads(self) -> bool:
        """False if the trunk gives the preferences itself. Occupancy and value are then 0."""
        return hasattr(self, "cell_head")

    def forward(self, observations: Tensor) -> NetworkOutput:
        """Read `(batch, planes, rows, cols)` observations of any dtype.

        Planes beyond those of the network's view are ignored.
        """
        planes, *board = self.observation_shape
        if list(observations.shape[2:]) != board or observations.shape[1] < planes:
            raise InputError(
                f"this network reads the {self.view} view, of shape "
                f"(batch, {planes}, {board[0]}, {board[1]}), not {tuple(observations.shape)}"
            )
        if not self.has_heads:
            scores = self.trunk(observations[:, :planes].to(first_weight(self).dtype)).float()
            closed, zeros = observations[:, Plane.OPEN].flatten(1) == 0, torch.zeros_like(scores)
            return NetworkOutput(scores.masked_fill(closed, MASKED_LOGIT), zeros, zeros[:, 0])
        if self.rules.sinkings == "unnamed" and self.trunk_name in TRUNKS:
            observations = guess_names(observations, self.rules.lengths)
        if kernels_can_read(observations) and (fused := self.fused(torch.is_grad_enabled())):
            heads = fused_heads(fused, self.heads_in_torch, observations)
        else:
            heads = self.heads_in_torch(observations)
        return NetworkOutput(heads[0], heads[1], self.value_head(heads[2])[:, 0])

    def heads_in_torch(self, observations: Tensor) -> tuple[Tensor, ...]:
        """Define the network: return the preferences, the occupancy and the value head's input."""
        observations = observations[:, : self.observation_shape[0]].to(first_weight(self).dtype)
        heads = self.cell_head(self.trunk(observations).flatten(2).transpose(1, 2))
        precision = torch.promote_types(heads.dtype, torch.float32)  # a half cannot hold the mask
        occupancy, correction = (heads[..., index].to(precision, copy=True) for index in (0, 1))
        # An exported `logsigmoid` would be the log of a sigmoid, which underflows for rare ships.
        preferences = CORRECTION_SCALE * correction - functional.softplus(-occupancy)
        closed = observations[:, Plane.OPEN].flatten(1) == 0
        return preferences.masked_fill(closed, MASKED_LOGIT), occupancy, heads.mean(1)[:, 2:]

    def fused(self, gradients: bool = False) -> "FusedNetwork | None":
        """Choose the back end: return the present weights packed for kernels, or None for torch."""
        rules, trunk = self.rules, self.trunk_name
        if trunk not in FUSED_TRUNKS:
            return None
        now, as_built = Structure(self), _as_built(rules, trunk, self.view, **self.options)
        kernels = kernels_for(trunk, gradients=gradients) if now.matches(as_built) else None
        return kernels(rules, trunk, self.options, self.view, now.parameters) if kernels else None


@lru_cache(maxsize=16)
def _as_built(rules: Rules, trunk: str, view: str, **options: int) -> Structure:
    """Return the structure of a network that nobody has changed, which the kernels assume."""
    with isolated_rng():
        structure = Structure(Network(rules, trunk, options, view).to("cpu", torch.float32))
    structure.parameters.clear()  # their values do not matter, and may be many
    return structure


def first_weight(module: nn.Module) -> Tensor:
    """Return a tensor of the dtype and device that a module's inputs should have."""
    weights = (each for each in module.parameters() if each.is_floating_point())
    return next(weights, torch.empty(0))


def load_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Load a state dict, or say in one line why it does not fit."""
    try:
        module.load_state_dict(weights)
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()[:200]
        raise InputError(f"the stored weights do not fit the network: {detail}") from None


def _build_trunk(
    name: str, options: Mapping[str, Any], rules: Rules, duel: bool
) -> tuple[nn.Module, int]:
    """Return the trunk, and the number of channels that a trial pass shows it to give."""
    make = partial(TRUNKS[name], duel=duel) if name in TRUNKS else import_callable(name)
    too_large = f"the network {name} is too large for this machine"
    with explain_out_of_memory(too_large), user_code(f"the network {name}"):
        trunk = make(rules, **options)
        with torch.no_grad():
            shape = tuple(trunk.eval()(torch.zeros(2, *observation_shape(rules, duel=duel))).shape)
    if shape == (2, rules.cells):
        return trunk.train(), 0
    if len(shape) != 4 or (shape[0], *shape[2:]) != (2, rules.rows, rules.cols):
        raise InputError(
            f"the network {name} must return (batch, channels, {rules.rows}, {rules.cols}) "
            f"features, but for a batch of 2 returned {shape}"
        )
    return trunk.train(), shape[1]
