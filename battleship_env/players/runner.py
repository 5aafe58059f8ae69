"""The runner: the one way to ask an agent, in evaluation, duels, training and play."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, Self

import numpy as np

from ..arrays import ONLY, Bools, Ints
from ..core.state import Matches
from ..core.views import InfoState, View
from ..errors import IllegalMoveError, user_code
from ..notation.cells import cell_name
from .player import Player
from .protocols import PastGame, State
from .random_shooter import RandomShooter, pick_open

MAX_SERIES = 10_000


class Runner:
    """Plays a `Player` in `count` slots, and keeps its recurrent state and past games for each.

    A slot plays one game after another against one opponent: `begin`, `choose` for each shot, and
    `finish`. `which` always holds indices of slots, and an `InfoState` has a row for each slot.

    Args:
        player: The agent, as it is before it has met anyone.
        count: The number of slots.
        series: The number of games after which a slot forgets its opponent.

    Attributes:
        adapts: Whether finished games matter, and so should be passed to `finish`.
    """

    def __init__(self, player: Player, count: int, series: int = 1) -> None:
        self.player, self._count, self.series = player, count, series
        self.adapts = player.adapts and series > 1
        self._histories: defaultdict[int, list[PastGame]] = defaultdict(list)
        # Slots that have adapted have a player and a state each. The rest share one of each.
        self._adapted: dict[int, Player] = {}
        self._adapted_states: dict[int, State | None] = {}
        self._state: State | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"series": state.pop("_series", None)} | state)  # as in release 0.2

    @classmethod
    def resume(
        cls, player: Player, calls: Iterable[tuple[InfoState, int]], rng: np.random.Generator
    ) -> Self:
        """Return the runner of one game, in which `player` has made `calls` so far.

        An agent with state is shown the position before each call, to rebuild that state. Where it
        would now choose otherwise, it is asked again with a mask that allows that cell alone.
        """
        runner = cls(player, 1)
        runner.begin(ONLY, rng)
        for info_state, cell in calls if player.has_state else ():
            before = deepcopy(runner._state)
            if runner.choose(info_state, ONLY, rng)[0] != cell:
                runner._state, only = before, np.arange(player.rules.cells)[None] == cell
                runner.choose(info_state._replace(allowed=only), ONLY, rng)
        return runner

    def call(self, info_state: InfoState, rng: np.random.Generator) -> int:
        """Return the open cell that the player calls next in its one game. Ask once for each."""
        cells = self.choose(info_state, ONLY, rng)
        self.refuse_closed(cells, ~info_state.masks(ONLY)[0, cells])
        return int(cells[0])

    def views(self) -> set[View]:
        """Return the views that the next games must be able to show."""
        return {each.observation_view for each in (self.player, *self._adapted.values())}

    def hide(self, which: Ints, layouts: Ints, rng: np.random.Generator) -> Ints:
        """Return `layouts`, with a fleet of their own for those of `which` that have adapted."""
        layouts = layouts.copy() if self._adapted else layouts
        for row, slot in enumerate(which.tolist()) if self._adapted else ():
            if (player := self._adapted.get(slot)) and player.placer:
                layouts[row] = player.deal(1, rng)[0]
        return layouts

    def begin(self, which: Ints, rng: np.random.Generator) -> None:
        """Start the state of a new game in each of the slots `which`."""
        shared = which[~np.isin(which, list(self._adapted))] if self._adapted else which
        if self.player.has_state and len(shared):
            fresh = self.player.fresh_state(len(shared), rng)
            if self._state is None:
                self._state = np.zeros((self._count, *fresh.shape[1:]), fresh.dtype)
            self._state = _store(self._state, shared, fresh)
        for slot in which.tolist() if self._adapted else ():
            if (player := self._adapted.get(slot)) and player.has_state:
                self._adapted_states[slot] = player.fresh_state(1, rng)

    def choose(self, info_state: InfoState, which: Ints, rng: np.random.Generator) -> Ints:
        """Return `(len(which),)` cells on the board: the player's call in each of those slots."""
        if not self._adapted:
            cells, self._state = _ask(self.player, info_state, which, self._state, which, rng)
            return cells
        cells, adapted = np.empty(len(which), np.int64), np.isin(which, list(self._adapted))
        if len(rest := which[~adapted]):
            cells[~adapted], self._state = _ask(
                self.player, info_state, rest, self._state, rest, rng
            )
        groups: defaultdict[tuple[Callable[..., Ints], View], list[int]] = defaultdict(list)
        for row in np.flatnonzero(adapted).tolist():
            slot, states = int(which[row]), self._adapted_states
            player = self._adapted[slot]
            if player.together and not player.has_state:
                groups[player.together, player.observation_view].append(row)
            else:
                here, state = which[row : row + 1], states.get(slot)
                (cells[row],), states[slot] = _ask(player, info_state, here, state, ONLY, rng)
        for (together, view), rows in groups.items():
            agents = [self._adapted[slot].agent for slot in which[rows].tolist()]
            with user_code(self.player.name, together):
                answer = together(agents, info_state.show(view, which[rows]), rng)
            cells[rows] = self.player.checked(answer, len(rows))
        return cells

    def take_turns(
        self, matches: Matches, seat: int, which: Ints, rng: np.random.Generator
    ) -> None:
        """Fire from `seat` in the matches `which`, for as long as it has the turn."""
        while len(which := which[matches.turn[which] == seat]):
            cells = self.choose(matches.info_state(seat), which, rng)
            self.refuse_closed(cells, matches.fire(seat, which, cells)[1])

    def refuse_closed(self, cells: Ints, illegal: Bools) -> None:
        """Report a shot at a closed cell. An agent's mistakes are never corrected for it."""
        if illegal[row := illegal.argmax()]:
            cell = cell_name(cells[row], self.player.rules)
            raise IllegalMoveError(f"{self.player.name} fired at {cell}, which is closed")

    def finish(self, which: Ints, games: Iterable[PastGame]) -> None:
        """Let each of the slots `which` learn from the game that it has just finished."""
        for slot, game in zip(which.tolist(), games, strict=True):
            history = self._histories[slot]
            history.append(game)
            if len(history) == self.series:
                history.clear()
            self._adapted.pop(slot, None)
            if (player := self.player.after(history)) is not self.player:
                self._adapted[slot] = player

    def finish_matches(self, matches: Matches, seat: int, which: Ints) -> None:
        """`finish` the matches `which`, played from `seat`. They must have kept a log."""

        def past_game(match: int) -> PastGame:
            enemy_layout, own_shots = matches.layout_and_shots(seat, match)
            own_layout, enemy_shots = matches.layout_and_shots(1 - seat, match)
            won = bool(matches.winner[match] == seat)
            return PastGame(own_layout, enemy_layout, own_shots, enemy_shots, won)

        self.finish(which, map(past_game, which.tolist()))

    def forget(self, which: Ints) -> None:
        """Give each of the slots `which` a new opponent."""
        for slot in which.tolist() if self._histories else ():
            self._histories.pop(slot, None)
            self._adapted.pop(slot, None)


def _ask(
    player: Player,
    info_state: InfoState,
    which: Ints,
    state: State | None,
    rows: Ints,
    rng: np.random.Generator,
) -> tuple[Ints, State | None]:
    """Ask about the games `which`, whose state is in those `rows`. Return cells and all of it."""
    if type(player.agent) is RandomShooter:  # it reads one plane, so the rest are not copied
        return pick_open(info_state.planes, which, rng.random(len(which))), state
    observations = info_state.show(player.observation_view, which)
    if not player.has_state:
        return player.checked(player.act(observations, rng), len(which)), state
    assert state is not None, "begin comes before the first shot"
    cells, after = player.choose(observations, info_state.masks(which), state[rows], rng)
    return cells, _store(state, rows, after)


def _store(state: State, rows: Ints, values: State) -> State:
    """Return `state` with `values` in those rows. Its type is widened so that they stay whole."""
    if values.dtype != state.dtype:
        state = state.astype(np.promote_types(state.dtype, values.dtype), copy=False)
    state[rows] = values
    return state
