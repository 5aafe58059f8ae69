"""Running jobs in processes on this machine.

The processes are loky's. Unlike the standard library's, they never run the caller's script again,
so they work from a notebook and from a script with no `__main__` guard.
"""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, TypeVar

import loky

from .jobs import pack, run_job

Value = TypeVar("Value")

ATTEMPTS = 3
_THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")]


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    """Run jobs in single-threaded processes, again if one dies. Leaving early stops them."""
    with _exit_on_sigterm(), tempfile.TemporaryDirectory(prefix="battleship-") as scratch:
        executor = _LocalExecutor(workers, scratch)
        try:
            yield executor
        except BaseException:
            executor.stop_workers()
            raise
        finally:
            executor.shutdown(cancel_futures=True)


class _LocalExecutor(ThreadPoolExecutor):
    """Gives each thread a process of its own, since in a shared pool one death fails every job."""

    def __init__(self, workers: int, scratch: str) -> None:
        super().__init__(workers)
        self._pools: dict[int, Executor] = {}
        self._scratch, self._other_threads = scratch, set(threading.enumerate())
        # Nothing is ever sent. Workers exit when our end closes, which it does even in a kill.
        self._their_lifeline, self._lifeline = Pipe(duplex=False)

    def submit(self, job: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        return super().submit(self._run, pack(partial(job, *args, **kwargs)))

    def stop_workers(self) -> None:
        self._lifeline.close()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        while self._pools:
            self._pools.popitem()[1].shutdown(wait)
        # A queue's daemon thread frees its semaphores as it ends. If Python exits in the middle of
        # that, loky warns of a leak.
        for thread in set(threading.enumerate()) - self._other_threads:
            if wait and thread.name == "QueueFeederThread":
                thread.join(timeout=1)
        self._lifeline.close()
        self._their_lifeline.close()

    def _run(self, packed: bytes) -> Any:
        thread = threading.get_ident()
        for _ in range(ATTEMPTS):
            if self._lifeline.closed:
                break
            if thread not in self._pools:
                self._pools[thread] = self._start_process()
            try:
                return self._pools[thread].submit(run_job, packed).result()
            except BrokenExecutor:
                self._pools.pop(thread).shutdown()
        raise BrokenExecutor(f"a worker process died {ATTEMPTS} times on the same job")

    def _start_process(self) -> Executor:
        environment = dict.fromkeys(_THREAD_VARIABLES, "1") | {
            "TMPDIR": self._scratch,  # so that even a killed worker leaves no files behind
            "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take importing torch for a leak
        }
        pool: Executor = loky.ProcessPoolExecutor(
            1,
            initializer=_start_worker,
            initargs=(self._their_lifeline, self._scratch),
            env=environment,
        )
        return pool


def _start_worker(lifeline: Connection, scratch: str) -> None:
    """Leave Ctrl-C to the parent, and live no longer than it wants."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        try:
            lifeline.poll(None)
        finally:  # on Windows, a closed pipe raises
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Where SIGTERM would end the process on the spot, let it clean up on its way out."""

    def leave(number: int, _frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
