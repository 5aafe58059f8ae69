"""What PPO and DQN have in common."""

from collections.abc import Iterable

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor, nn
from torch.nn import functional

from battleship_env import Plane

from .config import Config


def learning_rate(config: Config, remaining: float) -> float:
    """Return the rate with a share of the run remaining: a linear rise, then a linear fall to 0."""
    remaining = min(max(remaining, 0.0), 1.0)
    rise = (1 - remaining) / config.warmup_fraction if config.warmup_fraction else 1.0
    return config.learning_rate * min(rise, 1.0) * remaining


def make_optimizer(parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
    """Return the optimiser. Its rate is set from the schedule before every update."""
    return torch.optim.Adam(parameters, betas=(0.9, 0.99), fused=True)


def gumbel_like(scores: Tensor) -> Tensor:
    """Return noise that turns the argmax of `scores` into a draw from their softmax."""
    return -torch.rand_like(scores).clamp_(min=1e-20).log_().neg_().log_()


def occupancy_loss(logits: Tensor, observations: Tensor, fleets: Tensor) -> Tensor:
    """Return the cross-entropy of the predicted fleet, over the cells not yet answered."""
    unknown = (observations[:, Plane.OPEN] + observations[:, Plane.CALLED]).flatten(1).float()
    total = functional.binary_cross_entropy_with_logits(
        logits, fleets.float(), unknown, reduction="sum"
    )
    return total / unknown.sum()


def descend(model: BaseAlgorithm, loss: Tensor, max_grad_norm: float, **logged: Tensor) -> None:
    """Take one optimiser step and log the losses. Stop before a NaN can reach the weights."""
    optimizer = model.policy.optimizer
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    norm = nn.utils.clip_grad_norm_(
        optimizer.param_groups[0]["params"], max_grad_norm, foreach=True
    )
    if not (loss.isfinite() and norm.isfinite()):
        raise FloatingPointError(
            f"the loss stopped being a finite number at step {model.num_timesteps:,}. "
            "The checkpoints saved before that are whole; try a lower learning_rate"
        )
    optimizer.step()
    for name, value in logged.items():
        model.logger.record_mean(f"train/{name}", value.item())
