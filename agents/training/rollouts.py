"""What PPO and imitation share: sb3-contrib collects a rollout, and we learn from it."""

from abc import abstractmethod
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from ..networks.network import Network, Output
from .config import ImitationConfig, PPOConfig
from .labels import Labels
from .learning import descend, gumbel_like, learning_rate, make_optimizer, set_rate


class Steps(NamedTuple):
    """A minibatch. The labels come last, and have a column for each cell."""

    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    occupancy: Tensor
    worth: Tensor


class SamplingPolicy(MaskableActorCriticPolicy):
    """Samples from a network's preferences. It needs no masks, as the network has applied them."""

    def __init__(
        self, *spaces: Any, network: Network, temperature: float, losses: nn.Module | None = None
    ) -> None:
        super().__init__(*spaces)
        self.network, self.temperature, self.losses = network, temperature, losses
        self.optimizer = make_optimizer(network.parameters())

    def _build(self, lr_schedule: Schedule) -> None:
        """Build none of the stock layers."""

    def log_probs(self, output: Output) -> Tensor:
        """Return the log of each shot's chance."""
        return (output.preferences / self.temperature).log_softmax(dim=1)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return shots, the positions' values and the shots' log chances."""
        output = self.network(obs)
        log_probs = self.log_probs(output)
        noise = 0 if deterministic else gumbel_like(log_probs)
        actions = (log_probs + noise).argmax(dim=1)
        return actions, output.value, log_probs.gather(1, actions[:, None])[:, 0]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """Return the distribution over shots, which `predict` draws from."""
        distribution = self.action_dist.proba_distribution(self.log_probs(self.network(obs)))
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        """Return the positions' values."""
        value: Tensor = self.network(obs).value
        return value


class LabelledRollouts(MaskableRolloutBuffer):
    """Keeps the labels of each step, which it reads from `env`, in place of the masks."""

    env: Any

    def reset(self) -> None:
        """Empty the buffer."""
        RolloutBuffer.reset(self)
        cells = int(np.prod(self.obs_shape[1:]))
        shape = (len(Labels._fields), self.buffer_size, self.n_envs, cells)
        self.labels = np.zeros(shape, np.float32)

    def add(self, *args: Any, **kwargs: Any) -> None:
        """Store one step of every game."""
        self.labels[:, self.pos] = self.env.labels
        super().add(*args, **kwargs)

    def steps(self) -> Steps:
        """Return all the steps of all the games."""
        arrays = [self.observations, self.actions, self.log_probs, self.advantages, self.returns]
        return Steps(
            *(self.to_torch(each, False).flatten(0, 1) for each in (*arrays, *self.labels))
        )


class RolloutLearner(MaskablePPO):
    """Descends on a subclass's loss, over minibatches of each rollout."""

    policy: SamplingPolicy
    rollout_buffer: LabelledRollouts

    def __init__(
        self,
        config: PPOConfig | ImitationConfig,
        env: VecEnv,
        policy_kwargs: dict[str, Any],
        **options: Any,
    ) -> None:
        self.config = config
        super().__init__(
            SamplingPolicy,
            env,
            learning_rate=partial(learning_rate, config),
            n_steps=config.n_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            rollout_buffer_class=LabelledRollouts,
            policy_kwargs={"temperature": config.exploration_temperature, **policy_kwargs},
            device=config.device,
            **options,
        )
        self.rollout_buffer.env = env

    @abstractmethod
    def loss(self, batch: Steps) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the loss of a minibatch, and the figures to log."""

    def collect_rollouts(
        self, env: VecEnv, callback: Any, rollout_buffer: Any, n_rollout_steps: int, *_: Any
    ) -> bool:
        """Collect as sb3-contrib does, but fetch no masks."""
        return super().collect_rollouts(env, callback, rollout_buffer, n_rollout_steps, False)

    def train(self) -> None:
        """Learn from the last rollout."""
        self.policy.set_training_mode(True)
        steps, count = self.rollout_buffer.steps(), self.n_steps * self.n_envs
        for epoch in range(self.n_epochs):
            batches = torch.split(torch.randperm(count).to(self.device), self.config.batch_size)
            for number, rows in enumerate(batches):
                set_rate(self, count, epoch * len(batches) + number, self.n_epochs * len(batches))
                # `column[rows]` would copy the observations a byte at a time.
                loss, logged = self.loss(Steps(*(each.index_select(0, rows) for each in steps)))
                descend(self, loss, self.config.max_grad_norm, **logged)
