"""Taking the state out of a running algorithm and putting it back, for exact resuming.

A class lists what it carries from one update to the next in `resumed`. The games' classes need no
list: their arrays and generators are their state. Nothing is pickled.
"""

import io
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv

from battleship_env.internal import BatchEnv, Boards, LayoutBuffer, Runner, Task

MAX_BYTES, MAX_ITEMS = 256 << 20, 50_000  # which keeps a resume file within the reader's limits
_GAMES = (VecEnv, BatchEnv, Task, Boards, LayoutBuffer, Runner)


class UnstorableError(Exception):
    """A value is not plain data, or is too large."""


def snapshot(value: Any) -> Any:
    """Return the state of `value` as nested containers of numbers, arrays and tensors, uncopied."""
    if (names := _attributes(value)) is not None:
        return {name: snapshot(getattr(value, name)) for name in names}
    if hasattr(value, "load_state_dict"):
        return value.state_dict()
    match value:
        case torch.Generator():
            return value.get_state()
        case np.random.Generator(bit_generator=bits):
            return bits.state, bits.seed_seq.state  # type: ignore[attr-defined]
        case dict():
            return {key: snapshot(each) for key, each in value.items()}
        case list() | deque() | tuple():
            return (tuple if isinstance(value, tuple) else list)(map(snapshot, value))
    return value


def restore(value: Any, state: Any) -> Any:
    """Return `value`, or what replaces it, as it was when `snapshot` gave `state`."""
    if _attributes(value) is not None:
        for name, part in state.items():
            if isinstance(value, Boards):  # kernels and views hold these arrays
                getattr(value, name)[...] = part
            else:
                setattr(value, name, restore(getattr(value, name, None), part))
        return value
    if hasattr(value, "load_state_dict"):
        value.load_state_dict(state)
        return value
    match value:
        case torch.Generator():
            return value.set_state(state)
        case torch.Tensor(requires_grad=True, is_leaf=True):  # an optimiser holds it
            value.data.copy_(state)
            return value
        case np.random.Generator():
            bits = type(value.bit_generator)(np.random.SeedSequence(**state[1]))
            bits.state = state[0]
            return np.random.Generator(bits)
        case dict():
            value.update({key: restore(value.get(key), each) for key, each in state.items()})
            return value
        case deque():
            return deque(state, value.maxlen)
        case list() | tuple() if isinstance(state, list | tuple) and len(value) == len(state):
            return getattr(value, "_make", type(value))(map(restore, value, state))
    return state


def _attributes(value: Any) -> Sequence[str] | None:
    if hasattr(type(value), "resumed"):
        return list(value.resumed)
    if not isinstance(value, _GAMES):
        return None

    def is_state(part: Any) -> bool:
        part = part[0] if isinstance(part, list) and part else part
        kinds = np.ndarray, np.random.Generator, *_GAMES
        return isinstance(part, kinds) or hasattr(type(part), "resumed")

    return [name for name, part in vars(value).items() if is_state(part)]


class Packer:
    """Turns snapshots into JSON, and keeps their arrays apart as `tensors`."""

    def __init__(self) -> None:
        self.tensors: dict[str, Any] = {}
        self._bytes = self._items = 0

    def pack(self, state: Any) -> Any:
        """Return `state` as JSON data. After an `UnstorableError`, the packer is as it was."""
        before = dict(self.tensors), self._bytes, self._items
        try:
            return self._pack(state)
        except UnstorableError:
            self.tensors, self._bytes, self._items = before
            raise

    def _pack(self, state: Any) -> Any:
        self._bytes, self._items = self._bytes + getattr(state, "nbytes", 0), self._items + 1
        if self._bytes > MAX_BYTES or self._items > MAX_ITEMS:
            raise UnstorableError(f"it is over {MAX_BYTES >> 20} MiB or {MAX_ITEMS:,} items")
        key = f"state.{len(self.tensors)}"
        match state:
            case torch.Tensor():
                self.tensors[key] = state.detach()
                return ["gpu" if state.is_cuda else "tensor", key]
            case np.ndarray() if state.dtype == object:
                return ["objects", state.shape, *map(self._pack, state.flat)]
            case np.ndarray() | np.generic() if not state.dtype.hasobject:
                np.save(file := io.BytesIO(), state)
                self.tensors[key] = np.frombuffer(file.getbuffer(), np.uint8)
                return ["array" if isinstance(state, np.ndarray) else "scalar", key]
            case None | int() | float() | str():
                return state
            case dict():
                return ["dict", *map(self._pack, state.items())]
            case list() | tuple():
                return ["list" if isinstance(state, list) else "tuple", *map(self._pack, state)]
        raise UnstorableError(f"a {type(state).__name__} has no state_dict and load_state_dict")


def unpack(data: Any, tensors: dict[str, Any], device: torch.device) -> Any:
    """Return the snapshot that `Packer.pack` was given. What was on a GPU goes to `device`."""
    match data:
        case ["tensor" | "gpu" as kind, key]:
            return tensors[key].to(device if kind == "gpu" else "cpu", copy=True)
        case ["array" | "scalar" as kind, key]:
            array = np.load(io.BytesIO(tensors[key].numpy()))
            return array if kind == "array" else array[()]
        case ["objects", shape, *items]:
            return np.fromiter((unpack(x, tensors, device) for x in items), object).reshape(shape)
        case [kind, *items]:
            make: Any = {"dict": dict, "list": list, "tuple": tuple}[kind]
            return make(unpack(each, tensors, device) for each in items)
    return data
