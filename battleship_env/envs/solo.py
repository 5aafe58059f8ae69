"""`Battleship-v0`: sink a hidden fleet in as few shots as possible."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, SupportsIndex, cast

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, DTypeLike

from ..arrays import Bools, Bytes, Floats, Ints
from ..core.engine import step_and_report, step_solo
from ..core.jit import specialised
from ..core.observation import OPEN
from ..core.rewards import SOLO_REWARDS, resolve_rewards
from ..core.state import SoloBoards
from ..core.views import InfoState, View, as_view
from ..errors import InputError
from ..formats.arguments import checked
from ..notation.board import cell_states
from ..placement.placers import LayoutBuffer, Placer, as_placer, checked_layouts
from ..placement.uniform import uniform_placer
from ..rules import RulesLike, as_rules
from .adapter import Info
from .resume import checked_position, resume
from .single import SingleEnv, checked_action
from .task import Step, Task
from .vector import BatchEnv, NumEnvs, batch_infos, step_cap

_NEXT_STEP = AutoresetMode.NEXT_STEP


class _Solo(Task):
    """A batch of one-player games."""

    options = ("layout", "layouts", "observation")
    boards: SoloBoards
    view = View.BOARD
    show_mask = True

    def __init__(
        self,
        count: int,
        rules: RulesLike,
        placement: Placer | str,
        rewards: Mapping[str, float] | None,
        max_steps: int | None,
        view: str,
        show_mask: bool,
    ) -> None:
        self.rules = rules = as_rules(rules)
        self.actions, self.view, self.show_mask = rules.cells, as_view(view), show_mask
        self._fleets = LayoutBuffer(as_placer(placement, rules), rules, block=count)
        paid = resolve_rewards(rewards, SOLO_REWARDS)
        self.boards = SoloBoards(rules, count, paid, max_steps, duel=self.view is View.DUEL)

    @property
    def placement(self) -> Placer | str:
        """The placer that hides the fleets of the games to come."""
        return self._fleets.placer

    @placement.setter
    def placement(self, placement: Placer | str) -> None:
        self._fleets.placer = as_placer(placement, self.rules)

    def forget(self, which: Ints) -> None:
        self._fleets.discard()

    def reset(self, which: Ints, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        layouts, observation = self._given_layouts(which, options), options.get("observation")
        if layouts is None:
            layouts = self._fleets.take(len(which), rng)
        elif observation is not None:
            position = checked_position(observation, self.boards, which, layouts)
        own = None
        if self.view is View.DUEL:  # from a stream of its own: every view meets the same fleets
            own = uniform_placer(self.rules).place(len(which), rng.spawn(1)[0])
        self.boards.start(which, layouts, own)
        if observation is not None:
            resume(self.boards, which, position)

    def _given_layouts(self, which: Ints, options: Mapping[str, Any]) -> Ints | None:
        one, each = options.get("layout"), options.get("layouts")
        if one is not None and each is not None:
            raise InputError("give either layout, for every game, or layouts, with one for each")
        if one is not None:
            return checked_layouts([one], self.rules, 1, "layout").repeat(len(which), axis=0)
        if each is not None:
            return checked_layouts(each, self.rules, self.boards.count, "layouts")[which]
        if options.get("observation") is not None:
            raise InputError(
                "an observation needs a layout or layouts that agree with it, "
                "such as those from battleship_agents.sample_fleets"
            )
        return None

    def step(self, actions: Ints, active: Bools, rng: np.random.Generator) -> Step:
        return self.boards.step(actions, active)

    def info_state(self) -> InfoState:
        known = self.boards.info_state()
        return known if self.show_mask else known.without_masks()

    def masks(self) -> Bytes:
        return self.boards.open_cells()

    def shown_masks(self) -> Bytes:
        return self.masks() if self.show_mask else np.ones(self.boards.ship_at.shape, np.int8)

    def grids(self, row: int) -> list[Ints]:
        # The game ends only when every ship is hit, so there is never anything left to reveal.
        return [cell_states(self.boards.observations()[row], self.rules)]


class BattleshipEnv(SingleEnv):
    """Sink a hidden fleet in as few shots as possible.

    Action space:
        `Discrete(rows * cols)`, the cell to fire at. Firing at a closed cell changes nothing.
        Under salvo each step calls one cell of the volley.

    Observation space:
        `MultiBinary((8 + ships, rows, cols))`, whose planes `Plane` names. `View` has the others.

    Rewards:
        -1 a shot, paid when the shot is answered, so the return is minus the number of shots.

    Starting state:
        Every cell is open. The fleet is drawn from `placement`, or is the reset option `layout`.
        A batch also takes `layouts`, one for each game. With the option `observation`, the games
        go on from that position, with which each fleet must agree.

    Episode end:
        Terminates when the whole fleet is sunk. Truncates after `max_steps` steps.

    Information:
        `action_mask`, int8 with 1 on each open cell; `shots` and `hits` so far; `illegal_action`.

    Args:
        rules: A preset's name, a `Rules`, a mapping of its fields or a file.
        placement: A style's name or a `Placer`.
        rewards: Values for any of `miss`, `hit`, `sunk`, `win` and `illegal`.
        strict: Raise `IllegalMoveError` for a closed cell.
        max_steps: The step cap. Only illegal actions can reach the default.
        render_mode: `ansi`, `human` or `rgb_array`.
        observation_view: What the agent is shown: the name of a `View`.
        observation_dtype: A type such as `np.float32`, for a `Box` in place of `MultiBinary`.
        show_mask: If False, every mask allows every cell, so that it does not tell an agent where
            it has fired.
    """

    @checked
    def __init__(
        self,
        rules: RulesLike = "classic",
        *,
        placement: Placer | str = "uniform",
        rewards: Mapping[str, float] | None = None,
        strict: bool = False,
        max_steps: int | None = None,
        render_mode: str | None = None,
        observation_view: str = "board",
        observation_dtype: DTypeLike | None = None,
        show_mask: bool = True,
    ) -> None:
        task = _Solo(1, rules, placement, rewards, max_steps, observation_view, show_mask)
        super().__init__(task, strict, render_mode, observation_dtype)
        self._make_shortcuts()

    def _make_shortcuts(self) -> None:
        task, dtype = cast("_Solo", self._task), self.observation_space.dtype
        show, is_open = task.observations, task.boards.planes[0, OPEN]

        def observe() -> Bytes:
            observation: Bytes = show()[0].astype(dtype, copy=False)
            return observation

        is_live = task.view.has_planes and dtype == np.int8
        game = task.boards.arrays, 0
        self._shortcuts: tuple[int, Callable[[int], Any], Callable[[], Bytes], Bytes] = (
            task.actions,
            partial(specialised(step_solo, *game, 0), *game),
            show()[0].copy if is_live else observe,
            is_open if task.show_mask else np.ones_like(is_open),
        )

    def __getstate__(self) -> dict[str, Any]:
        # Compiled code cannot be pickled, and a view would come back as an array of its own.
        return self.__dict__ | {"_shortcuts": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._make_shortcuts()

    def step(self, action: SupportsIndex) -> tuple[Bytes, float, bool, bool, Info]:
        """Fire at one cell. The usual case skips the batch machinery, which costs more than it."""
        if self._strict or not self._started or self._render_mode == "human":
            return super().step(action)
        actions, fire, observe, mask = self._shortcuts
        reward, terminated, truncated, illegal, shots, hits = fire(checked_action(action, actions))
        info = {"action_mask": mask.copy(), "shots": shots, "hits": hits, "illegal_action": illegal}
        return observe(), reward, terminated, truncated, info


class BattleshipVectorEnv(BatchEnv):
    """`num_envs` games of `BattleshipEnv`, stepped by one kernel call.

    Beyond the arguments of `BattleshipEnv`:

    Args:
        num_envs: The number of games.
        autoreset_mode: Any of Gymnasium's three.
        copy: If False, observations are a view that the next step overwrites, which is faster.
            Never write to it.
        max_episode_steps: Gymnasium's name for the step cap. The lower of the two applies.
        disable_env_checker: Accepted as `gym.make` does. A batch has no checker to disable.
    """

    @checked
    def __init__(
        self,
        num_envs: NumEnvs = 1,
        rules: RulesLike = "classic",
        *,
        placement: Placer | str = "uniform",
        rewards: Mapping[str, float] | None = None,
        strict: bool = False,
        max_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        max_episode_steps: int | None = None,
        observation_view: str = "board",
        observation_dtype: DTypeLike | None = None,
        show_mask: bool = True,
        disable_env_checker: bool | None = None,
    ) -> None:
        cap = step_cap(max_steps, max_episode_steps)
        task = _Solo(num_envs, rules, placement, rewards, cap, observation_view, show_mask)
        super().__init__(
            task, strict, render_mode, observation_dtype, autoreset_mode, copy, max_episode_steps
        )

    def step(self, actions: ArrayLike) -> tuple[Bytes, Floats, Bools, Bools, Info]:
        """Fire in each game. The usual case is one kernel call, which saves a sixth of the time."""
        if self._strict or self._time_limit or self.metadata["autoreset_mode"] is not _NEXT_STEP:
            return super().step(actions)
        cells, task, count = self._checked(actions), cast("_Solo", self._task), self.num_envs
        if len(restart := self._done.nonzero()[0]):
            task.reset(restart, self.np_random, {})
        rewards, flags = np.empty(count), np.empty((7, count), np.bool_)
        counts, masks = np.empty((2, count), np.int64), np.empty((count, task.actions), np.int8)
        results = rewards, flags, counts, masks
        step_and_report(task.boards.arrays, cells, self._done, results, task.show_mask)
        infos = batch_infos(masks, counts, flags[2], flags[3:])
        return self._observe(), rewards, flags[0], flags[1], infos
