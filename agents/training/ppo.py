"""Masked PPO, with losses that label every cell."""

import torch
from torch import Tensor

from ..networks.network import Network
from .config import PPOConfig
from .losses import CellLosses
from .rollouts import RolloutLearner, Steps
from .vec_env import TrainingEnv


class OccupancyPPO(RolloutLearner):
    """PPO whose network also learns where the ships are, and what every shot would pay."""

    config: PPOConfig

    def __init__(self, config: PPOConfig, env: TrainingEnv, network: Network) -> None:
        parts = {"network": network, "losses": CellLosses(config, network, env.uniform)}
        super().__init__(config, env, parts, gamma=config.gamma, gae_lambda=config.gae_lambda)

    def loss(self, batch: Steps) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the clipped objective with its value, entropy and per-cell terms."""
        config, policy = self.config, self.policy
        output = policy.network(batch.observations)
        log_probs = policy.log_probs(output)
        log_ratio = log_probs.gather(1, batch.actions)[:, 0] - batch.log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        spread, mean = torch.std_mean(batch.advantages, correction=0)
        advantages = (batch.advantages - mean) / (spread + 1e-8)
        policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
        value_loss = (output.value - batch.returns).square().mean()
        entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
        assert policy.losses is not None
        cell_loss, parts = policy.losses(output, batch.observations, batch.occupancy, batch.worth)
        loss = policy_loss + config.vf_coef * value_loss - config.ent_coef * entropy + cell_loss
        return loss, parts | {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": (ratio - 1 - log_ratio).mean(),
        }
