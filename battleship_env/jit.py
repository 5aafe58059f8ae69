"""The decorator behind every compiled kernel, and the cache that keeps its machine code."""

import hashlib
import inspect
import pickle
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., object])


@cache
def _fingerprint(function: Callable[..., object]) -> str:
    """Hash all of the package's source that ends up in a kernel's machine code.

    That is the kernel's file, the constants that it names, and the same for each kernel it calls.
    """
    digest = hashlib.sha256()
    for file in (__file__, inspect.getfile(function)):
        digest.update(Path(file).read_bytes())
    for name in function.__code__.co_names:
        value: Any = function.__globals__.get(name)
        if is_jitted(value) and value.py_func is not function:
            digest.update(_fingerprint(value.py_func).encode())
        elif isinstance(value, int | float | tuple | np.generic | np.dtype):
            digest.update(repr(value).encode())
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
    return digest.hexdigest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, which by itself notices changes only in a kernel's own file.

    It only saves time, so a damaged or unwritable one costs a compilation and stops nothing.
    """

    def _index_key(self, signature: object, codegen: object) -> object:
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
        return super()._index_key(signature, codegen), _fingerprint(self._py_func), settings

    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first import its whole compiler, which takes a quarter of a warm start.
        # Finished code needs only its runtime, as long as no kernel hashes a string.
        rtsys.initialize(context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            reason = getattr(error, "strerror", None) or "its index is damaged"
            message = f"compiled code cannot be kept in {self.cache_path}: {reason}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    A kernel may call kernels of any file, imported by name. Kernels check no bounds: their callers
    validate. `options` are Numba's, such as `fastmath`.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    if is_jitted(compiled):  # it is not when NUMBA_DISABLE_JIT is set
        with suppress(RuntimeError):  # neither the package nor the user's cache folder is writable
            compiled._cache = _Cache(function)
    return cast("Function", compiled)


def lean_kernel(function: Function, **options: Any) -> Function:
    """Compile a kernel that neither makes nor returns arrays, and so need not count references.

    Counting them for every slice passed to a helper takes several times as long as a shot does.
    """
    return kernel(function, _nrt=False, forceinline=True, **options)


def specialised(function: Function, *example: object) -> Function:
    """Return a kernel's code for the types of `example`, with no check of types on each call."""
    compile_for = getattr(function, "compile", None)  # absent when NUMBA_DISABLE_JIT is set
    return compile_for(tuple(map(numba.typeof, example))) if compile_for else function
