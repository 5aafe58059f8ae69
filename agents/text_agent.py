"""A language model as an agent: chat messages go in, and the last cell in its reply is fired."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from typing import Annotated, Any, Self

import numpy as np

from battleship_env import InputError, Plane, Rules
from battleship_env.arrays import Bytes, Ints
from battleship_env.internal import (
    Between,
    RulesLike,
    as_rules,
    checked,
    position_prompt,
    quote,
    read_move,
    shooter_planes,
)

Messages = list[dict[str, str]]
Attempts = Annotated[int, Between(1, 100)]
ATTEMPTS = 3
_COUNTING = threading.Lock()


class FailedCallError(InputError):
    """A model gave no reply to one position, however often it was asked."""


class Turn:
    """The conversation about one position, which ends with a legal reply or a random shot.

    Attributes:
        messages: The prompt, and then each illegal reply with its correction.
        cell: The cell to fire at, once the conversation is over.
        counts: Its `replies`, `illegal_replies` and `random_shots`.
    """

    def __init__(self, observation: Bytes, rules: Rules, attempts: int, chance: float) -> None:
        self._observation, self._rules, self._attempts = observation, rules, attempts
        self._chance = chance  # in [0, 1): picks the random shot, if it comes to that
        self.messages: Messages = [{"role": "user", "content": position_prompt(observation, rules)}]
        self.cell: int | None = None
        self.counts = Counter[str]()

    def hear(self, reply: str) -> None:
        """Take in a reply to `messages`."""
        self.cell, correction = read_move(reply, self._observation, self._rules)
        self.counts.update(replies=1, illegal_replies=int(self.cell is None))
        self.messages.append({"role": "assistant", "content": reply})
        if self.cell is None and self.counts["replies"] < self._attempts:
            self.messages.append({"role": "user", "content": correction})
        elif self.cell is None:
            open_cells = np.flatnonzero(self._observation[Plane.OPEN])
            self.cell = int(open_cells[int(self._chance * len(open_cells))])
            self.counts["random_shots"] += 1


class TextAgent:
    """Asks a function for each shot, in a fresh conversation that shows the whole board.

    Args:
        function: Takes a list of `{"role": ..., "content": ...}` messages, and returns the reply.
            It is called from several threads at once. If it raises, it is called again, and the
            third failure in one position ends that game.
        rules: The default is the rules of whatever it is entered in, or else classic.
        attempts: The illegal replies to one position after which a random open cell is fired.
        concurrency: The most calls at one time.
        seed: Seeds those random shots, when `act` is given no generator.

    Attributes:
        counts: Its `replies`, `illegal_replies` and `random_shots` so far. `evaluate` and
            `tournament` count apart, and report in their results.
    """

    is_costly = True  # so it is never asked just to warm it up, or to draw its aim

    @checked
    def __init__(
        self,
        function: Callable[[Messages], str],
        rules: RulesLike | None = None,
        *,
        attempts: Attempts = ATTEMPTS,
        concurrency: Annotated[int, Between(1, 1024)] = 8,
        seed: Annotated[int, Between(0)] | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"TextAgent takes a function of chat messages, not {quote(function)}")
        self.function, self.attempts, self.concurrency = function, attempts, concurrency
        self.rules = None if rules is None else as_rules(rules)
        self.counts, self._rng = Counter[str](), np.random.default_rng(seed)

    def _for_rules(self, rules: Rules) -> Self:
        """Return a copy that words its prompts for `rules`. `as_player` calls this."""
        agent = copy(self)
        agent.rules = rules
        return agent

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        rules = self.rules or Rules()
        planes = shooter_planes(observations, rules)
        chances = (rng or self._rng).random(len(planes))
        # A batch of environments also asks about games that are over.
        rows = np.flatnonzero(planes[:, Plane.SHOTS_LEFT].any(axis=(1, 2)))
        turns = [Turn(planes[row], rules, self.attempts, chances[row]) for row in rows]
        cells = np.zeros(len(planes), np.int64)
        with ThreadPoolExecutor(self.concurrency) as threads:
            is_alone = min(len(turns), self.concurrency) == 1  # then it stays in this thread
            cells[rows] = list((map if is_alone else threads.map)(self._finish, turns))
        return cells

    def _finish(self, turn: Turn) -> int:
        failures = 0
        while turn.cell is None:
            try:
                reply: Any = self.function([dict(message) for message in turn.messages])
            except Exception as error:
                if (failures := failures + 1) < ATTEMPTS:
                    continue
                cause = f"{type(error).__name__}: {error}"
                raise FailedCallError(f"the model failed {failures} times: {cause}") from error
            if not isinstance(reply, str | None):
                raise FailedCallError(f"the function must return text, not {quote(reply)}")
            turn.hear(reply or "")
        with _COUNTING:
            self.counts.update(turn.counts)
        return turn.cell
