"""An agent as the rest of the code meets it: read once, named, and checked on every answer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .arrays import Bools, Bytes, Ints
from .errors import IllegalMoveError, InputError, quote, user_code
from .placers import as_placer
from .protocols import PastGame, Placer, State
from .rules import Rules, check_same_rules
from .views import View, as_view, check_view


class Player:
    """An agent with the whole contract of `protocols` filled in. Get one from `as_player`.

    A player is an agent itself: any other attribute is that of the agent inside.

    Attributes:
        agent: The agent as it was given.
        name: What messages call it.
        rules: The rules that it plays here.
        observation_view: What it is shown.
        placer: How it hides its fleet, or None if that is dealt uniformly.
        has_state: Whether it remembers within a game.
        has_scores: Whether it has a heat map.
        adapts: Whether it remembers across games.
        together: Its `act_together`, if it has one.
    """

    def __init__(self, agent: Any, rules: Rules, name: str) -> None:
        self.agent, self.rules, self.name = agent, rules, name
        with user_code(name, agent):
            own, placer = getattr(agent, "rules", None), getattr(agent, "placer", None)
            view = getattr(agent, "observation_view", View.BOARD)
        if isinstance(own, Rules) and own is not rules:
            check_same_rules(name, own, rules)
        try:
            self.observation_view = check_view(as_view(view), rules)
            self.placer: Placer | None = None if placer is None else as_placer(placer, rules)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        self.has_state = hasattr(agent, "act_with_state")
        self.has_scores = hasattr(agent, "scores")
        self.adapts = hasattr(agent, "adapted")
        self.together: Callable[..., Ints] | None = getattr(type(agent), "act_together", None)
        if self.has_state and not hasattr(agent, "initial_state"):
            raise InputError(f"{name} has act_with_state, so it needs initial_state(count, rng)")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "agent":
            raise AttributeError(name)
        return getattr(self.agent, name)

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return the agent's answer as it gives it."""
        if not hasattr(self.agent, "act"):
            raise InputError(
                f"{self.name} remembers within a game, so call its act_with_state, "
                "or let battleship_env.take_seat keep its state"
            )
        with user_code(self.name, self.agent):
            cells: Ints = self.agent.act(observations, rng=rng)
        return cells

    def fresh_state(self, count: int, rng: np.random.Generator) -> State:
        """Return the state of `count` new games, for an agent that `has_state`."""
        with user_code(self.name, self.agent):
            state = np.array(self.agent.initial_state(count, rng))
        if state.shape[:1] != (count,):
            raise InputError(
                f"{self.name}'s initial_state must return one array with a row for each of "
                f"{count} games, but its shape is {state.shape}"
            )
        return state

    def choose(
        self, observations: Bytes, masks: Bools, state: State, rng: np.random.Generator
    ) -> tuple[Ints, State]:
        """Return a cell for each game and the next state, for an agent that `has_state`."""
        with user_code(self.name, self.agent):
            answer = self.agent.act_with_state(observations, masks, state, rng)
            if is_pair := isinstance(answer, tuple | list) and len(answer) == 2:
                cells, after = map(np.asarray, answer)
        if not is_pair:
            raise InputError(f"{self.name}'s act_with_state must return (cells, state)")
        if after.shape != state.shape:
            raise InputError(
                f"{self.name} was given a state of shape {state.shape}, a row for each of "
                f"{len(state)} games, but returned one of shape {after.shape}"
            )
        if not np.can_cast(after.dtype, state.dtype, "same_kind"):
            raise InputError(
                f"{self.name} began its state as {state.dtype}, which cannot hold the "
                f"{after.dtype} that it returned"
            )
        return self.checked(cells, len(state)), after

    def checked(self, answer: object, count: int) -> Ints:
        """Return an answer as `count` cells of the board, or say why it is not that."""
        with user_code(self.name, self.agent):
            cells = np.asarray(answer)
        if cells.shape != (count,) or cells.dtype.kind not in "iu":
            raise IllegalMoveError(
                f"{self.name} must return one integer per observation, shape ({count},), "
                f"but returned {cells.dtype} of shape {cells.shape}"
            )
        cells = cells.astype(np.int64)
        if (row := first_outside(cells, self.rules.cells)) is not None:
            raise IllegalMoveError(
                f"{self.name} fired at cell {cells[row]}, which is off the board"
            )
        return cells

    def after(self, history: Sequence[PastGame]) -> "Player":
        """Return the player for the game that follows `history`."""
        if not (self.adapts and history):
            return self
        with user_code(self.name, self.agent):
            agent = self.agent.adapted(list(history))
        if agent is self.agent:
            return self
        if not is_agent(agent):
            raise InputError(f"{self.name}'s adapted must return an agent, not {quote(agent)}")
        return as_player(agent, self.rules, self.name)


def is_agent(thing: object) -> bool:
    """Return whether `thing` is an object that fires."""
    fires = hasattr(thing, "act") or hasattr(thing, "act_with_state")
    return fires and not isinstance(thing, type)


def as_player(agent: object, rules: Rules, name: str = "the agent") -> Player:
    """Check an agent against the contract and the rules, and give it a name for messages."""
    if isinstance(agent, Player):
        check_same_rules(name, agent.rules, rules)
        agent = agent.agent
    if isinstance(agent, type):
        raise InputError(f"{name} is the class {agent.__name__}; pass an object of that class")
    if not is_agent(agent):
        raise InputError(
            f"{name} is {quote(agent)}, which has no act(observations, rng); "
            "battleship_agents.load turns a name, a checkpoint or a model into an agent"
        )
    return Player(agent, rules, name)


def first_outside(numbers: Ints, limit: int) -> int | None:
    """Return the index of an int64 that is not in `range(limit)`, if there is one."""
    unsigned = numbers.view(np.uint64)  # where a negative number is a huge one
    row = int(unsigned.argmax())
    return row if unsigned[row] >= limit else None
