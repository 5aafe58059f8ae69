"""Networks as agents. Only a network that runs in torch imports it."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship_env import InputError, Placer, Plane, Rules, View
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import checked_observations, describe_rules, shooter_planes, view_shape

from ..support.threads import usable_threads
from .checkpoints import Checkpoint
from .options import FUSED_TRUNKS
from .out_of_memory import explain_out_of_memory

if TYPE_CHECKING:
    from .feed_forward import Network
    from .recurrent import RecurrentNetwork

Float32s = NDArray[np.float32]

_SLICE_CELLS = 12_800  # slices of this many cells keep a small network's activations in cache
_TIE = 1e-4  # mirror-image cells differ by rounding alone, which must not decide a shot
_TOO_LARGE = "the network ran out of memory; it is too large for this machine"


def load_shooter(
    path: Path,
    rules: Rules | None,
    seed: int | None,
    temperature: float | None,
    trust: bool,
    name: str,
) -> Any:
    """Return the agent in a checkpoint file, for `rules`. Messages call it `name`."""
    from .checkpoints.reader import load_checkpoint

    checkpoint = load_checkpoint(path, rules, trust=trust, name=name)
    return make_shooter(checkpoint).with_sampling(temperature, seed)


def make_shooter(checkpoint: Checkpoint) -> Any:
    """Return the agent that a checkpoint holds."""
    # A module, unlike a checkpoint, takes a class from a notebook along to a worker.
    network: Any = checkpoint if checkpoint.trunk_name in FUSED_TRUNKS else checkpoint.module()
    shooter: Any = RecurrentShooter(network) if checkpoint.recurrent else NetworkShooter(network)
    shooter.temperature, shooter.placer = checkpoint.temperature, checkpoint.placer
    shooter.training = checkpoint.training
    return shooter


def checkpoint_of(agent: object) -> Checkpoint | None:
    """Return the weights and `training` of an agent or SB3 model, if its network is one of ours."""
    from .feed_forward import Network
    from .recurrent import RecurrentNetwork

    network = getattr(getattr(agent, "policy", agent), "network", None)
    if not isinstance(network, Network | RecurrentNetwork):
        return None
    training = getattr(agent, "training", None)  # on a torch module, this is a flag
    return Checkpoint.of(network, training if isinstance(training, Mapping) else None)


def select_actions(preferences: Floats, temperature: float, rng: np.random.Generator) -> Ints:
    """Return each row's first argmax or, at a temperature, a Gumbel-max draw from its softmax.

    `preferences` is `(batch, cells)` logits, with -inf on closed cells.
    """
    if temperature:
        preferences = preferences + temperature * rng.gumbel(size=preferences.shape)
    best = _refuse_nan(preferences.max(axis=1, keepdims=True))
    cells: Ints = (preferences >= best - _TIE).argmax(axis=1)
    return cells


def _refuse_nan(preferences: Floats) -> Floats:
    if np.isnan(preferences).any():
        raise InputError("the network's output is not a number")
    return preferences


class SoftmaxAgent:
    """An agent that fires by a network's logits.

    Attributes:
        temperature: The softmax temperature that it samples with; 0 is greedy.
        training: The `steps` and the `config` of the run that made it, if they are known.
        placer: How it hides its fleet, or None for uniformly.
    """

    training: Mapping[str, Any] = {}
    placer: Placer | None = None

    def __init__(self, rules: Rules, view: str, temperature: float = 0.0) -> None:
        self.rules, self.observation_view, self.temperature = rules, view, temperature
        self._rng = np.random.default_rng()

    def with_sampling(self, temperature: float | None, seed: int | None) -> Self:
        """Return a copy that shares the network. An argument of None changes nothing."""
        agent = copy(self)
        if temperature is not None:
            agent.temperature = temperature
        if seed is not None:
            agent._rng = np.random.default_rng(seed)
        return agent


class StatelessAgent(SoftmaxAgent):
    """The base of agents that see the whole board, and keep no state."""

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        return select_actions(self.preferences(observations), self.temperature, rng or self._rng)

    def scores(self, observations: Bytes) -> Floats:
        """Return the softmax of the logits, scaled to a maximum of 1: `(batch, rows, cols)`."""
        preferences = self.preferences(observations)
        best = np.nan_to_num(preferences.max(axis=1, keepdims=True))
        return np.reshape(np.exp(preferences - best), (-1, self.rules.rows, self.rules.cols))

    def preferences(self, observations: Bytes) -> Floats:
        """Return each cell's logit, and -inf where it is closed: `(batch, cells)`."""
        planes = self._planes(observations)
        # Games played side by side share their openings, which are worked out only once.
        firsts: dict[bytes, int] = {}
        inverse = [firsts.setdefault(each.tobytes(), len(firsts)) for each in planes]
        distinct = planes[np.unique(inverse, return_index=True)[1]]
        with explain_out_of_memory(_TOO_LARGE):
            preferences = _refuse_nan(self._logits(distinct))[inverse].astype(np.float64)
        return np.where(planes[:, Plane.OPEN].reshape(preferences.shape), preferences, -np.inf)

    def _planes(self, observations: Bytes) -> Bytes:
        if self.observation_view != "duel":
            return shooter_planes(observations, self.rules)
        planes = checked_observations(observations, self.rules)
        if planes.shape[1:] != (shape := view_shape(View.DUEL, self.rules)):
            raise InputError(
                f"this network reads the duel view, of shape (batch, {', '.join(map(str, shape))}),"
                f' not {planes.shape}; make the environment with observation_view="duel"'
            )
        return planes

    def _logits(self, planes: Bytes) -> Floats:
        """Return `(batch, cells)` logits, by a subclass's `_forward` on slices of the batch."""
        logits = np.empty((len(planes), self.rules.cells))
        size = max(_SLICE_CELLS // self.rules.cells, 1)
        for start in range(0, len(planes), size):
            logits[start : start + size] = self._forward(planes[start : start + size])
        return logits

    def _forward(self, planes: Bytes) -> Floats:
        raise NotImplementedError


class NetworkShooter(StatelessAgent):
    """Plays a feed-forward network, which a checkpoint can stand in for until torch is needed."""

    def __init__(self, network: "Network | Checkpoint", rules: Rules | None = None) -> None:
        super().__init__(rules or network.rules, network.view)
        self._network = network

    @property
    def network(self) -> "Network":
        """The torch module, made on first request. The shooter then plays any change to it."""
        if isinstance(self._network, Checkpoint):
            self._network = cast("Network", self._network.module())
        return self._network

    @network.setter
    def network(self, network: "Network") -> None:
        self._network = network
        self.observation_view = getattr(network, "view", self.observation_view)

    def _logits(self, planes: Bytes) -> Floats:
        if self.rules.sinkings == "unnamed":  # the module guesses names before it calls the kernels
            return super()._logits(planes)
        # A user's wrapper or compiled module may forward `fused`, and must not be bypassed.
        if hasattr(type(self._network), "fused") and (fused := self._network.fused()):
            return fused.predict(planes, usable_threads()).preferences
        return super()._logits(planes)

    def _forward(self, planes: Bytes) -> Floats:
        import torch

        from .feed_forward import first_weight

        batch = torch.from_numpy(planes).to(first_weight(self.network).device)
        with torch.no_grad():
            preferences: Floats = self.network.eval()(batch).preferences.double().cpu().numpy()
        return preferences


class StatefulAgent(SoftmaxAgent):
    """The base of agents whose state is a row of float32 for each game, which begins as zeros."""

    state_size: int

    def initial_state(self, count: int, rng: np.random.Generator) -> Float32s:
        """Return the state of `count` new games."""
        return np.zeros((count, self.state_size), np.float32)

    def act_with_state(
        self, observations: Bytes, masks: Bools, state: Float32s, rng: np.random.Generator
    ) -> tuple[Ints, Float32s]:
        """Return a cell that the mask allows for each game, and the next state."""
        observations, masks, state = self._checked(observations, masks, state)
        logits, state = self._step(observations, masks, state)
        return select_actions(np.where(masks, logits, -np.inf), self.temperature, rng), state

    def _step(self, observations: Bytes, masks: Bools, state: Float32s) -> tuple[Floats, Float32s]:
        """Return `(batch, cells)` logits, and the next state."""
        raise NotImplementedError

    def _checked(
        self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike
    ) -> tuple[Bytes, Bools, Float32s]:
        """Return copies of a caller's arrays, in the dtypes that `_step` takes."""
        seen, allowed, kept = np.asarray(observations), np.asarray(masks), np.asarray(state)
        rules, view = self.rules, View(self.observation_view)
        for name, array, row in (
            (f"observations of the view {view}", seen, view_shape(view, rules)),
            ("masks", allowed, (rules.cells,)),
            ("the state", kept, (self.state_size,)),
        ):
            if array.shape != (*seen.shape[:1], *row):
                raise InputError(
                    f"under {describe_rules(rules)} rules, {name} must have a row of shape {row} "
                    f"for each game, but the shape is {array.shape}"
                )
        if ((seen != 0) & (seen != 1)).any():
            raise InputError("observations must hold only 0 and 1, neither scaled nor normalised")
        return seen.astype(np.int8), allowed.astype(np.bool_), kept.astype(np.float32)


class RecurrentShooter(StatefulAgent):
    """Plays a recurrent network. It obeys the masks that it is given, however it was trained."""

    def __init__(self, network: "RecurrentNetwork", temperature: float = 0.0) -> None:
        super().__init__(network.rules, network.view, temperature)
        self.network, self.state_size = network, network.state_size

    def probe(self, observations: Bytes, masks: Bools, state: Float32s) -> Floats:
        """Return what the occupancy head reads out of the memory once it has seen `observations`.

        The result is `(batch, rows, cols)`: the chance that a ship lies on each cell.
        """
        observations, _, state = self._checked(observations, masks, state)
        chances = self._forward(observations, state)[2]
        return chances.reshape(-1, self.rules.rows, self.rules.cols)

    def _step(self, observations: Bytes, masks: Bools, state: Float32s) -> tuple[Floats, Float32s]:
        logits, after, _ = self._forward(observations, state)
        return logits, after.astype(np.float32)

    def _forward(self, observations: Bytes, state: Float32s) -> list[Floats]:
        """Take one step. Return the logits, the next state and each cell's chance of a ship."""
        import torch

        from .feed_forward import first_weight

        network, like = self.network.eval(), first_weight(self.network)
        with torch.no_grad():
            output = network(*(torch.from_numpy(a).to(like) for a in (observations[None], state)))
            chances = network.occupancy_head(output.features[0]).sigmoid()
        return [t.double().cpu().numpy() for t in (output.preferences[0], output.state, chances)]
