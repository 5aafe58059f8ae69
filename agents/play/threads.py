"""Slow work, kept away from the screen."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Answer = TypeVar("Answer")


class Thread:
    """Does one job at a time. A job whose caller is cancelled before it starts is dropped."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1)
        self._jobs: list[Future[Any]] = []

    @property
    def busy(self) -> bool:
        """Whether a job is under way."""
        return any(job.running() for job in self._jobs)

    async def run(self, function: Callable[..., Answer], *args: object) -> Answer:
        """Return `function(*args)`."""
        job = self._executor.submit(function, *args)
        self._jobs = [*(other for other in self._jobs if not other.done()), job]
        return await asyncio.wrap_future(job)


# No agent is asked two things at once, and slow advice holds up no move.
AGENT_THREAD, ADVICE_THREAD = Thread(), Thread()
