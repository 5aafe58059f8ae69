"""Slow work, kept away from the person's keys."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from battleship_env import InputError

Answer = TypeVar("Answer")

PAUSE = 0.6  # seconds before the agent replies, in which to take in the last answer
_INTERRUPTED = 130


class JobThread:
    """Does one job at a time. A job whose caller is cancelled before it starts is dropped."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1)
        self._jobs: list[Future[Any]] = []

    @property
    def busy(self) -> bool:
        """Whether a job is under way."""
        return any(job.running() for job in self._jobs)

    def start(self, function: Callable[..., Answer], *args: object) -> Future[Answer]:
        """Begin `function(*args)` once the earlier jobs are done."""
        job = self._executor.submit(function, *args)
        self._jobs = [*(other for other in self._jobs if not other.done()), job]
        return job

    def run(self, function: Callable[..., Answer], *args: object) -> asyncio.Future[Answer]:
        """Do the same, for a coroutine to await."""
        return asyncio.wrap_future(self.start(function, *args))


# No agent is asked two things at once, and slow advice holds up no move.
AGENT_THREAD, ADVICE_THREAD = JobThread(), JobThread()


@contextmanager
def abandoning_jobs() -> Iterator[None]:
    """End the process at once if the block ends while a job is under way.

    Python would wait for a compiler or a slow agent without a word, though the game is saved.
    """
    try:
        yield
    except KeyboardInterrupt:
        _abandon(_INTERRUPTED)
        raise
    except (InputError, OSError) as error:
        _abandon(1, f"Error: {error}\n")
        raise
    _abandon(0)


def _abandon(status: int, message: str = "") -> None:
    if AGENT_THREAD.busy or ADVICE_THREAD.busy:
        sys.stdout.flush()
        print(message, end="", file=sys.stderr, flush=True)
        os._exit(status)
