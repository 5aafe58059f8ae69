"""Where jobs run: in local processes or on a Dask cluster, behind one standard interface."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from battleship_env.errors import InputError

Result = TypeVar("Result")

ATTEMPTS = 3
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


class _LocalExecutor(ThreadPoolExecutor):
    """Gives each thread a process of its own, so that one dying disturbs no other job.

    In a shared `ProcessPoolExecutor`, a single death fails every job, running or waiting.
    """

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self.stopping = False

    def submit(self, job: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        job = partial(job, *args, **kwargs)
        try:
            pickle.dumps(job)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"an agent or placer cannot be sent to a worker: {error}") from None
        return super().submit(self._run, job)

    def _run(self, job: Callable[[], Result]) -> Result:
        thread = threading.get_ident()
        for _ in range(ATTEMPTS):
            if self.stopping:
                break
            if thread not in self._pools:
                # A forked child would inherit thread pools that do not survive the fork.
                context = multiprocessing.get_context("spawn")
                self._pools[thread] = ProcessPoolExecutor(1, context, _start_worker)
            try:
                return self._pools[thread].submit(job).result()
            except BrokenExecutor:
                self._pools.pop(thread).shutdown()
        raise BrokenExecutor(f"its worker process died {ATTEMPTS} times")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        for pool in self._pools.values():
            pool.shutdown(wait)


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    """Run jobs in single-threaded processes, again if one dies. Leaving early stops them."""
    others = set(multiprocessing.active_children())
    executor = _LocalExecutor(workers)
    try:
        yield executor
    except BaseException:
        executor.stopping = True
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler, which reruns the jobs of a worker that dies."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install ".[cluster]"') from None
    try:
        # A client that fails on the address itself hangs as it is collected, then prints a trace.
        if not 0 < get_address_host_port(address)[1] < 65_536:
            raise InputError("its port must be from 1 to 65535")
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise BrokenExecutor(f"the cluster gave up on a job: {error!r}") from None


@contextmanager
def open_executor(workers: int | None, scheduler: str | None) -> Iterator[Executor | None]:
    """Give the executor that the options ask for, or None to work in this process."""
    if scheduler is not None and workers is not None:
        raise InputError("give either --workers or --scheduler; a cluster brings its own workers")
    if scheduler is None and workers is None:
        yield None
        return
    opened = local_executor(workers or 1) if scheduler is None else cluster_executor(scheduler)
    with opened as executor:
        yield executor
