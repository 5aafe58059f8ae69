"""Splitting many games into fixed chunks, so that figures do not depend on who plays them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

from battleship_env.reading import whole_number

MAX_GAMES = 10_000_000
_CHUNK_GAMES = 500
_IN_FLIGHT = 256

Result = TypeVar("Result")
Advance = Callable[[int], None]


def chunk_sizes(games: int) -> list[int]:
    """Return the number of games in each chunk."""
    whole, rest = divmod(whole_number("games", games, 1, MAX_GAMES), _CHUNK_GAMES)
    return [_CHUNK_GAMES] * whole + [rest] * (rest > 0)


def run_jobs(jobs: Iterable[Callable[[], Result]], executor: Executor | None) -> Iterator[Result]:
    """Yield the jobs' results in order, running them here or a bounded number at a time there."""
    if executor is None:
        yield from (job() for job in jobs)
        return
    pending: deque[Future[Result]] = deque()
    for job in jobs:
        pending.append(executor.submit(job))
        if len(pending) == _IN_FLIGHT:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
