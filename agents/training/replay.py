"""A replay buffer of one bit per cell of each plane."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import BaseBuffer
from torch import Tensor

from .vec_env import TrainingEnv


class Transitions(NamedTuple):
    """A minibatch. Where `dones` is 1 the next observation is of another game, and is not used."""

    observations: Tensor
    fleets: Tensor
    actions: Tensor
    rewards: Tensor
    dones: Tensor
    next_observations: Tensor


class PackedReplay(BaseBuffer):
    """Keeps each observation once, packed with its fleet: under 200 bytes a step on classic.

    The next observation of a step is the observation of the step after it, so the newest step of
    each game is never sampled. Training games are never truncated, as every shot is legal.
    """

    def __init__(self, size: int, env: TrainingEnv, device: torch.device) -> None:
        steps = max(size // env.num_envs, 2)
        space: spaces.Space[Any] = env.observation_space
        super().__init__(steps, space, env.action_space, device, env.num_envs)
        self._env = env
        self._bits = int(np.prod(self.obs_shape)) + env.fleets.shape[1]
        self._packed = np.zeros((steps, self.n_envs, -(-self._bits // 8)), np.uint8)
        self._actions = np.zeros((steps, self.n_envs), np.int16)
        self._rewards = np.zeros((steps, self.n_envs), np.float32)
        self._dones = np.zeros((steps, self.n_envs), np.bool_)

    def add(self, obs: Any, next_obs: Any, action: Any, reward: Any, done: Any, infos: Any) -> None:
        """Store one step of every game, over the oldest."""
        bits = np.hstack([obs.reshape(self.n_envs, -1), self._env.fleets])
        self._packed[self.pos] = np.packbits(bits, axis=1)
        self._actions[self.pos] = action
        self._rewards[self.pos] = reward
        self._dones[self.pos] = done
        self.pos = (self.pos + 1) % self.buffer_size
        self.full = self.full or self.pos == 0

    def draw(self, count: int) -> Transitions:
        """Return `count` stored steps, drawn with replacement."""
        ages = torch.randint(2, self.size() + 1, (count,)).numpy()
        steps = (self.pos - ages) % self.buffer_size
        games = torch.randint(self.n_envs, (count,)).numpy()
        observations, fleets = self._unpack(steps, games)
        arrays = (
            observations,
            fleets,
            self._actions[steps, games].astype(np.int64),
            self._rewards[steps, games],
            self._dones[steps, games],
            self._unpack((steps + 1) % self.buffer_size, games)[0],
        )
        return Transitions(*(torch.as_tensor(array, device=self.device) for array in arrays))

    def _unpack(self, steps: Any, games: Any) -> tuple[Any, Any]:
        bits = np.unpackbits(self._packed[steps, games], axis=1, count=self._bits)
        planes, fleets = np.split(bits, [-self._env.fleets.shape[1]], axis=1)
        return planes.reshape(-1, *self.obs_shape), fleets

    def _get_samples(self, batch_inds: Any, env: Any = None) -> Any:
        raise NotImplementedError("the stock samples have no place for the fleets; use draw")
