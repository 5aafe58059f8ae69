"""The keys of each learning algorithm."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .common import MAX_STEPS, Config, Formerly
from .fields import Flag, Number, Text, Whole, one_of

STUDENT_ANCHOR = 3.0
Objective = Annotated[Literal["hits", "shots"], one_of("objective", "hits", "shots")]


class LearnerConfig(Config):
    """The keys of the optimiser."""

    learning_rate: Number = Field(0.005, gt=0)
    """The peak rate, which falls in a straight line to 0."""
    warmup_fraction: Number = Field(0.02, ge=0, le=1)
    """The share of the run over which the rate rises."""
    max_grad_norm: Number = Field(1.0, gt=0)
    """Gradients are clipped to this norm."""


class NetworkConfig(LearnerConfig):
    """The keys of every run that trains a network over the board."""

    exploration_temperature: Number = Field(0.1, ge=0.001, le=100)
    """The softmax temperature of the behaviour policy."""
    occupancy_coef: Number = Field(30.0, ge=0)
    """The weight of the loss for predicting the hidden fleet. 0 turns it off."""
    soft_labels: Annotated[Flag, Formerly(False)] = True
    """Where fleets are uniform, average labels and rewards over each ship's possible positions."""


class RewardConfig(NetworkConfig):
    """The keys of every such run that learns from rewards."""

    objective: Annotated[Objective, Formerly("hits")] = "hits"
    """`hits` pays the rewards below. `shots` charges 1 a shot, with luck taken out by shaping."""
    gamma: Number = Field(0.3, ge=0, le=1)
    """The discount. Use 1 or near it for `shots`, and keep it low for the noisier `hits`."""
    expected_reward_coef: Annotated[Number, Formerly(0.0)] = Field(100.0, ge=0)
    """The weight of the loss for predicting every open cell's expected reward. 0 turns it off."""
    anchor_coef: Annotated[Number | None, Formerly(None)] = Field(None, ge=0)
    """The weight of the loss for straying from `init_from`. The default is 3 for a student."""
    hit_reward: Number = 1.0
    """Paid to the step that calls a hit, even inside a volley."""
    miss_reward: Number = 0.0
    """Paid to the step that calls a miss."""
    sink_reward: Annotated[Number, Formerly(0.0)] = 0.0
    """Added for the call that completes a ship."""
    length_power: Annotated[Number, Formerly(0.0)] = Field(1.5, ge=0, le=10)
    """Where ships may touch, a hit's pay is multiplied by (3 / the ship's length) to this power."""
    colour_bonus: Number = Field(0.25, ge=0)
    """While a 2-ship is the shortest afloat, a hit on the leading colour earns this share more."""
    find_bonus: Number = Field(3.0, ge=0)
    """Under salvo, the first call to hit a ship earns this share more, which spreads a volley."""
    repeat_share: Annotated[Number, Formerly(1.0)] = Field(1.0, ge=0, le=1)
    """Under salvo, the share of its pay that a hit keeps if this volley has just found the ship."""
    win_reward: Number = 1.0
    """In the duel, paid for a win and taken for a loss."""

    @property
    def worth_coef(self) -> float:
        """Another name for `expected_reward_coef`."""
        return self.expected_reward_coef

    def starting_from(self, training: Mapping[str, Any]) -> Self:
        """Return this config for a run that starts from a checkpoint with that `training` record.

        A student knows more than these rewards can teach, so it is anchored to what it knows, and
        so is every network that descends from it.
        """
        before = training.get("config")
        if self.anchor_coef is not None or not isinstance(before, Mapping):
            return self
        if before.get("algorithm") == "imitation" or before.get("anchor_coef"):
            return self.model_copy(update={"anchor_coef": STUDENT_ANCHOR})
        return self


class RolloutConfig(LearnerConfig):
    """The keys of every run that plays a rollout and then learns from it."""

    n_steps: Whole = Field(16, ge=1, le=MAX_STEPS)
    """Steps of each game in a rollout."""
    n_epochs: Whole = Field(1, ge=1, le=1000)
    """Passes over each rollout."""

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        self._check_buffer("n_steps times n_envs", self.n_steps * self.n_envs, 1)
        return self


class ClippedObjectiveConfig(RolloutConfig):
    """The keys of PPO's objective, with or without a recurrent network."""

    gae_lambda: Number = Field(0.5, ge=0, le=1)
    """The trace decay of advantage estimation."""
    clip_range: Number = Field(0.2, gt=0)
    """How far an update may move a shot's chance, as a ratio."""
    ent_coef: Number = Field(0.01, ge=0)
    """The weight of the entropy bonus."""
    vf_coef: Number = Field(0.5, ge=0)
    """The weight of the value loss."""


class PPOConfig(ClippedObjectiveConfig, RewardConfig):
    """A run of masked PPO."""

    algorithm: Literal["ppo"] = "ppo"


class DQNConfig(RewardConfig):
    """A run of masked double DQN."""

    algorithm: Literal["dqn"] = "dqn"
    expected_reward_coef: Annotated[Number, Formerly(0.0)] = Field(20.0, ge=0)
    occupancy_coef: Number = Field(5.0, ge=0)
    buffer_size: Whole = Field(25_000, ge=1, le=MAX_STEPS)
    """Steps that the replay buffer holds."""
    learning_starts: Whole = Field(4096, ge=0, le=MAX_STEPS)
    """Steps stored before learning, at most half the run: random ones, or played after a resume."""
    return_steps: Annotated[Whole, Formerly(1)] = Field(1, ge=1, le=1000)
    """Rewards summed in a target before it takes the target network's value."""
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
        self._check_buffer("buffer_size", min(self.buffer_size, self.total_timesteps), 1 / 3)
        return self


class ImitationConfig(RolloutConfig, NetworkConfig):
    """A run in which the network plays its own games and a teacher says what it would fire at."""

    algorithm: Literal["imitation"] = "imitation"
    teacher: Text = "expert"
    """Any agent. The network learns from its scores if it has them, and else from its shots."""
    teacher_temperature: Number = Field(0.17, ge=0.001, le=100)
    """The softmax temperature of the target, over the logarithms of the teacher's scores."""
    occupancy_coef: Number = Field(10.0, ge=0)
    exploration_temperature: Number = Field(0.01, ge=0.001, le=100)
    total_timesteps: Whole = Field(160_000, ge=1, le=MAX_STEPS)
    n_envs: Whole = Field(64, ge=1, le=65_536)
    n_steps: Whole = Field(64, ge=1, le=MAX_STEPS)
    n_epochs: Whole = Field(6, ge=1, le=1000)
    """Passes over each rollout. A teacher's answer usually costs more than a pass does."""
