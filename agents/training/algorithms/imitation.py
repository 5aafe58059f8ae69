"""Imitation by DAgger: the student plays, and a teacher labels each position that it reaches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from battleship_env import InputError
from battleship_env.arrays import Bools, Floats
from battleship_env.internal import Agent, InfoState, Runner, as_player, user_code

from ...networks.feed_forward import Network, NetworkOutput
from ..config import ImitationConfig
from ..envs.labelled import TrainingEnv
from .losses import Losses, kl_divergence, occupancy_loss
from .ppo import Minibatch, OnPolicyLoop, SamplingPolicy

# The student matches its teacher at the temperature that PPO and DQN explore at by default.
STUDENT_TEMPERATURE = 0.1


class Imitation(OnPolicyLoop):
    """Fits the student's distribution over actions to the teacher's."""

    resumed = (*OnPolicyLoop.resumed, "teacher")
    config: ImitationConfig

    def __init__(
        self, config: ImitationConfig, env: TrainingEnv, network: Network, teacher: Agent
    ) -> None:
        self.teacher = Teacher(teacher, config)
        temperature = config.exploration_temperature
        super().__init__(config, env, SamplingPolicy, network=network, temperature=temperature)

    def label(self, env: TrainingEnv) -> Sequence[Any]:
        """Return the occupancy, and the teacher's distribution."""
        starts = np.asarray(self._last_episode_starts)
        return env.labels.occupancy, self.teacher.distribution(env.games.info_state(), starts)

    def loss(self, output: NetworkOutput, batch: Minibatch) -> Losses:
        """Return the KL divergence, plus the occupancy loss that any later training builds on."""
        teacher_loss = kl_divergence(batch.targets, output, STUDENT_TEMPERATURE)
        fleet_loss = occupancy_loss(output, batch.observations, batch.occupancy)
        chosen = batch.targets.gather(1, output.preferences.argmax(dim=1, keepdim=True))[:, 0]
        return teacher_loss + self.config.occupancy_coef * fleet_loss, {
            "teacher_loss": teacher_loss,
            "occupancy_loss": fleet_loss,
            "agreement": (chosen == batch.targets.amax(dim=1)).float().mean(),
        }

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "teacher"]


class Teacher:
    """Asks an agent about the student's positions, in the view that it declares."""

    resumed = ("_runner", "_rng")

    def __init__(self, agent: Agent, config: ImitationConfig) -> None:
        self._player = as_player(agent, config.rules, f"the teacher {config.teacher}")
        self._runner, self._games = Runner(self._player, config.n_envs), np.arange(config.n_envs)
        self._power = 1 / config.teacher_temperature
        self._rng = np.random.default_rng(int(torch.randint(2**62, ())))

    def distribution(self, info_state: InfoState, starts: Bools) -> Floats:
        """Return `(games, cells)` probabilities: its sharpened scores, or else its shot."""
        self._runner.begin(self._games[starts], self._rng)
        is_open = info_state.masks(self._games)
        if self._player.has_scores and not self._player.has_state:
            return self._from_scores(info_state, is_open)
        cells = self._runner.choose(info_state, self._games, self._rng)
        self._runner.refuse_closed(cells, ~is_open[self._games, cells])
        return np.asarray(np.arange(info_state.rules.cells) == cells[:, None], np.float32)

    def _from_scores(self, info_state: InfoState, is_open: Bools) -> Floats:
        teacher = self._player
        with user_code(teacher.name, teacher.agent):
            answer = teacher.agent.scores(info_state.show(teacher.observation_view, self._games))
            scores = np.asarray(answer, np.float64)
        shape = (len(is_open), info_state.rules.rows, info_state.rules.cols)
        if scores.shape not in (shape, is_open.shape):
            raise InputError(
                f"{teacher.name} must give scores of shape {shape}, not {scores.shape}"
            )
        given = scores.reshape(is_open.shape)
        scores = np.where(is_open, given, 0)
        if not ((scores >= 0) & (scores < np.inf)).all():
            raise InputError(f"{teacher.name} gave a score that is negative or not a finite number")
        self._runner.refuse_closed(
            given.argmax(axis=1), (given > 0).any(axis=1) > scores.any(axis=1)
        )
        scores = np.where(scores.any(axis=1, keepdims=True), scores, is_open)
        chances = (scores / scores.max(axis=1, keepdims=True)) ** self._power
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
