"""The recurrent network: an encoder, an exchangeable memory module, and dense heads.

A memory module is built as `Class(channels, **options)` and has an integer `state_size`. Its
`forward(inputs, state)` takes one step: from `(batch, channels)` inputs and a
`(batch, state_size)` state to outputs and a next state of those same shapes. A game's state begins
as zeros.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from battleship_env import InputError, Rules, View
from battleship_env.internal import quote, user_code, view_shape, whole_number

from ..support.importing import import_callable
from .options import memory_name, memory_options


class GruMemory(nn.Module):
    """A gated recurrent unit."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.state_size = channels
        self.cell = nn.GRUCell(channels, channels)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Take one step."""
        state = self.cell(inputs, state)
        return state, state


class LstmMemory(nn.Module):
    """A long short-term memory, whose state is its hidden and cell states side by side."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.state_size = 2 * channels
        self.cell = nn.LSTMCell(channels, channels)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Take one step."""
        hidden, cell = self.cell(inputs, state.chunk(2, dim=1))
        return hidden, torch.cat([hidden, cell], dim=1)


class NoMemory(GruMemory):
    """The control: the same gated unit, which forgets its state after every step."""

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Take one step."""
        blank = torch.zeros_like(state)
        return self.cell(inputs, blank), blank


MEMORIES: dict[str, Callable[..., nn.Module]] = {
    "gru": GruMemory,
    "lstm": LstmMemory,
    "none": NoMemory,
}


class RecurrentOutput(NamedTuple):
    """The network's outputs for `(steps, games)` observations."""

    preferences: Tensor  # (steps, games, cells): the logit of each shot, unmasked
    value: Tensor  # (steps, games): the state value
    features: Tensor  # (steps, games, channels): the memory's outputs, for the occupancy head
    state: Tensor  # (games, state_size): the state after the last step


class RecurrentNetwork(nn.Module):
    """Encodes each observation, passes it through the memory, and scores the shots.

    It knows nothing of the board's geometry or of ships, and the mask is never one of its inputs.
    So all that it knows of earlier shots has come through the memory.
    """

    def __init__(self, rules: Rules, view: View, memory: str, options: Mapping[str, Any]) -> None:
        super().__init__()
        self.rules, self.view, self.memory_name = rules, view, memory_name(memory)
        self.options = memory_options(self.memory_name, options)
        width = self.options["channels"]
        self.encoder = nn.Sequential(
            nn.Linear(math.prod(view_shape(view, rules)), width, bias=False),
            nn.LayerNorm(width),  # a view sets only a few of its many inputs
            nn.ReLU(),
        )
        self.memory, self.state_size = _build_memory(self.memory_name, self.options)
        self.hidden = nn.Sequential(nn.Linear(width, width), nn.ReLU())
        self.policy_head = nn.Linear(width, rules.cells)
        self.value_head = nn.Linear(width, 1)
        self.occupancy_head = nn.Linear(width, rules.cells)

    def forward(
        self, observations: Tensor, state: Tensor, starts: Tensor | None = None
    ) -> RecurrentOutput:
        """Read `(steps, games, ...)` observations. The state is wiped wherever `starts` is 1."""
        inputs = self.encoder(observations.flatten(2).to(state.dtype))
        with user_code(f"the memory {self.memory_name}", self.memory):
            features, state = self._unroll(inputs, state, starts)
        hidden = self.hidden(features)
        logits, values = self.policy_head(hidden), self.value_head(hidden)[..., 0]
        return RecurrentOutput(logits, values, features, state)

    def _unroll(
        self, inputs: Tensor, state: Tensor, starts: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Run the memory over `(steps, games, channels)`. Return its outputs and its last state."""
        outputs = []
        for step, each in enumerate(inputs):
            if starts is not None:
                state = state * (1 - starts[step, :, None])
            output, state = self.memory(each, state)
            outputs.append(output)
        return torch.stack(outputs), state


def _build_memory(name: str, options: Mapping[str, Any]) -> tuple[nn.Module, int]:
    """Return the memory and the size of its state, once a trial step has shown that it fits."""
    make = MEMORIES.get(name) or import_callable(name)
    others = {key: value for key, value in options.items() if key != "channels"}
    with user_code(f"the memory {name}", make):
        memory: Any = make(options["channels"], **others)
        size = whole_number("its state_size", memory.state_size, 0, 1 << 20)
        given = torch.zeros(2, options["channels"]), torch.zeros(2, size)
        with torch.no_grad():
            answer = memory.eval()(*given)
    wanted = [tuple(each.shape) for each in given]
    parts = answer if isinstance(answer, tuple | list) else [answer]
    got = [tuple(each.shape) if isinstance(each, Tensor) else quote(each) for each in parts]
    if got != wanted:
        raise InputError(
            f"the memory {name} must return outputs and a state, for a batch of 2 of shapes "
            f"{wanted}, but returned {got}"
        )
    return memory.train(), size
