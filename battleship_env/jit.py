"""The decorator behind every compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast("Function", numba.njit(function, cache=True, **options))
    except RuntimeError:  # neither the package folder nor the user's cache folder is writable
        return cast("Function", numba.njit(function, **options))


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    A kernel may only call kernels of its own file, because Numba's cache does not notice changes
    in any other. Kernels check no bounds: their callers validate.
    """
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """Compile a kernel that neither makes nor returns arrays, and so need not count references.

    Counting them for every slice passed to a helper takes several times as long as a shot does.
    """
    return _compile(function, _nrt=False, forceinline=True)


def specialised(function: Function, *example: object) -> Function:
    """Return a kernel's code for the types of `example`, with no check of types on each call."""
    compile_for = getattr(function, "compile", None)  # absent when NUMBA_DISABLE_JIT is set
    return compile_for(tuple(map(numba.typeof, example))) if compile_for else function
