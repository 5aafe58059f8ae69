"""Where jobs run: in local processes or on a Dask cluster, behind one standard interface."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_CONNECT_SECONDS = 10


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start_worker() -> None:
    """Keep a worker to one thread, and let it live no longer than the process that wants it."""
    os.environ.update(dict.fromkeys((*_THREAD_VARIABLES, "NUMBA_NUM_THREADS"), "1"))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    """Start `workers` single-threaded processes. Leaving early stops the jobs that they run."""
    others = set(multiprocessing.active_children())
    # A forked child would inherit thread pools that do not survive the fork.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler, which reruns the jobs of a worker that dies."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


@contextmanager
def open_executor(workers: int | None, scheduler: str | None) -> Iterator[Executor | None]:
    """Give the executor that the options ask for, or None to work in this process."""
    if scheduler is not None and workers is not None:
        raise ValueError("give either --workers or --scheduler; a cluster brings its own workers")
    if scheduler is None and workers is None:
        yield None
        return
    with cluster_executor(scheduler) if scheduler else local_executor(workers or 1) as executor:
        yield executor
