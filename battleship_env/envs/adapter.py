"""What the single and the vector adapter share: their settings, and their spec."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, Generic, TypeVar

import numpy as np
from gymnasium.envs.registration import EnvSpec

from ..errors import InputError
from ..formats.arguments import Seed, checked
from ..notation import rendering
from ..rules import Rules
from .task import Task

Info = dict[str, Any]
METADATA = {"render_modes": rendering.RENDER_MODES, "render_fps": 4}

_Value = TypeVar("_Value")


class Setting(Generic[_Value]):
    """An argument of an environment as an attribute. Setting it takes effect, or is refused.

    It reads the task's attribute of that name, unless given a function to `read` it from the
    environment. It can be set only where the task has a property with a setter.
    """

    def __init__(self, read: Callable[[Any], _Value] | None = None) -> None:
        self._read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: "Adapter | None", owner: type | None = None) -> _Value:
        if env is None:
            return self  # type: ignore[return-value]
        return self._read(env) if self._read else getattr(env._task, self._name)

    def __set__(self, env: "Adapter", value: object) -> None:
        if getattr(getattr(type(env._task), self._name, None), "fset", None):
            setattr(env._task, self._name, value)
        elif hasattr(env, self._name):
            raise fixed(self._name)
        else:
            raise InputError(f"this environment has no {self._name} to set")


def fixed(name: str) -> InputError:
    """Return the error for changing a setting that cannot change."""
    return InputError(f"{name} is fixed when an environment is made; make a new one to change it")


@checked
def checked_seed(seed: Seed | None) -> int | None:
    """Return a seed as the int that Gymnasium insists on."""
    return seed


class Adapter:
    """A `Task` behind one of Gymnasium's interfaces."""

    rules: Setting[Rules] = Setting()
    rewards: Setting[dict[str, float]] = Setting()
    max_steps: Setting[int] = Setting()
    placement: Setting[Any] = Setting()
    opponent: Setting[Any] = Setting()
    series: Setting[int] = Setting()
    place_ships: Setting[bool] = Setting()
    show_mask: Setting[bool] = Setting()
    observation_view = Setting(lambda env: env._task.view)
    _spec: EnvSpec | None = None

    def __init__(self, task: Task, strict: bool, render_mode: str | None) -> None:
        self._task, self._started = task, False
        self.strict, self.render_mode = strict, render_mode

    @property
    def strict(self) -> bool:
        """Whether an illegal action raises `IllegalMoveError`."""
        return self._strict

    @strict.setter
    @checked
    def strict(self, strict: bool) -> None:
        self._strict = strict

    @property
    def render_mode(self) -> str | None:
        """How `render` draws a game."""
        return self._render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._render_mode = rendering.check_render_mode(mode)

    @property
    def spec(self) -> EnvSpec | None:
        """How Gymnasium made the environment, with arguments that `to_json` can write."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            arguments = _plain(spec.kwargs)
            if arguments.get("observation_dtype") is not None:
                arguments["observation_dtype"] = np.dtype(arguments["observation_dtype"]).name
            spec = dataclasses.replace(spec, kwargs=arguments)
        self._spec = spec

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Older pickles hold these three as plain attributes.
        moved = {f"_{name}": state.pop(name) for name in ("render_mode", "spec") if name in state}
        state.pop("rules", None)
        vars(self).update(state | moved)


def _plain(value: Any) -> Any:
    """Replace NumPy values, paths and enums with the JSON data that means the same here."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.value if isinstance(value, Enum) else value
