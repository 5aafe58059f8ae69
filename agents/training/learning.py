"""The optimiser and its schedule, which all the algorithms share."""

import math
from collections.abc import Iterable

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import update_learning_rate
from torch import Tensor, nn

from .config.learners import LearnerConfig


def learning_rate(config: LearnerConfig, remaining: float) -> float:
    """Return the rate with a share of the run remaining: a linear rise, then a linear fall to 0."""
    remaining = min(max(remaining, 0.0), 1.0)
    rise = (1 - remaining) / config.warmup_fraction if config.warmup_fraction else 1.0
    return config.learning_rate * min(rise, 1.0) * remaining


def set_rate(model: BaseAlgorithm, rollout_steps: int, update: int, updates: int) -> None:
    """Set the rate for one of the `updates` that follow a rollout.

    The updates are spread over the part of the schedule that the rollout took. The stock way reads
    the schedule at the rollout's end, where the last one, and so a short run, gets a rate of 0.
    """
    total, start = model._total_timesteps, model.num_timesteps - rollout_steps
    step = start + (min(model.num_timesteps, total) - start) * (update + 0.5) / updates
    rate = model.lr_schedule(1 - step / total)
    update_learning_rate(model.policy.optimizer, rate)
    model.logger.record("train/learning_rate", rate)


def make_optimizer(parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
    """Return the optimiser. Its rate is set from the schedule before every update."""
    return torch.optim.Adam(parameters, betas=(0.9, 0.99), fused=True)


def gumbel_like(scores: Tensor) -> Tensor:
    """Return noise that turns the argmax of `scores` into a draw from their softmax."""
    return -torch.rand_like(scores).clamp_(min=1e-20).log_().neg_().log_()


def descend(model: BaseAlgorithm, loss: Tensor, max_grad_norm: float, **logged: Tensor) -> None:
    """Take one optimiser step and log the losses. Stop before a NaN can reach the weights."""
    optimizer = model.policy.optimizer
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    norm = nn.utils.clip_grad_norm_(
        optimizer.param_groups[0]["params"], max_grad_norm, foreach=True
    )
    with torch.no_grad():  # one copy from the device, where each number would be one more wait
        checked, *values = torch.stack([loss + norm, *logged.values()]).tolist()
    if not math.isfinite(checked):
        raise FloatingPointError(
            f"the loss stopped being a finite number at step {model.num_timesteps:,}. "
            "The checkpoints saved before that are whole; try a lower learning_rate"
        )
    optimizer.step()
    for name, value in zip(logged, values, strict=True):
        model.logger.record_mean(f"train/{name}", value)
