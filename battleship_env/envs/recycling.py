"""Copies of large arrays, made in memory that earlier copies no longer need."""

import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGE_BYTES = 4 << 20  # below this, the allocator reuses freed memory by itself


class Recycler:
    """Hands out copies that share memory with nothing that is still in use.

    A large new array comes from the operating system, which clears every page of it first. That
    takes several times as long as the copy. So the memory of a copy is kept for the next one,
    once the copy and all views of it are gone.
    """

    def __init__(self) -> None:
        self._spare: deque[NDArray[np.uint8]] = deque(maxlen=1)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Recycler, ()

    def copy(self, source: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        """Return `source.astype(dtype)`. Every call must be for the same number of bytes."""
        size = source.size * dtype.itemsize
        if size < _LARGE_BYTES:
            return source.astype(dtype)
        memory = self._spare.pop() if self._spare else np.empty(size, np.uint8)
        owner = np.frombuffer(memory.data, dtype)  # every view of the copy keeps this alive
        weakref.finalize(owner, self._spare.append, memory)
        copy = owner.reshape(source.shape)
        copy[:] = source
        return copy
