"""An agent playing one side of a batch of games, with all that it remembers of them.

Evaluation, tournaments, the duel's opponent and the terminal game all fire through a `Side`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from .arrays import Bools, Ints
from .boards import Matches
from .errors import IllegalMoveError, user_code
from .notation import cell_name
from .placers import draw_layouts
from .players import Player
from .protocols import PastGame, State
from .random_shooter import RandomShooter, pick_open
from .views import Sight, View

MAX_SERIES = 10_000


class Side:
    """A player in `count` slots. Each slot plays one game after another against one opponent.

    Args:
        player: The agent, as it is before it has met anyone.
        count: The number of slots.
        series: The number of games after which a slot forgets its opponent.

    Attributes:
        adapts: Whether finished games matter, and so should be passed to `finish`.
    """

    def __init__(self, player: Player, count: int, series: int = 1) -> None:
        self.player, self._count, self._series = player, count, series
        self.adapts = player.adapts and series > 1
        self._histories: defaultdict[int, list[PastGame]] = defaultdict(list)
        # Slots that have adapted have a player and a state each. The rest share one of each.
        self._adapted: dict[int, Player] = {}
        self._adapted_states: dict[int, State] = {}
        self._state: State | None = None

    def views(self) -> set[View]:
        """Return the views that the next games must be able to show."""
        return {each.observation_view for each in (self.player, *self._adapted.values())}

    def hide(self, which: Ints, layouts: Ints, rng: np.random.Generator) -> Ints:
        """Return `layouts`, with a fleet of their own for those of `which` that have adapted."""
        layouts = layouts.copy() if self._adapted else layouts
        for row, slot in enumerate(which.tolist()) if self._adapted else ():
            if (player := self._adapted.get(slot)) and player.placer:
                layouts[row] = draw_layouts(player.placer, player.rules, 1, rng)[0]
        return layouts

    def begin(self, which: Ints, rng: np.random.Generator) -> None:
        """Start the state of a new game in each of the slots `which`."""
        shared = which[~self._has_adapted(which)] if self._adapted else which
        if self.player.has_state and len(shared):
            fresh = self.player.fresh_state(len(shared), rng)
            if self._state is None:
                self._state = np.zeros((self._count, *fresh.shape[1:]), fresh.dtype)
            self._state[shared] = fresh
        for slot in which.tolist() if self._adapted else ():
            if (player := self._adapted.get(slot)) and player.has_state:
                self._adapted_states[slot] = player.fresh_state(1, rng)

    def choose(self, sight: Sight, which: Ints, rng: np.random.Generator) -> Ints:
        """Return the cell that the player calls in each of the slots `which`."""
        if not self._adapted:
            return self._ask(self.player, self._state, which, sight, which, rng)
        cells, adapted = np.empty(len(which), np.int64), self._has_adapted(which)
        if len(shared := which[~adapted]):
            cells[~adapted] = self._ask(self.player, self._state, shared, sight, shared, rng)
        groups: defaultdict[tuple[Callable[..., Ints], View], list[int]] = defaultdict(list)
        for row in np.flatnonzero(adapted).tolist():
            slot = int(which[row])
            player = self._adapted[slot]
            if player.together and not player.has_state:
                groups[player.together, player.observation_view].append(row)
            else:
                state, here = self._adapted_states.get(slot), which[row : row + 1]
                cells[row] = self._ask(player, state, here - slot, sight, here, rng)[0]
        for (together, view), rows in groups.items():
            agents = [self._adapted[slot].agent for slot in which[rows].tolist()]
            with user_code(self.player.name, together):
                answer = together(agents, sight.show(view, which[rows]), rng)
            cells[rows] = self.player.checked(answer, len(rows))
        return cells

    def take_turns(
        self, matches: Matches, seat: int, which: Ints, rng: np.random.Generator
    ) -> None:
        """Fire from `seat` in the matches `which`, for as long as it has the turn."""
        while len(which := which[matches.turn[which] == seat]):
            cells = self.choose(matches.sight(seat), which, rng)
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
            if len(history) == self._series:
                history.clear()
            self._adapted.pop(slot, None)
            if (player := self.player.after(history)) is not self.player:
                self._adapted[slot] = player

    def forget(self, which: Ints) -> None:
        """Give each of the slots `which` a new opponent."""
        for slot in which.tolist() if self._histories else ():
            self._histories.pop(slot, None)
            self._adapted.pop(slot, None)

    def _has_adapted(self, which: Ints) -> Bools:
        return np.array([slot in self._adapted for slot in which.tolist()], np.bool_)

    @staticmethod
    def _ask(
        player: Player,
        state: State | None,
        rows: Ints,
        sight: Sight,
        which: Ints,
        rng: np.random.Generator,
    ) -> Ints:
        """Ask one player about the games `which`, whose memory is in those `rows` of `state`."""
        if type(player.agent) is RandomShooter:  # it reads one plane, so the rest are not copied
            return pick_open(sight.planes, which, rng.random(len(which)))
        observations = sight.show(player.observation_view, which)
        if not player.has_state:
            return player.checked(player.act(observations, rng), len(which))
        assert state is not None, "begin comes before the first shot"
        cells, state[rows] = player.choose(observations, sight.masks(which), state[rows], rng)
        return cells
