"""The decorator behind every compiled kernel."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    A kernel may only call kernels of its own file, because Numba's cache does not notice changes
    in any other. Kernels check no bounds: their callers validate.
    """
    try:
        compiled = numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # neither the package folder nor the user's cache folder is writable
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast("Function", compiled)
