"""The decorator behind every compiled kernel, and the disk cache of its machine code.

Numba's own cache misses changes outside a kernel's file, and its index can point at the wrong code
after a failed or concurrent write. Ours has no index: an entry's path is a hash of all that its
code depends on. It needs Numba's private parts, so on a Numba that has changed them we warn, and
compile with plain `njit` in every process.
"""

import hashlib
import os
import pickle
import re
import sys
import warnings
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import is_jitted

from ..formats.files import write_atomically

Function = TypeVar("Function", bound=Callable[..., object])

CACHE_FOLDER = Path(
    os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("battleship-rl"), "kernels"
)
_IMPORT = re.compile(r"^from (\S+) import (\([^)]*|[^#\n]*)", re.MULTILINE)
_FACADES = ("battleship_env", "battleship_env.internal")  # which only pass names on
# The versions and settings that change what Numba makes of the same source.
_TOOLCHAIN = repr(
    (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, numba.config.OPT)
)


def _warn(message: str) -> None:
    """Warn from one line of code, so that Python shows each message once."""
    warnings.warn(message, RuntimeWarning, stacklevel=1)


def _warn_of_numba(error: Exception) -> None:
    _warn(f"Numba {numba.__version__} is not fully supported, so starts are slow: {error!r}")


try:
    from numba.core.caching import NullCache
    from numba.core.compiler import CompileResult
    from numba.core.cpu import CPUTargetOptions
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps

    _ = CompileResult._rebuild, CPUTargetOptions._nrt, rtsys.initialize
    _PLAIN = False
except (AttributeError, ImportError) as error:
    _warn_of_numba(error)
    NullCache, _PLAIN = object, True


def _read(module: ModuleType) -> tuple[str, dict[str, ModuleType]]:
    """Return a module's source, and the module that each name it imports comes from.

    Both are kept on the module's spec, which is new each time that the module is (re)loaded.
    """
    memo = vars(module.__spec__ or module)
    if "source" not in memo:
        source, homes = Path(str(module.__file__)).read_text(encoding="utf-8"), {}
        for origin, names in _IMPORT.findall(source):
            origin = resolve_name(origin, module.__package__)
            for name in re.findall(r"\w+", names):
                home = sys.modules.get(f"{origin}.{name}") or sys.modules[origin]
                homes[name] = _read(home)[1].get(name, home) if home.__name__ in _FACADES else home
        memo["source"] = source, homes
    return cast("tuple[str, dict[str, ModuleType]]", memo["source"])


def _source_hash(module: ModuleType) -> str:
    """Hash a module's source with all that it imports, at any depth, of its package and ours."""
    tops = sys.modules[module.__name__.partition(".")[0]], sys.modules["battleship_env"]
    roots = tuple(f"{Path(str(top.__file__)).parent}{os.sep}" for top in tops)
    modules = [module]
    for each in modules:  # which grows
        for home in _read(each)[1].values():
            if home not in modules and (getattr(home, "__file__", None) or "").startswith(roots):
                modules.append(home)
    return _hash(*(_read(each)[0] for each in modules))


def _hash(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:24]


class _Cache(NullCache):  # type: ignore[misc]
    """One kernel's machine code: a folder for each source and CPU, and a file for each signature.

    It only saves time, so a damaged or unwritable one costs a compilation and stops nothing.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._source = _source_hash(sys.modules[function.__module__])
        self._name = f"{function.__module__}.{function.__name__}"
        self._line = function.__code__.co_firstlineno

    def _path(self, signature: object, context: Any) -> Path:
        folder = _hash(self._source, _TOOLCHAIN, context.codegen().magic_tuple())
        return CACHE_FOLDER / folder / f"{self._name}-{_hash(self._line, signature)}"

    def load_overload(self, signature: object, context: Any) -> object:
        try:
            # Numba would first import its whole compiler, which takes a quarter of a warm start.
            # Finished code needs only its runtime, as long as no kernel hashes a string.
            rtsys.initialize(context)
            stored = pickle.loads(self._path(signature, context).read_bytes())
            return CompileResult._rebuild(context, *stored)
        except Exception:  # it is missing or damaged, and a damaged pickle may raise anything
            return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        try:
            if not compiled.library.has_dynamic_globals:  # addresses hold in this process alone
                path = self._path(signature, compiled.target_context)
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, dumps(compiled._reduce()))
        except OSError as error:
            reason = f"{error.strerror}. Set NUMBA_CACHE_DIR to use another folder"
            _warn(f"compiled code cannot be kept in {CACHE_FOLDER}: {reason}")
        except (AttributeError, TypeError) as error:
            _warn_of_numba(error)


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    A kernel may use kernels and constants of any file, imported with `from ... import`. Kernels
    check no bounds: their callers validate. `options` are Numba's, such as `fastmath`.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    if is_jitted(compiled) and not _PLAIN:  # it is not jitted when NUMBA_DISABLE_JIT is set
        compiled._cache = _Cache(function)
    return cast("Function", compiled)


def lean_kernel(function: Function, **options: Any) -> Function:
    """Compile a kernel that neither makes nor returns arrays, and so need not count references.

    Counting them for every slice passed to a helper takes several times as long as a shot does.
    """
    private = {} if _PLAIN else {"_nrt": False}
    return kernel(function, forceinline=True, **private, **options)


def specialised(function: Function, *example: object) -> Function:
    """Return a kernel's code for the types of `example`, with no check of types on each call."""
    compile_for = getattr(function, "compile", None)  # absent when NUMBA_DISABLE_JIT is set
    if _PLAIN or compile_for is None:
        return function
    return cast("Function", compile_for(tuple(map(numba.typeof, example))))
