"""Imitation: the student plays its own games, and a teacher labels each position that it reaches.

So the student also learns what to do after its own mistakes, as in DAgger.
"""

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from torch import Tensor

from battleship_env.arrays import Floats, Ints
from battleship_env.errors import InputError, user_code
from battleship_env.players import as_player
from battleship_env.protocols import Agent
from battleship_env.sides import Side
from battleship_env.views import Sight

from ..networks.network import Network
from .config import ImitationConfig
from .labels import Labels
from .losses import divergence, occupancy_loss
from .rollouts import RolloutLearner, Steps
from .vec_env import TrainingEnv

# The student matches its teacher at the temperature that PPO and DQN explore at by default.
STUDENT_TEMPERATURE = 0.1


class Imitation(RolloutLearner):
    """Fits the student's chances of each shot to the teacher's."""

    config: ImitationConfig

    def __init__(
        self, config: ImitationConfig, env: TrainingEnv, network: Network, teacher: Agent
    ) -> None:
        super().__init__(config, TaughtEnv(env, config, teacher), {"network": network})

    def loss(self, batch: Steps) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the divergence from the teacher, with the occupancy loss.

        The latter keeps the student's beliefs meaningful, which any later training builds on.
        """
        output = self.policy.network(batch.observations)
        teacher_loss = divergence(batch.worth, output, STUDENT_TEMPERATURE)
        fleet_loss = occupancy_loss(output, batch.observations, batch.occupancy)
        chosen = batch.worth.gather(1, output.preferences.argmax(dim=1, keepdim=True))[:, 0]
        return teacher_loss + self.config.occupancy_coef * fleet_loss, {
            "teacher_loss": teacher_loss,
            "occupancy_loss": fleet_loss,
            "agreement": (chosen == batch.worth.amax(dim=1)).float().mean(),
        }


class TaughtEnv(VecEnvWrapper):
    """Asks the teacher about each position, in its own view, before the student fires.

    Attributes:
        labels: Those of the last step. Their `worth` is the teacher's distribution over shots.
    """

    venv: TrainingEnv
    labels: Labels

    def __init__(self, env: TrainingEnv, config: ImitationConfig, teacher: Agent) -> None:
        super().__init__(env)
        self._teacher = as_player(teacher, config.rules, f"the teacher {config.teacher}")
        self._side, self._games = Side(self._teacher, env.num_envs), np.arange(env.num_envs)
        self._power = 1 / config.teacher_temperature
        self._rng = np.random.default_rng(int(torch.randint(2**62, ())))

    def reset(self) -> VecEnvObs:
        """Start every game anew."""
        self._side.begin(self._games, self._rng)
        return self.venv.reset()

    def step_async(self, actions: Ints) -> None:
        """Ask the teacher, and hold the student's shots for `step_wait`."""
        sight = self.venv.games.sight()
        by_scores = self._teacher.has_scores and not self._teacher.has_state
        self._lesson = self._from_scores(sight) if by_scores else self._from_shots(sight)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Fire the student's shots."""
        observations, rewards, dones, infos = self.venv.step_wait()
        self.labels = self.venv.labels._replace(worth=self._lesson)
        self._side.begin(self._games[dones], self._rng)
        return observations, rewards, dones, infos

    def _from_shots(self, sight: Sight) -> Floats:
        cells = self._side.choose(sight, self._games, self._rng)
        self._side.refuse_closed(cells, ~sight.masks(self._games)[self._games, cells])
        return np.asarray(np.arange(sight.rules.cells) == cells[:, None], np.float32)

    def _from_scores(self, sight: Sight) -> Floats:
        """Sharpen the scores of the open cells into chances. Equal scores give equal chances."""
        teacher, is_open = self._teacher, sight.masks(self._games)
        with user_code(teacher.name, teacher.agent):
            answer = teacher.agent.scores(sight.show(teacher.observation_view, self._games))
            scores = np.asarray(answer, np.float64)
        shape = (self.num_envs, sight.rules.rows, sight.rules.cols)
        if scores.shape not in (shape, is_open.shape):
            raise InputError(
                f"{teacher.name} must give scores of shape {shape}, not {scores.shape}"
            )
        given = scores.reshape(is_open.shape)
        scores = np.where(is_open, given, 0)
        if not ((scores >= 0) & (scores < np.inf)).all():
            raise InputError(f"{teacher.name} gave a score that is negative or not a finite number")
        self._side.refuse_closed(given.argmax(axis=1), (given > 0).any(axis=1) > scores.any(axis=1))
        scores = np.where(scores.any(axis=1, keepdims=True), scores, is_open)
        chances = (scores / scores.max(axis=1, keepdims=True)) ** self._power
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
