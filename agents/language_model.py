"""`llm:PROVIDER/MODEL`: any model that Inspect AI knows, as the function of a `TextAgent`.

Inspect finds the provider's key in the environment, and does the calling and the retrying.
"""

import asyncio
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from battleship_env import InputError
from battleship_env.internal import user_code

from .text_agent import Messages

try:
    from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser, get_model
except ModuleNotFoundError:
    raise InputError('a language model needs Inspect AI: pip install ".[llm]"') from None


@dataclass(frozen=True)
class InspectModel:
    """Calls a model from any thread. It holds only the model's name, so no key is ever pickled."""

    name: str

    def __post_init__(self) -> None:
        with user_code(f"loading the model {self.name}"):
            get_model(self.name)  # which Inspect keeps for later calls
        _loop()  # now, before several threads can ask for it at once

    def __call__(self, messages: Messages) -> str:
        """Return the model's reply."""
        call = get_model(self.name).generate(as_chat(messages))
        return asyncio.run_coroutine_threadsafe(call, _loop()).result().completion


def as_chat(messages: Messages) -> list[ChatMessage]:
    """Return messages as Inspect's own."""
    kinds: dict[str, Any] = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}
    return [kinds[message["role"]](content=message["content"]) for message in messages]


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the one event loop of all calls, which a provider's connections are tied to."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
