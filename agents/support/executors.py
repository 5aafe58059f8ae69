"""Where jobs run: here, in local processes or on a Dask cluster, behind one standard interface."""

from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext

from battleship_env import InputError
from battleship_env.internal import whole_number

MAX_WORKERS = 1024


def open_executor(
    workers: int | None, scheduler: str | None
) -> AbstractContextManager[Executor | None]:
    """Give the executor that the options ask for, or None to work in this process."""
    if scheduler is not None and workers is not None:
        raise InputError("give either workers or a scheduler; a cluster brings its own workers")
    if scheduler is not None:
        from .cluster import cluster_executor

        return cluster_executor(scheduler)
    if workers is not None:
        from .local_workers import local_executor

        return local_executor(whole_number("workers", workers, 1, MAX_WORKERS))
    return nullcontext()
