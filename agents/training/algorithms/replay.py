"""A replay buffer of one bit per cell of each plane."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from battleship_env.arrays import Bytes, Ints

from ..envs.labelled import Labels


class Transitions(NamedTuple):
    """A minibatch. Where `dones` is 1 the next observation is of another game, and is not used."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    dones: Tensor
    next_observations: Tensor
    occupancy: Tensor
    expected_rewards: Tensor


class PackedReplay:
    """Keeps each observation once, with its labels at half precision: 570 bytes a classic step.

    The next observation of a step is the observation of the step after it, so the newest steps of
    each game are never sampled. Training games are never truncated, as every shot is legal.
    """

    resumed = ("_added", "_packed", "_actions", "_rewards", "_dones", "_labels")

    def __init__(self, size: int, games: int, obs_shape: tuple[int, ...], span: int = 1) -> None:
        self.n_envs, self.obs_shape, self.span = games, obs_shape, span
        self.buffer_size, self._added = max(size // games, span + 1), 0
        self._bits, shape = math.prod(obs_shape), (self.buffer_size, games)
        self._packed = np.zeros((*shape, -(-self._bits // 8)), np.uint8)
        self._actions = np.zeros(shape, np.int16)
        self._rewards = np.zeros(shape, np.float32)
        self._dones = np.zeros(shape, np.bool_)
        cells = math.prod(obs_shape[1:])
        self._labels = torch.from_numpy(np.zeros((len(Labels._fields), *shape, cells), np.float16))

    def size(self) -> int:
        """Return the number of steps held of each game."""
        return min(self._added, self.buffer_size)

    def add(self, obs: Bytes, action: Ints, reward: Any, done: Any, labels: Labels) -> None:
        """Store one step of every game, over the oldest."""
        row = self._added % self.buffer_size
        self._packed[row] = np.packbits(obs.reshape(self.n_envs, -1), axis=1)
        self._actions[row], self._rewards[row], self._dones[row] = action, reward, done
        for kept, label in zip(self._labels, labels, strict=True):
            kept[row] = torch.from_numpy(label)
        self._added += 1

    def sample(
        self, count: int, gamma: float, generator: torch.Generator, device: torch.device | str
    ) -> Transitions:
        """Return `count` n-step transitions, each over `span` steps, drawn with replacement."""
        span = self.span
        ages = torch.randint(span + 1, self.size() + 1, (count,), generator=generator).numpy()
        steps = (self._added - ages) % self.buffer_size
        games = torch.randint(self.n_envs, (count,), generator=generator).numpy()
        runs = (steps + np.arange(span)[:, None]) % self.buffer_size
        ends = self._dones[runs, games]
        same_game = ends.cumsum(axis=0) == ends
        arrays = (
            self._unpack(steps, games),
            self._actions[steps, games].astype(np.int64),
            gamma ** np.arange(span, dtype=np.float32) @ (self._rewards[runs, games] * same_game),
            ends.any(axis=0),
            self._unpack((steps + span) % self.buffer_size, games),
            *self._labels[:, steps, games].float(),
        )
        return Transitions(*(torch.as_tensor(array, device=device) for array in arrays))

    def _unpack(self, steps: Ints, games: Ints) -> Bytes:
        bits = np.unpackbits(self._packed[steps, games], axis=1, count=self._bits)
        return bits.view(np.int8).reshape(-1, *self.obs_shape)
