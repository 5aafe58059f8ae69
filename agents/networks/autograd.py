"""The fused kernels as a torch operation."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from .fused import FusedNetwork
from .fused.layout import Heads, Tape

if TYPE_CHECKING:
    from .network import Network


def fused_heads(
    network: "Network", fused: FusedNetwork, observations: Tensor
) -> tuple[Tensor, ...]:
    """Return what `network.heads_in_torch` does, for int8 observations on the CPU."""
    parameters = {
        name: parameter
        for name, parameter in (network.named_parameters() if torch.is_grad_enabled() else ())
        if not name.startswith("value_head.")
    }
    if any(each.requires_grad for each in parameters.values()):
        heads: tuple[Tensor, ...] = _Fused.apply(  # type: ignore[no-untyped-call]
            network, fused, list(parameters), observations, *parameters.values()
        )
        return heads
    outputs = fused.predict(observations.numpy(), torch.get_num_threads())
    return tuple(map(torch.from_numpy, outputs))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        network: "Network",
        fused: FusedNetwork,
        names: list[str],
        observations: Tensor,
        *parameters: Tensor,
    ) -> tuple[Tensor, ...]:
        heads, tape = fused.record(observations.numpy(), torch.get_num_threads())
        context.network, context.fused, context.names = network, fused, names
        # Saved as tensors, so that torch frees them as soon as the backward pass is over.
        kept = map(torch.from_numpy, (heads.occupancy.copy(), *tape))
        context.save_for_backward(observations, *parameters, *kept)
        return tuple(map(torch.from_numpy, heads))

    @staticmethod
    def backward(context: Any, *d_heads: Tensor) -> tuple[Tensor | None, ...]:
        observations, *saved = context.saved_tensors
        parameters, kept = saved[: len(context.names)], saved[len(context.names) :]
        if torch.is_grad_enabled():  # a gradient of this gradient is wanted, which takes torch
            heads = context.network.heads_in_torch(observations)
            wanted = [each for each in parameters if each.requires_grad]
            found = iter(torch.autograd.grad(heads, wanted, d_heads, create_graph=True))
            return *[None] * 4, *(next(found) if p.requires_grad else None for p in parameters)
        d_out = Heads(*(each.contiguous().numpy() for each in d_heads))
        occupancy, *tape = (each.numpy() for each in kept)
        gradients = context.fused.gradients(Tape(*tape), occupancy, d_out, torch.get_num_threads())
        return *[None] * 4, *(torch.from_numpy(gradients[name].copy()) for name in context.names)
