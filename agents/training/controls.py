"""How a caller watches and stops a run: by stable-baselines3 callbacks, Ctrl-C and SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback

from battleship_env import InputError
from battleship_env.internal import quote, user_code

Callback = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool | None]
Callbacks = Callback | Sequence[Callback] | None

_as_users = user_code("a callback")


class UserCallbacks(CallbackList):
    """Callbacks whose errors are reported as the user's, and which remember asking to stop."""

    def __init__(self, callbacks: Callbacks = None) -> None:
        if not isinstance(callbacks, list | tuple):
            callbacks = [] if callbacks is None else [callbacks]  # type: ignore[list-item]
        super().__init__([_as_object(callback) for callback in callbacks])
        self.stopped = False

    _init_callback = _as_users(CallbackList._init_callback)
    _on_training_start = _as_users(CallbackList._on_training_start)
    _on_rollout_start = _as_users(CallbackList._on_rollout_start)
    _on_rollout_end = _as_users(CallbackList._on_rollout_end)
    _on_training_end = _as_users(CallbackList._on_training_end)

    @_as_users
    def _on_step(self) -> bool:
        self.stopped = self.stopped or not super()._on_step()
        return not self.stopped


@dataclass(frozen=True)
class Controls:
    """A caller's part in a run.

    Attributes:
        callbacks: One that returns False ends the run, which then counts as finished.
        should_stop: Once it is true, the run saves and raises `StoppedError`.
        progress: Whether to report on standard error.
    """

    callbacks: UserCallbacks = field(default_factory=UserCallbacks)
    should_stop: Callable[[], bool] = bool
    progress: bool = False


def _as_object(callback: Callback) -> BaseCallback:
    if isinstance(callback, BaseCallback):
        return callback
    if isinstance(callback, type) or not callable(callback):
        raise InputError(
            "a callback must be an instance of stable-baselines3's BaseCallback, or a function of "
            f"(locals, globals), not {quote(callback)}"
        )

    def step(variables: dict[str, Any], module: dict[str, Any]) -> bool:
        answer = callback(variables, module)
        return answer is None or bool(answer)  # a function that only logs returns nothing

    return ConvertCallback(step)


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
