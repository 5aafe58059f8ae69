"""The keys of each learning algorithm."""

from typing import Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from .common import MAX_STEPS, Config
from .fields import Number, Whole


class PPOConfig(Config):
    """A run of masked PPO."""

    algorithm: Literal["ppo"] = "ppo"
    occupancy_coef: Number = Field(30.0, ge=0)
    """The weight of the loss for predicting the hidden fleet. 0 turns it off."""
    n_steps: Whole = Field(16, ge=1, le=MAX_STEPS)
    """Steps of each game in a rollout."""
    n_epochs: Whole = Field(1, ge=1, le=1000)
    """Passes over each rollout. New games cost less than a second pass gains."""
    gae_lambda: Number = Field(0.5, ge=0, le=1)
    """The trace decay of advantage estimation."""
    clip_range: Number = Field(0.2, gt=0)
    """How far an update may move a shot's chance, as a ratio."""
    ent_coef: Number = Field(0.01, ge=0)
    """The weight of the entropy bonus."""
    vf_coef: Number = Field(0.5, ge=0)
    """The weight of the value loss."""

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        self._check_buffer("n_steps times n_envs", self.n_steps * self.n_envs, 1)
        return self


class DQNConfig(Config):
    """A run of masked double DQN."""

    algorithm: Literal["dqn"] = "dqn"
    occupancy_coef: Number = Field(5.0, ge=0)
    """The weight of the loss for predicting the hidden fleet. 0 turns it off."""
    buffer_size: Whole = Field(100_000, ge=1, le=MAX_STEPS)
    """Steps that the replay buffer holds."""
    learning_starts: Whole = Field(4096, ge=0, le=MAX_STEPS)
    """Steps stored before learning begins, at random, and again after a resume, by the network."""
    train_freq: Whole = Field(1, ge=1, le=1_000_000)
    """Steps of each game between updates."""
    gradient_steps: Whole = Field(1, ge=1, le=1_000_000)
    """Minibatches in an update."""
    target_update_interval: Whole = Field(2048, ge=1, le=MAX_STEPS)
    """Steps between updates of the target network."""
    tau: Number = Field(1.0, gt=0, le=1)
    """How far the target network moves toward the online one each time."""
    exploration_initial_eps: Number = Field(0.5, ge=0, le=1)
    """The first chance of a random shot, drawn for each game on its own."""
    exploration_final_eps: Number = Field(0.01, ge=0, le=1)
    """The last chance of a random shot."""
    exploration_fraction: Number = Field(0.05, gt=0, le=1)
    """The share of the run over which that chance falls."""

    @model_validator(mode="after")
    def _check_replay(self) -> Self:
        self._check_buffer("buffer_size", self.buffer_size, 1 / 8)
        return self
