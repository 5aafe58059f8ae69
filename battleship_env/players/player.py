"""The normalised agent: its contract is read once, and each of its answers is checked."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, cast

import numpy as np

from ..arrays import Bools, Bytes, Floats, Ints
from ..core.validation import first_outside
from ..core.views import InfoState, View, as_view, check_view
from ..errors import IllegalMoveError, InputError, located, quote, user_code
from ..placement.placers import Placer, as_placer, sample_layouts
from ..placement.uniform import uniform_placer
from ..rules import Rules, check_same_rules
from .protocols import PastGame, State

_SAMPLED_SHOTS = 64


class Player:
    """An agent with the whole contract of `protocols` filled in. Get one from `as_player`.

    A player is an agent itself: any other attribute is read from the agent inside, and set on it.
    """

    agent: Any
    name: str  # what messages call it
    rules: Rules
    observation_view: View
    placer: Placer | None  # None if its fleets are uniform
    has_state: bool  # whether it carries a recurrent state through a game
    has_scores: bool
    adapts: bool  # whether it models its opponent across games
    together: Callable[..., Ints] | None  # its `act_together`
    _memory = True
    _rng: np.random.Generator | None = None

    def __init__(
        self, agent: Any, rules: Rules, name: str, memory: bool, rng: np.random.Generator | None
    ) -> None:
        with user_code(name, agent):
            made_for, placer = getattr(agent, "rules", None), getattr(agent, "placer", None)
            view = getattr(agent, "observation_view", View.BOARD)
        if isinstance(made_for, Rules) and made_for is not rules:
            check_same_rules(name, made_for, rules)
        with located(name):
            view = check_view(as_view(view), rules)
            placer = None if placer is None else as_placer(placer, rules)
        self.name, self._memory, self._rng = name, memory, rng
        vars(self).update(
            agent=agent,
            rules=rules,
            observation_view=view,
            placer=placer,
            has_state=hasattr(agent, "act_with_state"),
            has_scores=hasattr(agent, "scores"),
            adapts=self._memory and hasattr(agent, "adapted"),
            together=getattr(type(agent), "act_together", None),
        )
        if self.has_state and not hasattr(agent, "initial_state"):
            raise InputError(f"{name} has act_with_state, so it needs initial_state(count, rng)")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "agent" or (name == "adapted" and not self._memory):
            raise AttributeError(name)
        return getattr(self.agent, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "name" or name.startswith("_"):
            super().__setattr__(name, value)
        else:
            setattr(self.agent, name, value)
            vars(self).update(vars(as_player(self, self.rules, self.name)))

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return the agent's answer unchecked, as `Shooter.act` does."""
        if not hasattr(self.agent, "act"):
            raise InputError(
                f"{self.name} remembers within a game, so call its act_with_state, "
                "or let battleship_env.take_seat keep its state"
            )
        with user_code(self.name, self.agent):
            cells: Ints = self.agent.act(observations, rng=rng or self._rng)
        return cells

    @property
    def is_costly(self) -> bool:
        """Whether it should be asked only for real shots, as a language model should."""
        return bool(getattr(self.agent, "is_costly", False))

    def observe(self, info_state: InfoState) -> Bytes:
        """Return a copy of what the agent is shown in each game of `info_state`."""
        return info_state.show(self.observation_view, np.arange(len(info_state.boards)))

    def deal(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions of its own fleets, uniform if it has no placer."""
        return sample_layouts(self.placer or uniform_placer(self.rules), self.rules, count, rng)

    def with_placer(self, placer: Placer | None) -> "Player":
        """Return a player whose fleets `placer` hides, if given. The agent is left as it is."""
        player = copy(self)
        vars(player)["placer"] = placer or self.placer
        return player

    def cell_scores(self, observation: Bytes) -> Floats:
        """Return `(cells,)` scores for a batch of one, or else how often it chooses each cell."""
        if self.has_scores:
            with user_code(f"{self.name}'s scores", self.agent):
                scores = np.asarray(self.agent.scores(observation), np.float64)
                return scores.reshape(self.rules.cells)
        if self.has_state or self.is_costly:
            raise InputError(f"{self.name} offers no scores, so its aim cannot be shown")
        answer = self.act(observation.repeat(_SAMPLED_SHOTS, axis=0), np.random.default_rng(0))
        counts = np.bincount(self.checked(answer, _SAMPLED_SHOTS), minlength=self.rules.cells)
        return counts.astype(np.float64)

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
        """Return `(games,)` checked cells and the next state, for an agent that `has_state`."""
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
        if not _can_widen(state.dtype, after.dtype):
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
            cell = cells[row]
            raise IllegalMoveError(f"{self.name} fired at cell {cell}, which is off the board")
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


def _can_widen(held: np.dtype[Any], given: np.dtype[Any]) -> bool:
    """Return whether a type of the same kind as `held` can take every value of `given`."""
    if held == given or held.kind == "O":
        return True
    is_alike = np.can_cast(given, held, "same_kind") and (held.kind in "US") == (given.kind in "US")
    return is_alike and np.promote_types(held, given).kind == held.kind


def is_agent(thing: object) -> bool:
    """Return whether `thing` is an object that fires."""
    fires = hasattr(thing, "act") or hasattr(thing, "act_with_state")
    return fires and not isinstance(thing, type)


def as_player(
    agent: object,
    rules: Rules,
    name: str = "the agent",
    *,
    memory: bool | None = None,
    seed: int | None = None,
) -> Player:
    """Check an agent against the contract and the rules, and give it a name for messages.

    With `memory=False` its `adapted` is hidden. `seed` seeds the generator that `act` passes on
    when it is given none. An agent that is a `Player` already keeps its own, unless they are given.
    """
    rng = None if seed is None else np.random.default_rng(seed)
    if isinstance(agent, Player):
        check_same_rules(name, agent.rules, rules)
        memory = agent._memory if memory is None else memory
        agent, rng = agent.agent, rng or agent._rng
    if isinstance(agent, type):
        raise InputError(f"{name} is the class {agent.__name__}; pass an object of that class")
    if not is_agent(agent):
        raise InputError(
            f"{name} is {quote(agent)}, which has no act(observations, rng); "
            "battleship_agents.load turns a name, a checkpoint or a model into an agent"
        )
    if hasattr(type(agent), "_for_rules") and cast("Any", agent).rules is None:
        agent = cast("Any", agent)._for_rules(rules)  # a `TextAgent` takes the rules that it meets
    return Player(agent, rules, name, memory is not False, rng)
