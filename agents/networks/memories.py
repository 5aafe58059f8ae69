"""The built-in memory modules. `docs/recurrent.md` has the contract that any memory follows."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn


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


class LinearMemory(nn.Module):
    """The diagonal linear recurrence `h = sigmoid(decay) * h + input`.

    Three quarters of the channels begin by keeping nearly everything, and the rest a few steps.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.state_size, quick = channels, channels // 4
        logits = [torch.full((channels - quick,), 8.0), torch.linspace(0, 2, quick)]
        self.decay = nn.Parameter(torch.cat(logits))

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Take one step."""
        state = inputs.addcmul(state, self.decay.sigmoid())
        return state, state

    def sequence(self, inputs: Tensor) -> Tensor:
        """Return the outputs for `(steps, games, channels)` inputs, from the start of the games."""
        return _Scan.apply(inputs, self.decay.sigmoid())  # type: ignore[no-any-return,no-untyped-call]


def discounted_sums(terms: Tensor, decay: Tensor | float, *, backward: bool = False) -> Tensor:
    """Return `h[t] = decay * h[t - 1] + terms[t]`, or the same from the last step to the first.

    It keeps no graph, and works in place. On the CPU a parallel scan, with its log(steps) passes
    over the whole tensor, is slower than this loop.
    """
    sums, decay = terms.clone(), torch.as_tensor(decay).to(terms)
    steps = sums.unbind()
    for before, step in pairwise(steps[::-1] if backward else steps):
        step.addcmul_(before, decay)
    return sums


class _Scan(torch.autograd.Function):
    """The scan's gradient is the same scan backward in time, so it needs no graph of its steps."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, decay: Tensor) -> Tensor:
        states = discounted_sums(inputs, decay)
        context.save_for_backward(states, decay)
        return states

    @staticmethod
    def backward(context: Any, d_states: Tensor) -> tuple[Tensor, Tensor]:
        states, decay = context.saved_tensors
        d_inputs = discounted_sums(d_states, decay, backward=True)
        return d_inputs, (d_inputs[1:] * states[:-1]).sum((0, 1))


MEMORIES: dict[str, Callable[..., nn.Module]] = {
    "gru": GruMemory,
    "lstm": LstmMemory,
    "linear": LinearMemory,
    "none": NoMemory,
}
