"""Copies of large arrays, made in memory that earlier copies no longer need."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGE_BYTES = 1 << 20  # below this, the bookkeeping is over a twentieth of a step


class Recycler:
    """Hands out copies that share memory with nothing that is still in use.

    The allocator may give a large block back to the system, which then clears each page for the
    next one: ten times the cost of the copy. glibc does so above 32 MiB, and from 128 KiB in a Dask
    worker. So two blocks are kept, and one is reused once its copy and all views of that are gone.
    """

    def __init__(self) -> None:
        self._lent: list[tuple[memoryview, weakref.ref[NDArray[Any]]]] = []  # the newest first

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Recycler, ()

    def copy(self, source: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        """Return `source.astype(dtype)`. Every call must be for the same number of bytes."""
        size = source.size * dtype.itemsize
        if size < _LARGE_BYTES:
            return source.astype(dtype)
        for index, (memory, borrower) in enumerate(self._lent):  # noqa: B007
            if borrower() is None:
                del self._lent[index]
                break
        else:
            memory = np.empty(size, np.uint8).data
        owner = np.frombuffer(memory, dtype)  # every view of the copy keeps this alive
        self._lent = [(memory, weakref.ref(owner)), *self._lent[:1]]
        copy = owner.reshape(source.shape)
        copy[...] = source
        return copy
