"""The Gymnasium adapter for a batch of games."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, DTypeLike

from ..arrays import Bools, Bytes, Floats, Ints
from ..core.engine import write_counts
from ..core.state import StepCap
from ..core.validation import first_outside
from ..core.views import InfoState
from ..errors import IllegalMoveError, InputError
from ..formats.arguments import Between, checked
from ..formats.values import match_name, nearest, unknown, whole_number
from ..notation import rendering
from .adapter import METADATA, Adapter, Info, Setting, checked_seed, fixed
from .recycling import Recycler
from .spaces import observation_space
from .task import Task

MAX_ENVS = 1 << 20
NumEnvs = Annotated[int, Between(1, MAX_ENVS)]
_DISABLED, _SAME_STEP = AutoresetMode.DISABLED, AutoresetMode.SAME_STEP  # slow to look up


@checked
def step_cap(max_steps: StepCap | None, max_episode_steps: int | None) -> int | None:
    """Return the lower of our cap and Gymnasium's, for which -1 means none."""
    return min(filter(None, (max_steps, _time_limit(max_episode_steps))), default=None)


def batch_infos(masks: Bytes, counts: Ints, illegal: Bools, present: Bools) -> Info:
    """Return a batch's infos. The four rows of `present` say which games have each of them."""
    return {
        "action_mask": masks,
        "_action_mask": present[0],
        "shots": counts[0],
        "_shots": present[1],
        "hits": counts[1],
        "_hits": present[2],
        "illegal_action": illegal,
        "_illegal_action": present[3],
    }


def _time_limit(max_episode_steps: int | None) -> int | None:
    if max_episode_steps is None or max_episode_steps == -1:
        return None
    return whole_number("max_episode_steps", max_episode_steps, 1, 2**31 - 1)


