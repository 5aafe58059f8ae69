"""The optimiser, its schedule and the random draws, which all the algorithms share."""

import math
from typing import Any

import torch
from stable_baselines3.common.utils import update_learning_rate
from torch import Tensor, nn

from ..config.learners import LearnerConfig
from .losses import Losses


def learning_rate(config: LearnerConfig, remaining: float) -> float:
    """Return the rate with a share of the run remaining: linear warm-up, then linear decay to 0."""
    remaining = min(max(remaining, 0.0), 1.0)
    rise = (1 - remaining) / config.warmup_fraction if config.warmup_fraction else 1.0
    return config.learning_rate * min(rise, 1.0) * remaining


def make_optimizer(network: nn.Module) -> torch.optim.Optimizer:
    """Return Adam. `gradient_step` sets its rate."""
    return torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)


def gradient_step(model: Any, losses: Losses, rollout_steps: int, fraction: float) -> None:
    """Take one clipped optimiser step and log the losses. Stop before a NaN reaches the weights.

    The schedule is read a `fraction` of the way through the rollout just played. SB3 reads it at
    the rollout's end, where the last one, and so a short run, gets a rate of 0.
    """
    (loss, logged), optimizer = losses, model.policy.optimizer
    total, start = model._total_timesteps, model.num_timesteps - rollout_steps
    step = start + (min(model.num_timesteps, total) - start) * fraction
    update_learning_rate(optimizer, rate := model.lr_schedule(1 - step / total))
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    parameters = optimizer.param_groups[0]["params"]
    norm = nn.utils.clip_grad_norm_(parameters, model.config.max_grad_norm, foreach=True)
    with torch.no_grad():  # one copy from the device, where each number would be one more wait
        checked, *values = torch.stack([loss + norm, *logged.values()]).tolist()
    if not math.isfinite(checked):
        raise FloatingPointError(
            f"the loss stopped being a finite number at step {model.num_timesteps:,}. "
            "The checkpoints saved before that are whole; try a lower learning_rate"
        )
    optimizer.step()
    model.logger.record("train/learning_rate", rate)
    for name, value in zip(logged, values, strict=True):
        model.logger.record_mean(f"train/{name}", value)


def own_generator() -> torch.Generator:
    """Return a copy of torch's global CPU generator, which no other thread can then move."""
    return torch.Generator().set_state(torch.get_rng_state())


def gumbel_like(logits: Tensor, generator: torch.Generator) -> Tensor:
    """Return Gumbel noise, which turns the argmax of `logits` into a draw from their softmax."""
    uniform = torch.rand(logits.shape, generator=generator).to(logits.device)
    return -uniform.clamp_(min=1e-20).log_().neg_().log_()
