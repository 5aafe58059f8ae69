"""What the single and vector adapters need from a batch of games."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Bools, Bytes, Floats, Ints
from ..core.rewards import resolve_rewards
from ..core.state import Boards
from ..core.views import InfoState, View
from ..errors import IllegalMoveError, InputError, quote
from ..formats.values import unknown
from ..notation.cells import cell_name
from ..rules import Rules

Step = tuple[Floats, Bools, Bools, Bools]


class Task(ABC):
    """A batch of games as player 0 meets them: the one-player game, or the duel.

    A property with a setter is a setting that an environment lets its user change.
    """

    rules: Rules
    boards: Boards
    actions: int
    options: tuple[str, ...]
    view: View

    @property
    def rewards(self) -> Mapping[str, float]:
        """The reward for each event."""
        return self.boards.rewards._asdict()

    @rewards.setter
    def rewards(self, chosen: Mapping[str, float] | None) -> None:
        self.boards.configure(resolve_rewards(chosen, self.boards.default_rewards), self.max_steps)

    @property
    def max_steps(self) -> int | None:
        """The step cap. Setting None restores the default."""
        return self.boards.max_steps

    @max_steps.setter
    def max_steps(self, cap: int | None) -> None:
        self.boards.configure(self.boards.rewards, cap)

    @abstractmethod
    def forget(self, which: Ints) -> None:
        """Drop fleets dealt in advance and the rows' past, so that a seed alone decides a game."""

    @abstractmethod
    def reset(self, which: Ints, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        """Start new games in the rows `which`."""

    @abstractmethod
    def step(self, actions: Ints, active: Bools, rng: np.random.Generator) -> Step:
        """Act in the active rows. Return rewards, terminated, truncated and illegal."""

    @abstractmethod
    def masks(self) -> Bytes:
        """Return a new `(count, actions)` array with 1 for each legal action."""

    @abstractmethod
    def grids(self, row: int) -> list[Ints]:
        """Return the `(rows, cols)` cell states that show one game to the agent."""

    def shown_masks(self) -> Bytes:
        """Return the masks that the agent is given, which a memory task may leave blank."""
        return self.masks()

    def info_state(self) -> InfoState:
        """Return what the agent knows."""
        return self.boards.info_state()

    def hidden_fleets(self) -> Bytes:
        """Return a new `(count, cells)` array with `WATER`, or `i + 1` for the enemy's ship `i`."""
        return self.boards.hidden_fleets(self.boards.side(0))

    @cached_property
    def observations(self) -> Callable[[], Bytes]:
        """A function that gives the agent's observations: a live view, or else a new array."""
        return self.boards.info_state().viewer(self.view)

    def __getstate__(self) -> dict[str, Any]:
        # It holds compiled code and views of the arrays, so it is made again on request.
        return {name: value for name, value in vars(self).items() if name != "observations"}

    def checked_options(self, options: object, *others: str) -> dict[str, Any]:
        """Return reset options as a new dict, refusing any but this task's and the `others`."""
        if options is None:
            return {}
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a mapping, not {quote(options)}")
        for key in options:
            if key not in (known := (*self.options, *others)):
                raise InputError(unknown("reset option", key, known))
        return dict(options)

    def refuse_illegal(self, actions: Ints, active: Bools) -> None:
        """Raise for the first active row whose action is masked out."""
        illegal = active & (self.masks()[np.arange(len(actions)), actions] == 0)
        if illegal.any():
            row = int(illegal.argmax())
            where = f" in environment {row}" if len(actions) > 1 else ""
            cell = cell_name(actions[row] % self.rules.cells, self.rules)
            raise IllegalMoveError(f"action {actions[row]} ({cell}) is not legal now{where}")
