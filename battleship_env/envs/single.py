"""The Gymnasium adapter for one game."""

from operator import index
from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np
from numpy.typing import DTypeLike

from ..arrays import ONLY, Bools, Bytes
from ..errors import IllegalMoveError, quote
from ..notation import rendering
from .adapter import METADATA, Adapter, Info, Setting, checked_seed
from .spaces import observation_space
from .task import Task

ACTIVE = np.ones(1, np.bool_)


def checked_action(action: SupportsIndex, actions: int) -> int:
    """Return an action as an int, or raise if it lies outside `Discrete(actions)`."""
    try:
        number = index(action)
    except TypeError:
        raise IllegalMoveError(f"an action must be one integer, not {quote(action)}") from None
    if not 0 <= number < actions:
        raise IllegalMoveError(f"action {number} is outside the action space, 0 to {actions - 1}")
    return number


class SingleEnv(Adapter, gym.Env[Bytes, np.int64]):
    """A task of one game as a Gymnasium environment."""

    metadata = METADATA
    observation_dtype = Setting(lambda env: env.observation_space.dtype)

    def __init__(
        self, task: Task, strict: bool, render_mode: str | None, dtype: DTypeLike | None
    ) -> None:
        super().__init__(task, strict, render_mode)
        self.observation_space = observation_space(task.view, task.rules, dtype)
        self.action_space = gym.spaces.Discrete(task.actions)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bytes, Info]:
        """Start a new game."""
        options = self._task.checked_options(options)
        if seed is not None:
            super().reset(seed=checked_seed(seed))
            self._task.forget(ONLY)
        self._task.reset(ONLY, self.np_random, options)
        self._started = True
        return self._observe(illegal=False)

    def step(self, action: SupportsIndex) -> tuple[Bytes, float, bool, bool, Info]:
        """Take one action."""
        actions = np.array([checked_action(action, self._task.actions)])
        if not self._started:
            raise gym.error.ResetNeeded("call reset before step")
        if self._strict:
            self._task.refuse_illegal(actions, ACTIVE)
        reward, terminated, truncated, illegal = self._task.step(actions, ACTIVE, self.np_random)
        observation, info = self._observe(bool(illegal[0]))
        return observation, float(reward[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Bools:
        """Return True for each legal action, as sb3-contrib expects."""
        mask: Bools = self._task.shown_masks()[0].view(np.bool_)
        return mask

    def hidden_fleets(self) -> Bytes:
        """Return `(cells,)` labels, never inputs: 0 for water, `i + 1` for the enemy's ship `i`."""
        labels: Bytes = self._task.hidden_fleets()[0]
        return labels

    def render(self) -> Any:
        """Draw the game as the agent knows it. The hidden fleet appears only at the end."""
        return rendering.render(self.render_mode, self._task.grids(0))

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Set an attribute. A setting that this game lacks is refused, not left on a wrapper."""
        return super().set_wrapper_attr(name, value, force=force or hasattr(Adapter, name))

    def _observe(self, illegal: bool) -> tuple[Bytes, Info]:
        if self._render_mode == "human":
            self.render()
        boards, observation = self._task.boards.info_state().boards, self._task.observations()[0]
        return observation.astype(self.observation_space.dtype), {
            "action_mask": self._task.shown_masks()[0],
            "shots": boards["shots"].item(),
            "hits": boards["hits"].item(),
            "illegal_action": illegal,
        }
