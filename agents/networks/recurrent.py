"""The recurrent network: an encoder, a memory module and dense heads.

The first two can be a user's; `docs/recurrent.md` has their contracts. Outside this file, a game's
state is one row of float32 that begins as zeros, whatever structure its memory gives it.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from battleship_env import InputError, Rules, View
from battleship_env.internal import quote, user_code, view_shape, whole_number

from ..support.importing import import_callable
from .memories import MEMORIES
from .options import MEMORY_NETWORK_OPTIONS, memory_name, memory_options


class RecurrentOutput(NamedTuple):
    """The network's outputs for `(steps, games)` observations."""

    preferences: Tensor  # (steps, games, cells): the logit of each shot, unmasked
    value: Tensor  # (steps, games): the state value
    features: Tensor  # (steps, games, channels): the memory's outputs, for the occupancy head
    state: Tensor  # (games, state_size): the state after the last step


class TokenEncoder(nn.Module):
    """A learned embedding of each `hit-only` observation: the pair (cell, hit), or the start."""

    codes: Tensor

    def __init__(self, size: int, channels: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(2 * size - 1, channels)
        nn.init.normal_(self.embedding.weight, std=0.03)  # at torch's 1, it learns far more slowly
        self.register_buffer("codes", torch.arange(1.0, size + 1).clamp(max=size - 1), False)

    def forward(self, observations: Tensor) -> Tensor:
        """Map `(..., cells + 1)` to `(..., channels)`."""
        return self.embedding((observations * self.codes).sum(-1).long())  # type: ignore[no-any-return]


class _Residual(nn.Linear):
    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        features = nn.functional.layer_norm(features, features.shape[-1:])
        return features + super().forward(features).relu_()


class RecurrentNetwork(nn.Module):
    """Encodes each observation, passes it through the memory, and scores the shots.

    It knows nothing of the board's geometry or of ships, and the mask is never one of its inputs.
    So all that it knows of earlier shots has come through the memory.
    """

    def __init__(self, rules: Rules, view: View, memory: str, options: Mapping[str, Any]) -> None:
        super().__init__()
        self.rules, self.view, self.memory_name = rules, view, memory_name(memory)
        self.options = options = memory_options(self.memory_name, options)
        width, size = options["channels"], math.prod(view_shape(view, rules))
        self.encoder = _build_encoder(options.get("encoder", "dense"), view, size, width)
        self.memory, self.state_size = _build_memory(self.memory_name, options)
        if blocks := options.get("blocks"):
            self.hidden = nn.Sequential(*(_Residual(width) for _ in range(blocks)))
        else:
            self.hidden = nn.Sequential(nn.Linear(width, width), nn.ReLU())
        self.policy_head = nn.Linear(width, rules.cells)
        self.value_head = nn.Linear(width, 1)
        self.occupancy_head = nn.Linear(width, rules.cells)
        if blocks:  # a policy that begins nearly uniform
            self.policy_head.weight.data *= 0.1

    def forward(
        self, observations: Tensor, state: Tensor, starts: Tensor | None = None
    ) -> RecurrentOutput:
        """Read `(steps, games, ...)` observations. The state is wiped wherever `starts` is 1."""
        features, state = self._unroll(self._encode(observations, state), state, starts)
        return RecurrentOutput(*self.heads(features), features, state)

    def read_games(self, observations: Tensor) -> Tensor:
        """Return the memory's outputs for `(steps, games, ...)` observations from games' starts."""
        state = self.value_head.weight.new_zeros(observations.shape[1], self.state_size)
        inputs = self._encode(observations, state)
        if not hasattr(self.memory, "sequence"):
            return self._unroll(inputs, state, None)[0]
        with user_code(f"the memory {self.memory_name}", self.memory):
            return self.memory.sequence(inputs)  # type: ignore[no-any-return]

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the unmasked logits and the state values, from the memory's outputs."""
        hidden = self.hidden(features)
        return self.policy_head(hidden), self.value_head(hidden)[..., 0]

    def _encode(self, observations: Tensor, state: Tensor) -> Tensor:
        return self.encoder(observations.flatten(2).to(state.dtype))  # type: ignore[no-any-return]

    def _unroll(
        self, inputs: Tensor, state: Tensor, starts: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        outputs = []
        with user_code(f"the memory {self.memory_name}", self.memory):
            for step, each in enumerate(inputs):
                if starts is not None:
                    state = state * (1 - starts[step, :, None])
                output, state = _step(self.memory, each, state)
                outputs.append(output)
        return torch.stack(outputs), state


def _step(memory: Any, inputs: Tensor, rows: Tensor) -> Any:
    """Take one step with the state as rows. A structured one follows a flag that it has begun."""
    if not hasattr(memory, "initial_state"):
        return memory(inputs, rows)
    first = memory.initial_state(len(rows))
    rows = torch.where(rows[:, :1] > 0, rows, _to_rows(first, rows))
    sizes = [part.shape[1] for part in _columns(first)]
    outputs, state = memory(inputs, _rebuilt(first, iter(torch.split(rows[:, 1:], sizes, dim=1))))
    return outputs, _to_rows(state, rows)


def _to_rows(state: Any, like: Tensor) -> Tensor:
    return torch.cat([like.new_ones(len(like), 1), *(c.to(like) for c in _columns(state))], dim=1)


def _columns(state: Any) -> list[Tensor]:
    """Return a state's tensors as real `(games, n)` matrices. A dict's go by their sorted keys."""
    if isinstance(state, Tensor):
        real = torch.stack([state.real, state.imag], -1) if state.is_complex() else state
        return [real.reshape(len(real), math.prod(real.shape[1:]))]
    parts = [state[key] for key in sorted(state)] if isinstance(state, Mapping) else state
    return [column for part in parts for column in _columns(part)]


def _rebuilt(like: Any, columns: Iterator[Tensor]) -> Any:
    """Undo `_columns`, for a state with the structure, the shapes and the dtypes of `like`."""
    if isinstance(like, Tensor):
        flat = next(columns)
        flat = torch.complex(flat[:, ::2], flat[:, 1::2]) if like.is_complex() else flat
        return flat.reshape(like.shape).to(like.dtype)
    if isinstance(like, Mapping):
        return {key: _rebuilt(like[key], columns) for key in sorted(like)}
    return getattr(type(like), "_make", type(like))([_rebuilt(part, columns) for part in like])


def _build_encoder(name: str, view: View, size: int, width: int) -> nn.Module:
    if name == "dense":  # it normalises, since a view sets only a few of its many inputs
        return nn.Sequential(nn.Linear(size, width, bias=False), nn.LayerNorm(width), nn.ReLU())
    if name == "token":
        if view != View.HIT_ONLY:
            raise InputError(f"the token encoder reads hit-only; for {view}, use encoder: dense")
        return TokenEncoder(size, width)
    make = import_callable(name)
    with user_code(f"the encoder {name}"), torch.no_grad():
        encoder: nn.Module = make(size, width)
        shape = tuple(encoder.eval()(torch.zeros(3, 2, size)).shape)
    if shape != (3, 2, width):
        raise InputError(f"the encoder {name} must return {(3, 2, width)} here, not {shape}")
    return encoder.train()


def _build_memory(name: str, options: Mapping[str, Any]) -> tuple[Any, int]:
    """Return the memory and the length of its rows, once trial steps have shown that it fits."""
    make, width = MEMORIES.get(name) or import_callable(name), options["channels"]
    own = {key: value for key, value in options.items() if key not in MEMORY_NETWORK_OPTIONS}
    inputs = torch.arange(3.0 * 2 * width).sin().view(3, 2, width)
    with user_code(f"the memory {name}", make):
        memory: Any = make(width, **own).eval()
        has_structure = hasattr(memory, "initial_state")
        size = _to_rows(memory.initial_state(2), inputs[0]).shape[1] if has_structure else None
        size = whole_number("its state_size", size or memory.state_size, 0, 1 << 20)
        with torch.no_grad():
            answer = _step(memory, inputs[0], torch.zeros(2, size))
    wanted = [(2, width), (2, size)]
    parts = answer if isinstance(answer, tuple | list) else [answer]
    got = [tuple(each.shape) if isinstance(each, Tensor) else quote(each) for each in parts]
    if got != wanted:
        raise InputError(
            f"the memory {name} must return outputs and a state, for a batch of 2 of shapes "
            f"{wanted}, but returned {got}"
        )
    if hasattr(memory, "sequence"):
        with user_code(f"the memory {name}", make), torch.no_grad():
            steps = list(
                accumulate(inputs[1:], lambda a, x: _step(memory, x, a[1]), initial=answer)
            )
            stepped, whole = torch.stack([each[0] for each in steps]), memory.sequence(inputs)
            agree = whole.shape == stepped.shape and whole.allclose(stepped, 1e-3, 1e-3)
        if not agree:
            raise InputError(f"the memory {name}'s sequence must give what its single steps do")
    return memory.train(), size
