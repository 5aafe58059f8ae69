"""Turning Ctrl-C and SIGTERM into a request to save and stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class StoppedError(Exception):
    """A run was asked to stop, and has saved what resuming needs."""


@contextmanager
def stop_requests() -> Iterator[Callable[[], int]]:
    """Give a function that returns the signal received, or 0. A second signal stops at once."""
    received = 0

    def note(number: int, _frame: object) -> None:
        nonlocal received
        if received:
            raise KeyboardInterrupt
        received = number

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
