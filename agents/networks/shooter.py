"""A network as a shooter."""

from collections.abc import Callable

import numpy as np
import torch

from battleship_env import Placer, Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.errors import InputError
from battleship_env.validation import shooter_planes

from .network import Network

_SLICE_CELLS = 12_800  # slices of this many cells keep a small network's activations in cache
_TIE = 1e-4  # mirror-image cells differ by rounding alone, which must not decide a shot


class PreferenceShooter:
    """Fires at the open cell that a function prefers, or samples one at a temperature."""

    def __init__(
        self,
        prefer: Callable[[Bytes], Floats],
        rules: Rules,
        temperature: float = 0.0,
        seed: int | None = None,
    ) -> None:
        self.rules, self.temperature = rules, temperature
        self._prefer = prefer
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        preferences = self._preferences(observations)
        if self.temperature:
            preferences += self.temperature * (rng or self._rng).gumbel(size=preferences.shape)
        best = preferences.max(axis=1, keepdims=True)
        cells: Ints = (preferences >= best - _TIE).argmax(axis=1)
        return cells

    def scores(self, observations: Bytes) -> Floats:
        """Return each cell's worth as a share of the best cell's: `(batch, rows, cols)`."""
        preferences = self._preferences(observations)
        best = np.nan_to_num(preferences.max(axis=1, keepdims=True))
        return np.reshape(np.exp(preferences - best), (-1, self.rules.rows, self.rules.cols))

    def _preferences(self, observations: Bytes) -> Floats:
        planes = shooter_planes(observations, self.rules)
        # Games played side by side share their openings, which are worked out only once.
        firsts: dict[bytes, int] = {}
        twins = [firsts.setdefault(each.tobytes(), row) for row, each in enumerate(planes)]
        distinct = np.array(list(firsts.values()), np.int64)
        preferences = np.empty((len(planes), self.rules.cells))
        size = max(_SLICE_CELLS // self.rules.cells, 1)
        for start in range(0, len(distinct), size):
            rows = distinct[start : start + size]
            preferences[rows] = self._prefer(planes[rows])
        preferences = preferences[twins]
        if np.isnan(preferences).any():
            raise InputError("the network's output is not a number")
        return np.where(planes[:, Plane.OPEN].reshape(preferences.shape), preferences, -np.inf)


class NetworkShooter(PreferenceShooter):
    """Plays one of our networks, and hides its fleet with `placer` if it has one."""

    def __init__(
        self,
        network: Network,
        rules: Rules,
        temperature: float = 0.0,
        seed: int | None = None,
        placer: Placer | None = None,
    ) -> None:
        super().__init__(self._run, rules, temperature, seed)
        self.network, self.placer = network, placer

    @torch.no_grad()
    def _run(self, planes: Bytes) -> Floats:
        self.network.eval()
        batch = torch.from_numpy(planes).to(self.network.cell_head.weight.device)
        preferences: Floats = self.network(batch).preferences.cpu().numpy()
        return preferences
