"""How many threads our own parallel code may use, so that workers do not fight over cores."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def usable_threads() -> int:
    """Return the number of threads to split work over. Ask on each call, in the caller's thread.

    It is the innermost `limit_threads`, which is 1 in a worker's job. Outside any, it is
    `NUMBA_NUM_THREADS` if that is set, else `OMP_NUM_THREADS`, else the number of cores.
    """
    if limit := _limit.get():
        return limit
    for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        text = os.environ.get(variable, "").strip()
        if text.isdecimal() and int(text):
            return int(text)
    return usable_cores()


@contextmanager
def limit_threads(threads: int) -> Iterator[None]:
    """Make `usable_threads` return `threads` for the length of a block, in this thread only."""
    token = _limit.set(threads)
    try:
        yield
    finally:
        _limit.reset(token)
