"""The bridge from torch: telling whether the kernels compute a module, and an autograd function."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from .layout import Heads, Tape

if TYPE_CHECKING:
    from .passes import FusedNetwork

_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
_Definition = Callable[[Tensor], tuple[Tensor, ...]]


class Structure:
    """All that decides what a module computes, apart from the values of its parameters.

    The kernels run a module only if its structure equals that of a newly built one. So a change
    that nobody foresaw, to a layer, a class, a hook, a dtype or a buffer, is left to torch.
    """

    def __init__(self, module: nn.Module) -> None:
        self.parameters: dict[str, Tensor] = {}
        self.buffers: list[Tensor] = []
        self.outline: list[object] = []
        self._visit("", module)
        self.outline.append(len(set(map(id, self.parameters.values()))))  # fewer if any are tied

    def _visit(self, prefix: str, module: Any) -> None:
        # This runs in every forward pass, where torch's three public walks would cost too much.
        attributes = vars(module)
        is_hooked = "forward" in attributes or any(map(attributes.get, _HOOKS))
        self.outline.append((prefix, type(module), is_hooked))
        for name, tensor in (module._parameters | module._buffers).items():
            if tensor is not None:
                self.outline.append((name, type(tensor), tensor.dtype, tensor.is_cpu, tensor.shape))
                if name in module._buffers:
                    self.buffers.append(tensor)
                else:
                    self.parameters[prefix + name] = tensor
        for name, child in module._modules.items():
            if child is not None:
                self._visit(f"{prefix}{name}.", child)

    def matches(self, other: "Structure") -> bool:
        """Return whether equal parameters would make the two modules compute the same."""
        if any(getattr(nn.modules.module, f"_global{hooks}") for hooks in _HOOKS):
            return False
        return self.outline == other.outline and all(map(torch.equal, self.buffers, other.buffers))


def is_tracing() -> bool:
    """Return whether torch is recording a graph, for an export or a compiler, and not computing."""
    return bool(torch.jit.is_tracing() or torch.compiler.is_compiling())  # type: ignore[attr-defined,no-untyped-call]


def kernels_can_read(observations: Tensor) -> bool:
    """Return whether observations are whole numbers on the CPU, which nothing is tracking."""
    if is_tracing() or observations.requires_grad or not observations.is_cpu:
        return False
    if torch.func.debug_unwrap(observations, recurse=False) is not observations:  # under vmap
        return False
    return observations.dtype == torch.int8 or torch.equal(observations.char(), observations)


def fused_heads(
    fused: "FusedNetwork", definition: _Definition, observations: Tensor
) -> tuple[Tensor, ...]:
    """Return `definition(observations)`, computed and differentiated by the kernels."""
    observations, parameters = observations.char(), fused.parameters.values()
    if torch.is_grad_enabled() and any(each.requires_grad for each in parameters):
        return tuple(_Fused.apply(fused, definition, observations, *parameters))  # type: ignore[no-untyped-call]
    outputs = fused.predict(observations.numpy(), torch.get_num_threads())
    return tuple(map(torch.from_numpy, outputs))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Any) -> tuple[Tensor, ...]:
        fused, definition, observations, *parameters = inputs
        heads, tape = fused.record(observations.numpy(), torch.get_num_threads())
        context.fused, context.definition = fused, definition
        # Saved as tensors, so that torch frees them as soon as the backward pass is over.
        kept = map(torch.from_numpy, (heads.occupancy.copy(), *tape))
        context.save_for_backward(observations, *parameters, *kept)
        return tuple(map(torch.from_numpy, heads))

    @staticmethod
    def backward(context: Any, *d_heads: Tensor) -> tuple[Tensor | None, ...]:
        fused, (observations, *saved) = context.fused, context.saved_tensors
        parameters, kept = saved[: len(fused.parameters)], saved[len(fused.parameters) :]
        if torch.is_grad_enabled():  # a gradient of this gradient is wanted, which takes torch
            heads = context.definition(observations)
            wanted = [each for each in parameters if each.requires_grad]
            found = iter(torch.autograd.grad(heads, wanted, d_heads, create_graph=True))
            return None, None, None, *(next(found) if p.requires_grad else None for p in parameters)
        d_out = Heads(*(each.contiguous().numpy() for each in d_heads))
        occupancy, *tape = (each.numpy() for each in kept)
        gradients = fused.gradients(Tape(*tape), occupancy, d_out, torch.get_num_threads())
        return None, None, None, *(torch.from_numpy(each.copy()) for each in gradients.values())
