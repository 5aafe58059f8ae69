"""The arrays behind a batch of one-player games or two-player matches."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np

from ..arrays import NOBODY, Bools, Bytes, Floats, Ints, Records
from ..errors import InputError
from ..formats.arguments import Between, checked
from ..rules import Rules
from . import engine
from .observation import Plane, observation_shape
from .rewards import DUEL_REWARDS, SOLO_REWARDS, Rewards
from .views import InfoState

MAX_BATCH_BYTES = 4 << 30
StepCap = Annotated[int, Between(1, 2**31 - 1)]


def default_max_steps(rules: Rules) -> int:
    """Return a step cap that only illegal actions can reach."""
    return 2 * rules.cells + len(rules.fleet)


class Boards:
    """The engine's four arrays for `count` games, with a board for each player who fires."""

    players: int
    default_rewards: Rewards

    def __init__(
        self,
        rules: Rules,
        count: int,
        rewards: Rewards | None = None,
        max_steps: int | None = None,
        duel: bool = False,
    ) -> None:
        self.rules, self.count, self.shape = rules, count, observation_shape(rules, duel=duel)
        count, planes = count * self.players, self.shape[0]
        if count * planes * rules.cells > MAX_BATCH_BYTES:
            raise InputError(
                f"{count:,} boards are over the limit of {MAX_BATCH_BYTES >> 30} GiB of "
                "observations; use fewer environments"
            )
        self.boards: Records = np.zeros(count, engine.BOARD)
        self.ship_at: Bytes = np.full((count, rules.cells), NOBODY, np.int8)
        self.planes: Bytes = np.zeros((count, planes, rules.cells), np.int8)
        self.arrays = (np.zeros(1, engine.SPEC), self.boards, self.ship_at, self.planes)
        self.configure(rewards or self.default_rewards, max_steps)

    @checked
    def configure(self, rewards: Rewards, max_steps: StepCap | None) -> None:
        """Set the rewards and the step cap. Kernels that hold `arrays` see the change."""
        self.rewards = rewards
        self.max_steps = max_steps or default_max_steps(self.rules)
        self.arrays[0][:] = engine.make_spec(self.rules, rewards, self.max_steps)

    def side(self, player: int) -> slice:
        """Return the boards that `player` fires at, which hold its enemy's fleet."""
        return slice(player * self.count, (player + 1) * self.count)

    def observations(self, player: int = 0) -> Bytes:
        """Return a live view of what `player` sees: `(count, planes, rows, cols)`."""
        return self.planes[self.side(player)].reshape(-1, *self.shape)

    def info_state(self, player: int = 0) -> InfoState:
        """Return what `player` knows. It stays up to date."""
        return self._info_states[player]

    @cached_property
    def _info_states(self) -> list[InfoState]:
        sides = map(self.side, range(self.players))
        return [InfoState(self.rules, self.planes[side], self.boards[side]) for side in sides]

    def open_cells(self, boards: slice = slice(None)) -> Bytes:
        """Return a new `(boards, cells)` array with 1 for each open cell."""
        planes = self.planes[boards]
        masks = np.empty((len(planes), planes.shape[2]), np.int8)
        engine.write_masks(planes, masks)
        return masks

    def hidden_fleets(self, boards: slice = slice(None)) -> Bytes:
        """Return a new `(boards, cells)` array with `WATER`, or `i + 1` for ship `i`."""
        return self.ship_at[boards] + np.int8(1)

    def __getstate__(self) -> dict[str, Any]:
        # A view would come back as an array of its own.
        return {name: value for name, value in vars(self).items() if name != "_info_states"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, count=len(state["boards"]) // self.players)
        if (self.arrays[0].dtype, self.boards.dtype) != (engine.SPEC, engine.BOARD):
            # The records have gained fields since this was pickled.
            stored, self.boards = self.boards, np.zeros(len(self.boards), engine.BOARD)
            self.boards["last_call"] = NOBODY
            for name in stored.dtype.names or ():
                self.boards[name] = stored[name]
            spec = engine.make_spec(self.rules, self.rewards, self.max_steps)
            self.arrays = (spec, self.boards, self.ship_at, self.planes)


class SoloBoards(Boards):
    """`count` one-player games. With `duel`, each also shows a fleet that nobody fires at."""

    players, default_rewards = 1, SOLO_REWARDS

    def start(self, which: Ints, layouts: Ints, own_layouts: Ints | None = None) -> None:
        """Hide one legal layout on each board in `which`. `own_layouts` go with `duel`."""
        engine.start_solo(self.arrays, which, np.ascontiguousarray(layouts, np.int16))
        if own_layouts is not None:
            assert self.shape == observation_shape(self.rules, duel=True)
            own = np.ascontiguousarray(own_layouts, np.int16)
            engine.show_own_fleets(self.arrays[0], self.planes, which, own)

    def step(self, cells: Ints, active: Bools) -> tuple[Floats, Bools, Bools, Bools]:
        """Fire on each active board. Return rewards, terminated, truncated and illegal."""
        rewards, flags = np.zeros(len(cells)), np.zeros((3, len(cells)), np.bool_)
        engine.step_solo_batch(self.arrays, cells, active, rewards, flags)
        return rewards, flags[0], flags[1], flags[2]


class Matches(Boards):
    """`count` two-player games."""

    players, default_rewards = 2, DUEL_REWARDS
    _log: Ints | None = None

    def __init__(
        self, rules: Rules, count: int, rewards: Rewards | None = None, max_steps: int | None = None
    ) -> None:
        super().__init__(rules, count, rewards, max_steps, duel=True)
        self.matches: Records = np.zeros(count, engine.MATCH)

    @property
    def turn(self) -> Bytes:
        """Who fires next in each match, or `NOBODY` once it is won."""
        return self.matches["turn"]

    @property
    def winner(self) -> Bytes:
        """Who has won each match, or `NOBODY`."""
        return self.matches["winner"]

    def placed(self, player: int) -> Ints:
        """Return how many ships `player` has placed in each match."""
        return self.boards["placed"][self.side(1 - player)]

    def layouts(self, player: int) -> Ints:
        """Return `player`'s positions in each match. Only those placed mean anything."""
        return self.boards["layout"][self.side(1 - player), : len(self.rules.fleet)]

    def shots_left_in_turn(self, player: int) -> Ints:
        """Return the shots that `player` has yet to call in its turn, or in its next one."""
        boards, size = self.boards[self.side(player)], self.rules.turn_size(1)
        if self.rules.has_volleys:
            return boards["shots_left"]
        return np.asarray((size - boards["shots"] % size) * boards["shots_left"])

    def shooter_observations(self, player: int, which: Ints) -> Bytes:
        """Return a copy of `player`'s one-player planes in the matches `which`."""
        return self.observations(player)[which, : Plane.SHIPS + len(self.rules.fleet)]

    def start(self, which: Ints, first: Ints) -> None:
        """Empty the grids of the matches `which`, and name who will fire first in each."""
        engine.start_matches(self.arrays, self.matches, which, first)

    def place(self, player: int, which: Ints, positions: Ints) -> None:
        """Add `player`'s next ships, from one row of legal positions per match."""
        rows = np.ascontiguousarray(positions, np.int16)
        engine.place_in_matches(self.arrays, player, which, rows)

    def fire(self, player: int, which: Ints, cells: Ints) -> tuple[Floats, Bools]:
        """Fire one shot of `player` per match. Return the rewards, and which shots were illegal."""
        if self._log is not None:
            boards = player * self.count + which
            shots = self.boards["shots"][boards]  # so an illegal call is overwritten by the next
            room = shots < self.rules.cells
            self._log[boards[room], shots[room]] = cells[room]
        rewards, illegal = np.zeros(len(which)), np.zeros(len(which), np.bool_)
        engine.step_matches(self.arrays, self.matches, player, which, cells, rewards, illegal)
        return rewards, illegal

    def keep_log(self) -> None:
        """Keep the order of the shots from now on, which `layout_and_shots` needs."""
        self._log = np.zeros(self.ship_at.shape, np.int16)

    def layout_and_shots(self, player: int, match: int) -> tuple[Ints, Ints]:
        """Return the layout that `player` fired at, and its shots in order. It needs `keep_log`."""
        assert self._log is not None
        board = player * self.count + match
        shots = self._log[board, : self.boards["shots"][board]]
        return self.layouts(1 - player)[match].astype(np.int64), shots.astype(np.int64)
