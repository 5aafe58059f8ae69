"""A user's callbacks, as stable-baselines3 takes them."""

from collections.abc import Callable, Sequence
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback

from battleship_env.errors import InputError, quote, user_code

Callback = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool | None]
Callbacks = Callback | Sequence[Callback] | None


class UserCallbacks(CallbackList):
    """Callbacks whose errors are reported as the user's, and which remember asking to stop."""

    def __init__(self, callbacks: Callbacks) -> None:
        if not isinstance(callbacks, list | tuple):
            callbacks = [] if callbacks is None else [callbacks]  # type: ignore[list-item]
        super().__init__([_as_object(callback) for callback in callbacks])
        self.stopped = False

    def _init_callback(self) -> None:
        with user_code("a callback"):
            super()._init_callback()

    def _on_training_start(self) -> None:
        with user_code("a callback"):
            super()._on_training_start()

    def _on_rollout_start(self) -> None:
        with user_code("a callback"):
            super()._on_rollout_start()

    def _on_step(self) -> bool:
        with user_code("a callback"):
            self.stopped = not super()._on_step()
        return not self.stopped

    def _on_rollout_end(self) -> None:
        with user_code("a callback"):
            super()._on_rollout_end()

    def _on_training_end(self) -> None:
        with user_code("a callback"):
            super()._on_training_end()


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