class BatchEnv(Adapter, VectorEnv[Bytes, Any, Any]):
    """A task of many games as a Gymnasium vector environment, in any autoreset mode."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    autoreset_mode = Setting(lambda envs: envs.metadata["autoreset_mode"])
    max_episode_steps = Setting(lambda envs: envs._time_limit)
    observation_dtype = Setting(lambda envs: envs.single_observation_space.dtype)
    _time_limit: int | None = None

    def __init__(
        self,
        task: Task,
        strict: bool,
        render_mode: str | None,
        dtype: DTypeLike | None,
        autoreset_mode: AutoresetMode | str,
        copy: bool,
        max_episode_steps: int | None,
    ) -> None:
        super().__init__(task, strict, render_mode)
        self._time_limit, self.copy = _time_limit(max_episode_steps), copy
        modes = [mode.value for mode in AutoresetMode]
        mode = match_name("autoreset mode", getattr(autoreset_mode, "value", autoreset_mode), modes)
        self.metadata = METADATA | {"autoreset_mode": AutoresetMode(mode)}
        self.num_envs = task.boards.count
        self.single_observation_space = observation_space(task.view, task.rules, dtype)
        self.single_action_space = gym.spaces.Discrete(task.actions)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._done = np.zeros(self.num_envs, np.bool_)

    @property
    def copy(self) -> bool:
        """Whether observations are the caller's own, and not a view of the games."""
        return self._copy

    @copy.setter
    @checked
    def copy(self, copy: bool) -> None:
        self._copy = copy

    @cached_property
    def observation_space(self) -> gym.Space[Any]:  # type: ignore[override]
        """The space of a batch. It is made on request, since its bounds outweigh the games."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Bytes, Info]:
        """Start new games everywhere, or only where `options["reset_mask"]` is True.

        An integer seeds one stream for the whole batch, so nearby seeds share no games. With a
        list, each environment's first game is the one that a single environment gets from its seed.
        """
        options = self._task.checked_options(options, "reset_mask")
        which = self._rows_to_reset(options.pop("reset_mask", None))
        if isinstance(seed, Sequence | np.ndarray) and getattr(seed, "ndim", 1) > 0:
            if len(seed) != self.num_envs:
                raise InputError(f"got {len(seed)} seeds for {self.num_envs} environments")
            self._reset_each(which, [checked_seed(each) for each in seed], options)
        else:
            if seed is not None:
                super().reset(seed=checked_seed(cast("int", seed)))
                self._task.forget(which)
            self._task.reset(which, self.np_random, options)
        self._started = True
        self._done[which] = False
        return self._observe(), self._infos(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: ArrayLike) -> tuple[Bytes, Floats, Bools, Bools, Info]:
        """Take one action in each game."""
        given, active, rng = self._checked(actions), ~self._done, self.np_random
        if self._strict:
            self._task.refuse_illegal(given, active)
        rewards, terminated, truncated, illegal = self._task.step(given, active, rng)
        if self._time_limit is not None:  # as in Gymnasium, it also truncates a game's last step
            truncated |= active & (
                self._task.boards.info_state().boards["steps"] >= self._time_limit
            )
        done = terminated | truncated
        final: Info = {}
        if self.metadata["autoreset_mode"] is not _SAME_STEP:
            restart, self._done = self._done.nonzero()[0], done
        elif len(restart := done.nonzero()[0]):
            final = self._final_infos(done, illegal)
            illegal = illegal & ~done
        if len(restart):
            self._task.reset(restart, rng, {})
        # Before the observations, whose copy pushes the counters out of the cache.
        infos = self._infos(illegal) | final
        return self._observe(), rewards, terminated, truncated, infos

    def action_masks(self) -> Bools:
        """Return True for each legal action in each game."""
        return self._task.shown_masks().view(np.bool_)

    def hidden_fleets(self) -> Bytes:
        """Return `(num_envs, cells)` labels, never inputs: 0 for water, `i + 1` for ship `i`."""
        return self._task.hidden_fleets()

    def info_state(self) -> InfoState:
        """Return what the agent knows in each game, from which any view can be shown."""
        return self._task.info_state()

    def render(self) -> tuple[Any, ...] | None:
        """Draw each game as its agent knows it."""
        rows = range(self.num_envs)
        frames = tuple(rendering.render(self.render_mode, self._task.grids(row)) for row in rows)
        return None if self.render_mode in (None, "human") else frames

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return a method's result or an attribute for each game, as `SyncVectorEnv` does."""
        if name in ("action_masks", "hidden_fleets", "render"):
            rows = getattr(self, name)(*args, **kwargs)
            return (None,) * self.num_envs if rows is None else tuple(rows)
        is_space = name in ("observation_space", "action_space")
        value = getattr(self, f"single_{name}" if is_space else name)
        if inspect.ismethod(value):
            raise InputError(f"{name} acts on the whole batch; call it on the batch itself")
        return (value,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return an attribute once for each game."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute, to one value or a list of equal ones, since all games share it."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        alike = all(value is each[0] or np.array_equal(value, each[0]) for value in each)
        if len(each) != self.num_envs or not alike:
            raise InputError(f"the games of a batch share one {name}, so give it one value")
        if name.endswith(("observation_space", "action_space")) or name in ("num_envs", "metadata"):
            raise fixed(name)
        settings = [key for key in dir(self) if inspect.isdatadescriptor(getattr(BatchEnv, key, 0))]
        if name not in dir(self) and nearest(name, settings, likeness=0.85):
            raise InputError(unknown("setting", name, settings))
        setattr(self, name, each[0])

    def _reset_each(self, which: Ints, seeds: list[int | None], options: Info) -> None:
        """Reset rows one by one. Those without a seed carry on the batch's stream."""
        stream = self.np_random
        for row in which:
            if seeds[row] is not None:
                self._task.forget(row[None])
            rng = stream if seeds[row] is None else np.random.default_rng(seeds[row])
            self._task.reset(row[None], rng, options)
            self._task.forget(which[:0])  # the stock of fleets came from this row's stream
        if any(seed is not None for seed in seeds):
            self.np_random = np.random.default_rng([*(seed or 0 for seed in seeds), 1])

    def _rows_to_reset(self, mask: object) -> Ints:
        if mask is None:
            return np.arange(self.num_envs)
        mask = np.asarray(mask)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not (self._started or mask.all()):
            raise gym.error.ResetNeeded("reset every environment before resetting some")
        return np.flatnonzero(mask)

    def _checked(self, actions: ArrayLike) -> Ints:
        if not self._started:
            raise gym.error.ResetNeeded("call reset before step")
        if self.metadata["autoreset_mode"] is _DISABLED and self._done.any():
            raise gym.error.ResetNeeded(
                f"environment {self._done.argmax()} has finished and autoreset is disabled; "
                "reset it with options={'reset_mask': ...}"
            )
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise IllegalMoveError(
                f"actions must be integers of shape ({self.num_envs},), "
                f"not {given.dtype} of shape {given.shape}"
            )
        numbers = given.astype(np.int64)
        if (row := first_outside(numbers, self._task.actions)) is not None:
            raise IllegalMoveError(
                f"action {given[row]} in environment {row} is outside the action space, "
                f"0 to {self._task.actions - 1}"
            )
        return numbers

    def _observe(self) -> Bytes:
        if self._render_mode == "human":
            self.render()
        observations = self._task.observations()
        dtype = cast("np.dtype[Any]", self.single_observation_space.dtype)
        if dtype == observations.dtype and not (self._copy and self._task.view.has_planes):
            return observations
        return self._recycler.copy(observations, dtype)

    @cached_property
    def _recycler(self) -> Recycler:
        return Recycler()

    def _infos(self, illegal: Bools, present: Bools | bool = True) -> Info:
        counts, has = np.empty((2, self.num_envs), np.int64), np.empty((4, self.num_envs), np.bool_)
        write_counts(self._task.boards.info_state().boards, counts)
        has[:] = present
        return batch_infos(self._task.shown_masks(), counts, illegal, has)

    def _final_infos(self, done: Bools, illegal: Bools) -> Info:
        rows = done.nonzero()[0]
        observations = self._task.info_state().show(self._task.view, rows)
        final = np.full(self.num_envs, None, object)
        for row, observation in zip(rows.tolist(), observations, strict=True):
            final[row] = observation.astype(self.single_observation_space.dtype)
        return {
            "final_obs": final,
            "_final_obs": done,
            "final_info": self._infos(illegal, present=done),
            "_final_info": done.copy(),
        }
