"""Splitting many games into fixed chunks, so that figures do not depend on who plays them."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Annotated, TypeVar

from battleship_env import Rules
from battleship_env.internal import MAX_SERIES, Between, checked

MAX_GAMES = 10_000_000
_CHUNK_GAMES = 500
_CHUNK_SERIES = 50  # series are played side by side, and a narrow batch is a slow one
_IN_FLIGHT = 256
# In cells times ships, which a game's planes and an opponent model both grow with. An opponent
# model takes about a kilobyte for each, and a game a few bytes.
_BATCH_SIZE, _ADAPTED_BATCH_SIZE = 16_000_000, 300_000

Games = Annotated[int, Between(1, MAX_GAMES)]
Series = Annotated[int, Between(1, MAX_SERIES)]
Part = TypeVar("Part")
Advance = Callable[[int], None]


@checked
def chunk_sizes(games: Games, series: Series = 1) -> list[int]:
    """Return the number of games in each chunk. The last series is played to its end."""
    width = max(_CHUNK_GAMES // series // 2 * 2, _CHUNK_SERIES)  # even, for mirrored games
    whole, rest = divmod(math.ceil(games / series), width)
    return [width * series] * whole + [rest * series] * (rest > 0)


def batch_sizes(slots: int, rules: Rules, adapts: bool) -> list[int]:
    """Split a chunk's games, or its series if an agent `adapts`, into batches of bounded memory."""
    limit = (_ADAPTED_BATCH_SIZE if adapts else _BATCH_SIZE) // (rules.cells * len(rules.fleet))
    width = limit // 2 * 2  # even, for mirrored games
    return [min(width, slots - start) for start in range(0, slots, width)]


def run_jobs(
    jobs: Iterable[tuple[Callable[[], Part], int]],
    executor: Executor | None,
    advance: Advance | None,
) -> list[Part]:
    """Run `(job, games)` pairs here, or a bounded number at a time there, and keep their order."""
    parts: list[Part] = []
    pending: deque[tuple[Callable[[], Part], int]] = deque()

    def collect(leaving: int) -> None:
        while len(pending) > leaving:
            result, games = pending.popleft()
            parts.append(result())
            if advance:
                advance(games)

    for job, games in jobs:
        pending.append((executor.submit(job).result if executor else job, games))
        collect(_IN_FLIGHT)
    collect(0)
    return parts
