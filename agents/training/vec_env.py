"""The native batch environment as a stable-baselines3 `VecEnv`, with rewards made for learning."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from battleship_env import Placer, Plane, Shooter
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.envs.duel import BattleshipDuelVectorEnv
from battleship_env.envs.solo import BattleshipVectorEnv
from battleship_env.envs.vector import BatchEnv
from battleship_env.observation import observation_shape

from ..networks.inputs import leading_colour
from .config import Config


class TrainingEnv(VecEnv):
    """One-player games, or duels against `opponent`, seen through the one-player planes.

    A hit is paid to the step that calls it, even inside a volley. Otherwise a short horizon would
    leave a volley's first call almost none of its reward.

    Attributes:
        fleets: `(num_envs, cells)`, where the ships lay in the games that the last step fired at.
            It is a label for the occupancy loss, and never an input.
    """

    def __init__(
        self, config: Config, seed: int, placer: Placer | None, opponent: Shooter | None
    ) -> None:
        self._config, self._seed = config, seed
        rules, count = config.rules, config.n_envs
        shared: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP, "strict": True}
        self._games: BatchEnv
        if opponent is None:
            rewards = {"miss": 0.0, "hit": 0.0}
            self._games = BattleshipVectorEnv(
                count, rules, placement=placer or "uniform", rewards=rewards, **shared
            )
        else:
            rewards = {"win": config.win_reward, "loss": -config.win_reward}
            self._games = BattleshipDuelVectorEnv(
                count, rules, opponent=opponent, placement=placer, rewards=rewards, **shared
            )
        shape = observation_shape(rules)
        self._planes = shape[0]
        self._observations: Bytes = np.zeros((count, *shape), np.int8)
        self.fleets: Bools = np.zeros((count, rules.cells), np.bool_)
        super().__init__(count, gym.spaces.MultiBinary(shape), self._games.single_action_space)

    def reset(self) -> Bytes:
        """Start every game anew, from the seed."""
        self._observations = self._games.reset(seed=self._seed)[0][:, : self._planes]
        return self._observations

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seed of the next reset. It seeds one stream for the whole batch."""
        self._seed = self._seed if seed is None else seed
        return [self._seed] * self.num_envs

    def step_async(self, actions: Ints) -> None:
        """Hold the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Fire, and replace finished games at once."""
        ships = self._games.hidden_fleets()
        self.fleets = ships > 0
        observations, rewards, terminated, truncated, batch_info = self._games.step(self._actions)
        rewards = (rewards + self._shot_rewards(ships)).astype(np.float32)
        self._observations = observations[:, : self._planes]
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in dones.nonzero()[0]:
            infos[row] = {
                "terminal_observation": batch_info["final_obs"][row][: self._planes],
                "TimeLimit.truncated": bool(truncated[row]),
                "episode": {"l": int(batch_info["final_info"]["shots"][row])},
            }
        return self._observations, rewards, dones, infos

    def _shot_rewards(self, ships: Bytes) -> Floats:
        config, before, rows = self._config, self._observations, np.arange(self.num_envs)
        lengths = np.array(config.rules.lengths)
        afloat = before[:, Plane.AFLOAT].reshape(self.num_envs, -1)[:, : len(lengths)]
        colour_matters = np.where(afloat, lengths, lengths.max()).min(axis=1) == 2
        on_colour = leading_colour(torch.from_numpy(before)).flatten(1).numpy()[rows, self._actions]
        hit = config.hit_reward * (1 + config.colour_bonus * on_colour * colour_matters)
        if config.rules.salvo:
            tried = before[:, Plane.OPEN].reshape(ships.shape) == 0
            found_before = (tried & (ships == ships[rows, self._actions, None])).any(axis=1)
            hit *= 1 + config.find_bonus * ~found_before
        return np.where(self.fleets[rows, self._actions], hit, config.miss_reward)

    def action_masks(self) -> Bools:
        """Return True for each open cell."""
        return self._games.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method of the batch, and return the chosen rows of its result."""
        result = getattr(self._games, method_name)(*args, **kwargs)
        return [result[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of the batch once for each chosen game."""
        return [getattr(self._games, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute of the batch, which all games share."""
        setattr(self._games, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return False for each chosen game."""
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Close the batch."""
        self._games.close()
