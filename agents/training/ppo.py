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
        parts = {"network": network, "losses": CellLosses(config, network, env)}
        super().__init__(config, env, parts, gamma=config.gamma, gae_lambda=config.gae_lambda)

    def loss(self, batch: Steps) -> tuple[Tensor, dict[str, Tensor]]:
        """Return PPO's own loss with the per-cell losses."""
        config, policy = self.config, self.policy
        output = policy.network(batch.observations)
        own_loss, logged = ppo_loss(
            policy.log_probs(output),
            output.value,
            batch.actions,
            batch.log_probs,
            batch.advantages,
            batch.returns,
            clip_range=config.clip_range,
            vf_coef=config.vf_coef,
            ent_coef=config.ent_coef,
        )
        assert policy.losses is not None
        cell_loss, parts = policy.losses(output, batch.observations, batch.occupancy, batch.worth)
        return own_loss + cell_loss, logged | parts


def ppo_loss(
    log_probs: Tensor,
    values: Tensor,
    actions: Tensor,
    old_log_probs: Tensor,
    advantages: Tensor,
    returns: Tensor,
    *,
    clip_range: float,
    vf_coef: float,
    ent_coef: float,
) -> tuple[Tensor, dict[str, Tensor]]:
    """Return the clipped objective with its value and entropy terms, and the figures to log.

    `log_probs` is `(batch, cells)` and `actions` is `(batch, 1)`. The others are `(batch,)`.
    """
    log_ratio = log_probs.gather(1, actions)[:, 0] - old_log_probs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    spread, mean = torch.std_mean(advantages, correction=0)
    advantages = (advantages - mean) / (spread + 1e-8)
    policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
    value_loss = (values - returns).square().mean()
    entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
    return policy_loss + vf_coef * value_loss - ent_coef * entropy, {
        "policy_loss": policy_loss,
        "value_loss": value_loss,
        "entropy": entropy,
        "approx_kl": (ratio - 1 - log_ratio).mean(),
    }
