"""A hint that lets a kernel ask for memory before it needs it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

_FOR_WRITING, _KEEP_CLOSE, _DATA_CACHE = 1, 3, 1  # the arguments of LLVM's intrinsic


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start to bring an element of a flat array into the cache. Uncompiled, it does nothing."""


@intrinsic  # type: ignore[untyped-decorator]
def _llvm_prefetch(typing_context: object, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: object, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = map(cgutils.int32_t, (_FOR_WRITING, _KEEP_CLOSE, _DATA_CACHE))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), generate


overload(prefetch, inline="always")(
    lambda array, index: lambda array, index: _llvm_prefetch(array, index)
)
