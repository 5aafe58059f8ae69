"""The keys of masked recurrent PPO."""

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from battleship_env import InputError
from battleship_env.internal import MEMORY_TASKS, located, same_game, task_name

from .common import MAX_STEPS, Formerly
from .fields import Flag, Number, Text, Whole, one_of
from .learners import ClippedObjectiveConfig

_VIEWS = ("hit-only", "last-shot", "board")
_STEPS_A_CELL = 50_000  # the length of a run on a task, unless its config has one


class RecurrentConfig(ClippedObjectiveConfig):
    """A run of masked recurrent PPO on the one-player game."""

    algorithm: Literal["recurrent-ppo"] = "recurrent-ppo"
    task: Annotated[Annotated[str, BeforeValidator(task_name)] | None, Formerly(None)] = None
    """A published task. It sets the rules, view, mask, rewards and steps that you leave out."""
    observation_view: Annotated[str, one_of("observation view", *_VIEWS)] = "hit-only"
    """What the agent is shown: `hit-only`, `last-shot` or, as a control, `board`."""
    network: Text = "gru"
    """The memory: `linear`, `gru`, `lstm`, `none` as a control, or your own as `module:Class`."""
    network_kwargs: dict[str, Any] = Field(default_factory=dict)
    """`channels`, `encoder`, `blocks`, and any arguments of your own memory."""
    use_mask: Flag = True
    """Rule out the cells already fired at. Without this, a repeated shot counts as a miss."""
    n_steps: Whole | None = Field(8, ge=1, le=65_536)  # type: ignore[assignment]
    """Steps of each game in a rollout, and how far back gradients flow. `null` is whole games."""
    batch_size: Whole = Field(256, ge=1, le=65_536)
    """Steps in a minibatch: a multiple of `n_steps`, or about this many in whole games."""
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
    temperature: Annotated[Number | None, Formerly(None)] = Field(None, ge=0)
    """The softmax temperature of the trained agent. The default is 0 with the mask, and else 1."""
    save_interval: Whole = Field(100_000, ge=1, le=MAX_STEPS)

    @property
    def play_temperature(self) -> float:
        """The agent's temperature. Without the mask, a greedy one could repeat a shot for ever."""
        return float(not self.use_mask) if self.temperature is None else self.temperature

    @model_validator(mode="wrap")
    @classmethod
    def _apply_task(cls, values: Any, validate: Any) -> Any:
        """Fill in the task's terms. Keys that change the game make it another task, or none."""
        if not isinstance(values, dict) or values.get("task") is None:
            return validate(values)
        with located("task"):
            task = MEMORY_TASKS[task_name(values["task"])]
        rules = values.get("rules", task.rules)
        if isinstance(rules, Mapping) and rules.get("rules") == {}:  # only single rules were set
            rules = {**rules, "rules": task.rules}
        rewards = {"hit_reward": task.hit, "miss_reward": task.miss, "win_reward": task.win}
        others = {"use_mask": task.show_mask, "total_timesteps": _STEPS_A_CELL * task.rules.cells}
        config = validate(others | rewards | values | {"rules": rules})
        is_plain = config.observation_view == "hit-only" and config.placement in (None, "uniform")
        played = None
        for name, each in MEMORY_TASKS.items():
            if (
                is_plain
                and config.use_mask == each.show_mask
                and same_game(config.rules, each.rules)
            ):
                played = name
        if played != config.task:
            note = f"the rules, view, mask or placement are not those of {config.task}"
            warnings.warn(f"{note}, so this run is measured in {played or 'shots'}", stacklevel=1)
            vars(config)["task"] = played  # it is frozen, and a validator must return it
        return config

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        steps = (self.n_steps or self.rules.cells) * self.n_envs
        self._check_buffer("n_steps times n_envs", steps, 1)
        if self.opponent:
            raise InputError(f"{self.algorithm} trains on the one-player game, with no opponent")
        if self.batch_size % (self.n_steps or 1):
            raise InputError(
                f"a minibatch holds whole rollouts, so batch_size ({self.batch_size}) must be a "
                f"multiple of n_steps ({self.n_steps})"
            )
        return self
