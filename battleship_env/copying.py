"""A quick copy of a short row, for kernels. A compiled loop takes three times as long."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .arrays import Bytes


def copy_row(target: Bytes, source: Bytes) -> None:
    """Copy one contiguous row of bytes to another, which is as long and does not overlap it."""
    target[:] = source


@intrinsic  # type: ignore[untyped-decorator]
def _llvm_memcpy(typing_context: object, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: object, arguments: Any) -> None:
        to = context.make_array(target)(context, builder, arguments[0])
        origin = context.make_array(source)(context, builder, arguments[1])
        cgutils.raw_memcpy(builder, to.data, origin.data, to.nitems, 1)

    is_row = target == source == types.int8[::1]
    return (types.void(target, source), generate) if is_row else None


overload(copy_row, inline="always")(
    lambda target, source: lambda target, source: _llvm_memcpy(target, source)
)
