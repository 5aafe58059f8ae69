"""A SIMD register as a Numba type: one float32 for each game in a group of `LANES` games.

Code written for one game then works on a whole group, with no loop for the compiler to vectorise.
Lanes mix with plain numbers in `+ - * /`, and `>` and `==` give 1 or 0 in each lane. LLVM turns
the vectors into whatever instructions the processor has.

Each operation is a NumPy function, which says what it means and runs when NUMBA_DISABLE_JIT is
set, followed by the code that Numba generates for it.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from battleship_env.arrays import Floats
from battleship_env.internal import Function

_FEATURES = numba.config.CPU_FEATURES  # set where Numba is told to compile for another processor
LANES = 16 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8

Lanes = Any
"""One number for each game of a group."""
LaneArray = Any
"""An array whose elements are `Lanes`. Shapes are given without the lanes."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BITS = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_ROUNDER = 1.5 * 2**_MANTISSA_BITS  # a float32 near this has no bits left for a fraction
_LN2, _SQRT2 = math.log(2), math.sqrt(2)
# A softmax term this small changes nothing, and smaller ones lead to slow denormal numbers.
_LEAST_POWER = -30.0


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that makes no arrays."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled: Function = numba.njit(function, error_model="numpy", **options)
    return compiled


class _LanesType(types.Type):  # type: ignore[misc]
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


_TYPE = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


@lower_cast(types.Number, _LanesType)  # type: ignore[untyped-decorator]
def _broadcast(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    number = context.cast(builder, value, source, types.float32)
    first = builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _BITS(None))


def _define(function: Any, generate: Callable[..., Any], result: Any = _TYPE) -> None:
    """Compile `function` on lanes, or on lanes and numbers, as `generate(builder, *vectors)`."""

    def infer(*kinds: Any) -> Any:
        allowed = all(kind == _TYPE or isinstance(kind, types.Number) for kind in kinds)
        return result(*[_TYPE] * len(kinds)) if allowed and _TYPE in kinds else None

    count = generate.__code__.co_argcount - 1
    typer = (lambda a: infer(a)) if count == 1 else (lambda a, b: infer(a, b))
    type_callable(function)(lambda _: typer)
    lower_builtin(function, *[_LanesType] * count)(
        lambda context, builder, signature, vectors: generate(builder, *vectors)
    )


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # The flag lets a product and a sum fuse into one instruction, and allows nothing else.
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(sign, a, b), _VECTOR)


for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_operator, _arithmetic("f" + _name.removeprefix("true")))
_define(operator.gt, _comparison(">"))
_define(operator.eq, _comparison("=="))


def every_lane(number: float) -> Lanes:
    """Return the same number in every lane."""
    return np.full(LANES, number, np.float32)


type_callable(every_lane)(lambda _: lambda number: _TYPE(_TYPE))
lower_builtin(every_lane, _LanesType)(lambda context, builder, signature, vectors: vectors[0])


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """Return the larger number in each lane. A NaN in `a` is kept."""
    return np.where(a < b, b, a)


_define(maximum, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))


def sum_of_lanes(a: Lanes) -> float:
    """Return the sum over the games of a group."""
    return float(a.sum())


def _add_halves(builder: Any, a: Any) -> Any:
    for shift in range(1, LANES.bit_length()):
        partners = _BITS([lane ^ (LANES >> shift) for lane in range(LANES)])
        a = builder.fadd(a, builder.shuffle_vector(a, a, partners))
    return builder.extract_element(a, cgutils.int32_t(0))


_define(sum_of_lanes, _add_halves, types.float32)


def _two_to_the(whole: Lanes) -> Lanes:
    """Return 2 to the power of whole numbers from -126 to 127."""
    return np.exp2(whole)


def _write_exponent(builder: Any, whole: Any) -> Any:
    # Adding 2**23 leaves a small whole number in a float's lowest bits.
    low = builder.fadd(whole, _VECTOR(2.0**_MANTISSA_BITS + _EXPONENT_BIAS))
    return builder.bitcast(builder.shl(builder.bitcast(low, _BITS), _BITS(_MANTISSA_BITS)), _VECTOR)


_define(_two_to_the, _write_exponent)


def _exponent(positive: Lanes) -> Lanes:
    """Return the logarithm to base 2, rounded down."""
    return np.floor(np.log2(positive))


def _read_exponent(builder: Any, positive: Any) -> Any:
    biased = builder.lshr(builder.bitcast(positive, _BITS), _BITS(_MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _BITS(_EXPONENT_BIAS)), _VECTOR)


_define(_exponent, _read_exponent)


class _HiddenLastAxis:
    """What `as_lanes` gives in plain Python."""

    def __init__(self, array: Floats) -> None:
        self._array, self.shape = array, array.shape[:-1]

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, index: Any) -> Any:
        part = self._array[index]
        return part.copy() if part.ndim == 1 else _HiddenLastAxis(part)

    def __setitem__(self, index: Any, value: Lanes) -> None:
        self._array[index] = value

    T = property(lambda self: _HiddenLastAxis(self._array.swapaxes(0, 1)))


def as_lanes(array: Floats) -> LaneArray:
    """View a contiguous float32 array whose last axis has length `LANES` as an array of lanes."""
    return _HiddenLastAxis(array)


type_callable(as_lanes)(
    lambda _: lambda array: types.Array(_TYPE, array.ndim - 1, "A", aligned=False)
)


@lower_builtin(as_lanes, types.Array)  # type: ignore[untyped-decorator]
def _drop_last_axis(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    source = context.make_array(signature.args[0])(context, builder, arguments[0])
    view = context.make_array(signature.return_type)(context, builder)
    context.populate_array(
        view,
        data=builder.bitcast(source.data, view.data.type),
        shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
        strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
        itemsize=4 * LANES,
        meminfo=None,
    )
    return view._getvalue()


@helper
def exp(x: Lanes) -> Lanes:
    """Return e to the power of numbers that are at most 0, as a power of 2 times a series."""
    x = maximum(x, _LEAST_POWER)
    twos = x * (1 / _LN2) + _ROUNDER - _ROUNDER
    r = x - twos * _LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * _two_to_the(twos)


@helper
def log(x: Lanes) -> Lanes:
    """Return the logarithm of positive numbers, as that of a power of 2 plus a series."""
    twos = _exponent(x * _SQRT2)
    power = _two_to_the(twos)
    z = (x - power) / (x + power)
    square = z * z
    return twos * _LN2 + z * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


def lane_arrays(*shapes: tuple[int, ...]) -> list[Floats]:
    """Return unfilled arrays for `as_lanes`, cut from one block and aligned to whole registers."""
    sizes = [math.prod(shape) * LANES for shape in shapes]
    block = np.empty(sum(sizes) + LANES, np.float32)
    start, arrays = -block.ctypes.data // block.itemsize % LANES, []
    for shape, size in zip(shapes, sizes, strict=True):
        arrays.append(block[start : start + size].reshape(*shape, LANES))
        start += size
    return arrays
