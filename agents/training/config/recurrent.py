"""The keys of masked recurrent PPO."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from battleship_env import InputError

from .common import MAX_STEPS
from .fields import Flag, Number, Text, Whole, one_of
from .learners import ClippedObjectiveConfig

_VIEWS = ("hit-only", "last-shot", "board")


class RecurrentConfig(ClippedObjectiveConfig):
    """A run of masked recurrent PPO on the one-player game."""

    algorithm: Literal["recurrent-ppo"] = "recurrent-ppo"
    observation_view: Annotated[str, one_of("observation view", *_VIEWS)] = "hit-only"
    """What the agent is shown: `hit-only`, `last-shot` or, as a control, `board`."""
    network: Text = "gru"
    """The memory: `gru`, `lstm`, `none` as a control, or your own as `module:Class`."""
    network_kwargs: dict[str, Any] = Field(default_factory=dict)
    """`channels`, the width of every layer, and any arguments of your own memory."""
    use_mask: Flag = True
    """Rule out the cells already fired at. Without this, a repeated shot counts as a miss."""
    n_steps: Whole = Field(8, ge=1, le=65_536)
    """Steps of each game in a rollout, which is also how far back gradients flow."""
    batch_size: Whole = Field(256, ge=1, le=65_536)
    """Steps in a minibatch. It holds whole rollouts, so it is a multiple of `n_steps`."""
    learning_rate: Number = Field(0.01, gt=0)
    gamma: Number = Field(0.3, ge=0, le=1)
    """The discount."""
    ent_coef: Number = Field(0.05, ge=0)
    occupancy_coef: Number = Field(0.0, ge=0)
    """The weight of the loss for predicting the hidden fleet. At 0, its head is only a probe."""
    hit_reward: Number = 1.0
    """Paid for a hit."""
    miss_reward: Number = 0.0
    """Paid for a miss, and for a repeated shot."""
    win_reward: Number = 0.0
    """Added for sinking the whole fleet."""
    save_interval: Whole = Field(100_000, ge=1, le=MAX_STEPS)

    @model_validator(mode="after")
    def _check_sequences(self) -> Self:
        if self.opponent:
            raise InputError(f"{self.algorithm} trains on the one-player game, with no opponent")
        if self.batch_size % self.n_steps:
            raise InputError(
                f"a minibatch holds whole rollouts, so batch_size ({self.batch_size}) must be a "
                f"multiple of n_steps ({self.n_steps})"
            )
        return self
