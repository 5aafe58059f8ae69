"""Masked PPO with an occupancy loss. sb3-contrib collects the rollouts; the update is ours."""

from functools import partial
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from ..networks.network import Network, Output
from .config import PPOConfig
from .learning import descend, gumbel_like, learning_rate, make_optimizer, occupancy_loss
from .vec_env import TrainingEnv


class _Policy(MaskableActorCriticPolicy):
    """Samples from a network's preferences, which it has already masked from the observation."""

    def __init__(self, *spaces: Any, network: Network, temperature: float) -> None:
        super().__init__(*spaces)
        self.network, self.temperature = network, temperature
        self.optimizer = make_optimizer(network.parameters())

    def _build(self, lr_schedule: Schedule) -> None:
        """Build none of the stock layers."""

    def log_probs(self, output: Output) -> Tensor:
        return (output.preferences / self.temperature).log_softmax(dim=1)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        output = self.network(obs)
        log_probs = self.log_probs(output)
        noise = 0 if deterministic else gumbel_like(log_probs)
        actions = (log_probs + noise).argmax(dim=1)
        return actions, output.value, log_probs.gather(1, actions[:, None])[:, 0]

    def predict_values(self, obs: Any) -> Tensor:
        value: Tensor = self.network(obs).value
        return value


class _LabelledRollouts(MaskableRolloutBuffer):
    """Also keeps the hidden fleet of each step."""

    def __init__(self, *args: Any, env: TrainingEnv, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._env = env
        self.fleets = np.zeros((self.buffer_size, *env.fleets.shape), np.bool_)

    def add(self, *args: Any, **kwargs: Any) -> None:
        self.fleets[self.pos] = self._env.fleets
        super().add(*args, **kwargs)


class OccupancyPPO(MaskablePPO):
    """PPO whose network also learns to predict where the ships are."""

    policy: _Policy
    rollout_buffer: _LabelledRollouts

    def __init__(self, config: PPOConfig, env: TrainingEnv, network: Network) -> None:
        self.config = config
        super().__init__(
            _Policy,
            env,
            learning_rate=partial(learning_rate, config),
            n_steps=config.n_steps,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            rollout_buffer_class=_LabelledRollouts,
            rollout_buffer_kwargs={"env": env},
            policy_kwargs={"network": network, "temperature": config.exploration_temperature},
            device=config.device,
        )

    def train(self) -> None:
        """Learn from the last rollout."""
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        buffer = self.rollout_buffer
        arrays = [buffer.observations, buffer.fleets, buffer.actions, buffer.log_probs]
        arrays += [buffer.advantages, buffer.returns]
        columns = [torch.as_tensor(array, device=self.device).flatten(0, 1) for array in arrays]
        for _ in range(self.config.n_epochs):
            for rows in torch.split(torch.randperm(len(columns[0])), self.config.batch_size):
                self._update(*(column[rows] for column in columns))

    def _update(
        self,
        observations: Tensor,
        fleets: Tensor,
        actions: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> None:
        config = self.config
        output = self.policy.network(observations)
        log_probs = self.policy.log_probs(output)
        log_ratio = log_probs.gather(1, actions.long())[:, 0] - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
        value_loss = (output.value - returns).square().mean()
        entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
        fleet_loss = occupancy_loss(output.occupancy, observations, fleets)
        loss = policy_loss + config.vf_coef * value_loss - config.ent_coef * entropy
        descend(
            self,
            loss + config.occupancy_coef * fleet_loss,
            config.max_grad_norm,
            policy_loss=policy_loss,
            value_loss=value_loss,
            occupancy_loss=fleet_loss,
            entropy=entropy,
            approx_kl=(ratio - 1 - log_ratio).mean(),
        )
