"""The games that a network trains on, with the labels and rewards that it learns from."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from battleship_env import Placer, View
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.dealing import UniformPlacer
from battleship_env.envs.duel import BattleshipDuelVectorEnv
from battleship_env.envs.solo import BattleshipVectorEnv
from battleship_env.envs.vector import BatchEnv
from battleship_env.hindsight import hindsight
from battleship_env.players import as_player
from battleship_env.protocols import Agent

from .config.learners import NetworkConfig, RewardConfig
from .critic import Critic
from .labels import Labels, label_cells
from .sb3_env import Info, NativeVecEnv


class TrainingEnv(NativeVecEnv):
    """One-player games, or duels against `opponent`.

    A hit is paid to the step that calls it, even inside a volley. Otherwise a short horizon would
    leave a volley's first call almost none of its reward.

    Attributes:
        labels: Those of the positions that the last step fired from.
        uniform: Whether the fleets are dealt uniformly.
        critic: What pays for each shot if the objective is `shots`, and else None.
    """

    labels: Labels

    def __init__(
        self,
        config: NetworkConfig,
        seed: int,
        placer: Placer | None,
        opponent: Agent | None,
        view: View = View.BOARD,
    ) -> None:
        self._config = config
        hider = placer or (opponent and as_player(opponent, config.rules).placer)
        self.uniform = hider is None or isinstance(hider, UniformPlacer)
        counts_shots = isinstance(config, RewardConfig) and config.objective == "shots"
        self.critic = Critic(config.rules) if counts_shots else None
        super().__init__(_make_games(config, placer, opponent, view), seed)

    def reset(self) -> Bytes:
        """Start every game anew."""
        self._look(super().reset())
        return self._observations

    def _look(self, observations: Bytes) -> None:
        config, self._fleets = self._config, self.games.hidden_fleets()
        soft = self.uniform and config.soft_labels
        self._observations = observations
        self._seen = hindsight(self.games.action_masks(), self._fleets, config.rules, soft)

    def _step_games(self, actions: Ints) -> tuple[Bytes, Floats, Bools, Bools, Info]:
        config, fleets, before = self._config, self._fleets, self._seen
        self.labels = label_cells(config, self._observations, before)
        observations, result, terminated, truncated, infos = self.games.step(actions)
        self._look(observations)
        if self.critic is not None:
            pay = self.critic.pay(before, self._seen, fleets, actions, terminated)
        else:
            pay = self.labels.worth[np.arange(self.num_envs), actions]
            pay = pay + (config.miss_reward if isinstance(config, RewardConfig) else 0)
        return observations, result + pay, terminated, truncated, infos

    def _finish(self, row: int, batch: Info, truncated: bool) -> Info:
        info = super()._finish(row, batch, truncated)
        info["episode"]["won"] = info["is_success"]
        return info


def _make_games(
    config: NetworkConfig, placer: Placer | None, opponent: Agent | None, view: View
) -> BatchEnv:
    """Return a batch that pays for nothing but the result of a duel."""
    rules, count = config.rules, config.n_envs
    shared: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP, "observation_view": view}
    if opponent is None:
        rewards = {"miss": 0.0, "hit": 0.0}
        return BattleshipVectorEnv(
            count, rules, placement=placer or "uniform", rewards=rewards, strict=True, **shared
        )
    win = config.win_reward if isinstance(config, RewardConfig) else 0.0
    return BattleshipDuelVectorEnv(
        count,
        rules,
        opponent=opponent,
        placement=placer,
        rewards={"win": win, "loss": -win},
        series=1,
        strict=True,
        **shared,
    )
