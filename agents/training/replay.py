"""A replay buffer of one bit per cell of each plane."""

from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.buffers import BaseBuffer
from torch import Tensor

from battleship_env.arrays import Bytes, Ints

from .labels import Labels
from .vec_env import TrainingEnv


class Transitions(NamedTuple):
    """A minibatch. Where `dones` is 1 the next observation is of another game, and is not used."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    dones: Tensor
    next_observations: Tensor
    occupancy: Tensor
    worth: Tensor


class PackedReplay(BaseBuffer):
    """Keeps each observation once, with its labels at half precision: 570 bytes a classic step.

    The next observation of a step is the observation of the step after it, so the newest steps of
    each game are never sampled. Training games are never truncated, as every shot is legal.
    """

    def __init__(self, size: int, env: TrainingEnv, device: torch.device, span: int = 1) -> None:
        steps = max(size // env.num_envs, span + 1)
        super().__init__(steps, env.observation_space, env.action_space, device, env.num_envs)
        self._env, self.span = env, span
        self._bits, shape = int(np.prod(self.obs_shape)), (steps, self.n_envs)
        self._packed = np.zeros((*shape, -(-self._bits // 8)), np.uint8)
        self._actions = np.zeros(shape, np.int16)
        self._rewards = np.zeros(shape, np.float32)
        self._dones = np.zeros(shape, np.bool_)
        cells = env.games.rules.cells
        self._labels = torch.empty((len(Labels._fields), *shape, cells), dtype=torch.float16)

    def add(self, obs: Bytes, action: Ints, reward: Any, done: Any) -> None:
        """Store one step of every game, over the oldest."""
        self._packed[self.pos] = np.packbits(obs.reshape(self.n_envs, -1), axis=1)
        self._actions[self.pos] = action
        self._rewards[self.pos] = reward
        self._dones[self.pos] = done
        for kept, label in zip(self._labels, self._env.labels, strict=True):
            kept[self.pos] = torch.from_numpy(label)
        self.pos = (self.pos + 1) % self.buffer_size
        self.full = self.full or self.pos == 0

    def draw(self, count: int, gamma: float) -> Transitions:
        """Return `count` stored runs of `span` steps, drawn with replacement, as transitions."""
        span = self.span
        ages = torch.randint(span + 1, self.size() + 1, (count,)).numpy()
        steps = (self.pos - ages) % self.buffer_size
        games = torch.randint(self.n_envs, (count,)).numpy()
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
        return Transitions(*(torch.as_tensor(array, device=self.device) for array in arrays))

    def _unpack(self, steps: Ints, games: Ints) -> Bytes:
        bits = np.unpackbits(self._packed[steps, games], axis=1, count=self._bits)
        return bits.view(np.int8).reshape(-1, *self.obs_shape)

    def _get_samples(self, batch_inds: Any, env: Any = None) -> Any:
        raise NotImplementedError("the stock samples have no place for the labels; use draw")
