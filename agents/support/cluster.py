"""Running jobs on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from battleship_env import InputError

from .jobs import WorkerError, pack, release, run_job

try:
    import distributed
    from distributed.comm.addressing import get_address_host_port
except ModuleNotFoundError:
    raise InputError('a scheduler needs Dask: pip install ".[cluster]"') from None

Value = TypeVar("Value")

_CONNECT_SECONDS = 10


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler, which reruns the jobs of a worker that dies."""
    try:
        # A client that fails on the address itself hangs as it is collected, then prints a trace.
        if not 0 < get_address_host_port(address)[1] < 65_536:
            raise InputError("its port must be from 1 to 65535")
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    # The jobs report a lost scheduler. Dask would also log a traceback as it tries to reconnect.
    def while_connected(_record: logging.LogRecord) -> bool:
        return client.status == "running"

    log = logging.getLogger("distributed.client")
    log.addFilter(while_connected)
    try:
        yield _ClusterExecutor(client, address)
    finally:
        client.close()
        log.removeFilter(while_connected)


class _ClusterExecutor(Executor):
    """Dask's own executor, but with jobs packed, and the cluster's failures put into words."""

    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client, self._address = client, address

    def submit(self, job: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        packed, ours, home = pack(partial(job, *args, **kwargs)), release(), run_job.__module__

        # A nested function travels with its code, so the scheduler imports nothing of ours.
        def battleship_job() -> Any:
            return import_module(home).run_job(packed, ours)

        future: Future[Value] = Future()
        future.set_running_or_notify_cancel()
        try:
            task = self._client.submit(battleship_job, pure=False)
            task.add_done_callback(partial(self._settle, future))
        except Exception as error:  # a closed client refuses jobs
            future.set_exception(self._explain(error))
        return future

    def _settle(self, future: Future[Any], task: Any) -> None:
        try:
            future.set_result(task.result())
        except BaseException as error:
            future.set_exception(self._explain(error))

    def _explain(self, error: BaseException) -> BaseException:
        if isinstance(error, CancelledError) or self._client.status != "running":
            return WorkerError(f"the Dask scheduler at {self._address} stopped or is out of reach")
        if isinstance(error, distributed.KilledWorker):
            return BrokenExecutor("the cluster gave up on a job, after several workers died on it")
        if isinstance(error, ModuleNotFoundError) and str(error.name).startswith("battleship_"):
            return WorkerError(
                f"a worker lacks battleship-rl {release()}; "
                "install the same on every machine, and restart the workers"
            )
        return error
