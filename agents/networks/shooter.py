"""A network as a shooter. Only a network that runs in torch imports it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from battleship_env import Placer, Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.observation import observation_shape
from battleship_env.validation import checked_observations, shooter_planes

from ..support.threads import usable_threads
from .out_of_memory import memory_explained
from .stored import StoredNetwork

if TYPE_CHECKING:
    from .network import Network

_SLICE_CELLS = 12_800  # slices of this many cells keep a small network's activations in cache
_TIE = 1e-4  # mirror-image cells differ by rounding alone, which must not decide a shot


def pick(preferences: Floats, temperature: float, rng: np.random.Generator) -> Ints:
    """Return the first of the best cells in each row, or at a temperature a draw by softmax.

    `preferences` is `(batch, cells)` on a log scale, with -inf on closed cells.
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


class PreferenceShooter:
    """Fires at the open cell that a function prefers, or samples one at a temperature."""

    def __init__(
        self,
        prefer: Callable[[Bytes], Floats],
        rules: Rules,
        temperature: float = 0.0,
        seed: int | None = None,
        view: str = "board",
    ) -> None:
        self.rules, self.temperature, self.observation_view = rules, temperature, view
        self._prefer = prefer
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        return pick(self.preferences(observations), self.temperature, rng or self._rng)

    def scores(self, observations: Bytes) -> Floats:
        """Return each cell's worth as a share of the best cell's: `(batch, rows, cols)`."""
        preferences = self.preferences(observations)
        best = np.nan_to_num(preferences.max(axis=1, keepdims=True))
        return np.reshape(np.exp(preferences - best), (-1, self.rules.rows, self.rules.cols))

    def preferences(self, observations: Bytes) -> Floats:
        """Return the log of each cell's worth, and -inf where it is closed: `(batch, cells)`."""
        planes = self._planes(observations)
        # Games played side by side share their openings, which are worked out only once.
        firsts: dict[bytes, int] = {}
        twins = [firsts.setdefault(each.tobytes(), len(firsts)) for each in planes]
        distinct = planes[np.unique(twins, return_index=True)[1]]
        with memory_explained("the network ran out of memory; it is too large for this machine"):
            preferences = _refuse_nan(self._prefer_all(distinct))[twins].astype(np.float64)
        return np.where(planes[:, Plane.OPEN].reshape(preferences.shape), preferences, -np.inf)

    def _planes(self, observations: Bytes) -> Bytes:
        if self.observation_view != "duel":
            return shooter_planes(observations, self.rules)
        planes = checked_observations(observations, self.rules)
        shape = observation_shape(self.rules, duel=True)
        if planes.shape[1:] != shape:
            raise InputError(
                f"this network reads the duel view, of shape (batch, {', '.join(map(str, shape))}),"
                f' not {planes.shape}; make the environment with observation_view="duel"'
            )
        return planes

    def _prefer_all(self, planes: Bytes) -> Floats:
        preferences = np.empty((len(planes), self.rules.cells))
        size = max(_SLICE_CELLS // self.rules.cells, 1)
        for start in range(0, len(planes), size):
            preferences[start : start + size] = self._prefer(planes[start : start + size])
        return preferences


class NetworkShooter(PreferenceShooter):
    """Plays one of our networks, and hides its fleet with `placer` if it has one."""

    def __init__(
        self,
        network: "Network | StoredNetwork",
        rules: Rules,
        temperature: float = 0.0,
        seed: int | None = None,
        placer: Placer | None = None,
    ) -> None:
        super().__init__(self._prefer_in_torch, rules, temperature, seed, network.view)
        self._network, self.placer = network, placer

    @property
    def network(self) -> "Network":
        """The torch module, made on first request. The shooter then plays any change to it."""
        if isinstance(self._network, StoredNetwork):
            self._network = self._network.module()
        return self._network

    @network.setter
    def network(self, network: "Network") -> None:
        self._network, self.observation_view = network, network.view

    def _prefer_all(self, planes: Bytes) -> Floats:
        if fused := self._network.fused():
            return fused.predict(planes, usable_threads()).preferences
        return super()._prefer_all(planes)

    def _prefer_in_torch(self, planes: Bytes) -> Floats:
        import torch

        batch = torch.from_numpy(planes).to(self.network.cell_head.weight.device)
        with torch.no_grad():
            preferences: Floats = self.network.eval()(batch).preferences.cpu().numpy()
        return preferences
