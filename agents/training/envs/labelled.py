"""The games that a network trains on, with the labels and the rewards that it learns from."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode

from battleship_env import Placer, Plane, View
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import (
    Agent,
    BatchEnv,
    BattleshipDuelVectorEnv,
    BattleshipVectorEnv,
    OraclePosterior,
    UniformPlacer,
    as_player,
    oracle_posterior,
)

from ...networks.trunks.features import parity_plane
from ..config.learners import NetworkConfig, RewardConfig
from .reward_shaper import RewardShaper
from .sb3_env import Info, NativeVecEnv

_PLAIN_LENGTH = 3  # a hit on a ship of this length pays `hit_reward`, whatever `length_power` is


class Labels(NamedTuple):
    """What the hidden fleet says of every cell, as `(games, cells)`. Targets, never inputs."""

    occupancy: Floats
    """The probability of a ship."""
    expected_rewards: Floats
    """What a shot at an open cell is expected to pay beyond `miss_reward`."""


class TrainingEnv(NativeVecEnv):
    """One-player games, or duels against `opponent`.

    A hit is paid to the step that calls it, even inside a volley. Otherwise a short horizon would
    leave a volley's first call almost none of its reward.

    Attributes:
        labels: Those of the positions that the games are in.
        uniform: Whether the fleets are dealt uniformly.
        shaper: What pays for each shot if the objective is `shots`, and else None.
    """

    def __init__(
        self,
        config: NetworkConfig,
        seed: int,
        placer: Placer | None = None,
        opponent: Agent | None = None,
        view: str = View.BOARD,
    ) -> None:
        self._config = config
        dealer = placer or (opponent and as_player(opponent, config.rules).placer)
        self.uniform = dealer is None or isinstance(dealer, UniformPlacer)
        counts_shots = isinstance(config, RewardConfig) and config.objective == "shots"
        self.shaper = RewardShaper(config.rules) if counts_shots else None
        super().__init__(_make_games(config, placer, opponent, view), seed)

    def reset(self) -> Bytes:
        """Start every game anew."""
        self.label(observations := super().reset())
        return observations

    def _step_games(self, actions: Ints) -> tuple[Bytes, Floats, Bools, Bools, Info]:
        config, fleets, before, labels = self._config, self._fleets, self._oracle, self.labels
        observations, duel_rewards, terminated, truncated, infos = self.games.step(actions)
        self.label(observations)
        if self.shaper is not None:
            rewards = self.shaper.shape(before, self._oracle, fleets, actions, terminated)
        else:
            rewards = labels.expected_rewards[np.arange(self.num_envs), actions]
            rewards = rewards + (config.miss_reward if isinstance(config, RewardConfig) else 0)
        return observations, duel_rewards + rewards, terminated, truncated, infos

    def label(self, observations: Bytes) -> None:
        """Work out `labels` for the positions that the games are in."""
        config, is_open = self._config, self.games.action_masks()
        self._fleets, soft = self.games.hidden_fleets(), self.uniform and config.soft_labels
        self._oracle = oracle_posterior(is_open, self._fleets, config.rules, soft)
        occupancy = rewards = self._oracle.chances.sum(axis=1).clip(max=1)
        if isinstance(config, RewardConfig):
            rewards = _expected_rewards(config, observations, self._oracle)
        self.labels = Labels(occupancy, rewards * is_open)


def _expected_rewards(config: RewardConfig, observations: Bytes, oracle: OraclePosterior) -> Floats:
    """Return `(games, cells)`: each ship's shaped reward, weighted by the chance of hitting it."""
    lengths, hits, chances = np.array(config.rules.lengths), oracle.hits, oracle.chances
    # Short ships take longest to find. But where none may touch, long ones clear the most water.
    power = config.length_power if config.rules.touching else 0
    for_hit = np.broadcast_to(config.hit_reward * (_PLAIN_LENGTH / lengths) ** power, hits.shape)
    if config.rules.has_volleys:
        answered = chances @ observations[:, Plane.HIT].reshape(len(observations), -1, 1)
        repeated = np.where(answered[..., 0], 1, config.repeat_share)
        for_hit = for_hit * np.where(hits, repeated, 1 + config.find_bonus)
    extra = config.sink_reward * (hits == lengths - 1) - config.miss_reward
    by_ship = np.stack([for_hit, extra], axis=1, dtype=np.float32)
    rewards, extras = (by_ship @ chances).transpose(1, 0, 2)
    if config.colour_bonus:
        afloat = observations[:, Plane.AFLOAT].reshape(len(hits), -1)[:, : len(lengths)] > 0
        if not config.rules.names_sinkings:  # the plane cannot say which, but a reward may know
            afloat = hits < lengths
        matters = np.where(afloat, lengths, lengths.max()).min(axis=1, keepdims=True) == 2
        on_colour = parity_plane(torch.from_numpy(observations)).flatten(1).numpy()
        rewards = rewards * (1 + config.colour_bonus * on_colour * matters)
    return np.asarray(rewards + extras)


def _make_games(
    config: NetworkConfig, placer: Placer | None, opponent: Agent | None, view: str
) -> BatchEnv:
    """Return a batch that pays for nothing but the result of a duel."""
    rules, count = config.rules, config.n_envs
    options: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP, "strict": True}
    if opponent is None:
        options |= {"placement": placer or "uniform", "rewards": {"miss": 0.0, "hit": 0.0}}
        return BattleshipVectorEnv(count, rules, observation_view=view, **options)
    win = config.win_reward if isinstance(config, RewardConfig) else 0.0
    options |= {"placement": placer, "rewards": {"win": win, "loss": -win}, "opponent": opponent}
    return BattleshipDuelVectorEnv(count, rules, observation_view=view, series=1, **options)
