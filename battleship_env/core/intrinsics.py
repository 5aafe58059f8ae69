"""Two machine instructions for kernels that Numba has no name for, through its extension API.

`prefetch` makes a step of 8,192 games twice as fast. `copy_row` saves a tenth of a step that hands
out masks and no planes, since a compiled loop is slow on so short a row.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from ..arrays import Bytes

_POINTER, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)
_HINTS = 1, 3, 1  # the arguments of LLVM's prefetch: for writing, keep it close, it is data


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start to bring an element of a flat array into the cache. Uncompiled, it does nothing."""


def copy_row(target: Bytes, source: Bytes) -> None:
    """Copy one contiguous row of bytes to another, which is as long and does not overlap it."""
    target[:] = source


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: object, address: object) -> Any:
    def generate(context: object, builder: Any, signature: object, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_POINTER, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [builder.inttoptr(arguments[0], _POINTER), *map(_INT, _HINTS)])

    return types.void(types.uintp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _memcpy(typing_context: object, target: object, source: object, size: object) -> Any:
    def generate(context: object, builder: Any, signature: object, arguments: Any) -> None:
        *addresses, count = arguments
        function = builder.module.declare_intrinsic("llvm.memcpy", [_POINTER, _POINTER, count.type])
        pointers = [builder.inttoptr(address, _POINTER) for address in addresses]
        builder.call(function, [*pointers, count, ir.IntType(1)(0)])

    return types.void(types.uintp, types.uintp, types.intp), generate


overload(prefetch, inline="always")(
    lambda array, index: (
        lambda array, index: _prefetch(array.ctypes.data + types.uintp(index * array.itemsize))
    )
)
overload(copy_row, inline="always")(
    lambda target, source: (
        lambda target, source: _memcpy(target.ctypes.data, source.ctypes.data, len(target))
    )
)
