"""Holding back Ctrl-C and SIGTERM until a run has saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class StoppedError(Exception):
    """A run was asked to stop, and has saved what resuming needs."""


@contextmanager
def deferred_signals() -> Iterator[Callable[[], bool]]:
    """Give a function that says whether a signal has come. A second one stops the block at once.

    When the block ends, the process's own handlers are put back and are given the signal. So Ctrl-C
    still ends in `KeyboardInterrupt`, only later.
    """
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        if received:
            received.clear()
            raise KeyboardInterrupt
        received.append(number)

    before = {}
    if threading.current_thread() is threading.main_thread():  # no other thread gets signals
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                before[number] = signal.signal(number, note)
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
