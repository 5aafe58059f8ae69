"""An agent as a policy for an environment that its user steps.

The runner needs an `InfoState`, and here there are only observations. So this works out from them
when a game begins, which ship is to be placed, and what the last calls were.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NOBODY, Bools, Bytes, Ints, Records
from ..core.engine import BOARD, MISSED, SANK, STRUCK
from ..core.observation import DuelPlane, Plane
from ..core.views import InfoState, View, view_shape
from ..errors import InputError
from ..formats.arguments import Seed, checked
from ..rules import MAX_SHIPS, RulesLike, as_rules, describe_rules
from .player import Player, as_player
from .protocols import Agent
from .runner import Runner


@checked
def take_seat(
    agent: Agent, rules: RulesLike | None = None, seed: Seed | None = None
) -> "EnvPolicy":
    """Return a function from an environment's observation to the agent's action.

    It works for one game, a batch, or one seat of `aec_env`. With `place_ships=True` it first
    places a fleet from the agent's placer. It shows the agent the view that it declares, and keeps
    its state within each game, so use one for each seat, and ask it once for every step.

    The views `last-shot` and `hit-only` hold no mask. Where the environment shows one of them, call
    the function as `seat(observation, info["action_mask"])`.

    Args:
        agent: Any agent, such as one from `battleship_agents.load`.
        rules: The environment's rules. The default is the agent's own, or else classic.
        seed: Seeds the agent's fleets and shots.
    """
    chosen = as_rules(rules or getattr(agent, "rules", None) or "classic")
    return EnvPolicy(as_player(agent, chosen), np.random.default_rng(seed))


class EnvPolicy:
    """What `take_seat` returns: a `Runner` with a slot for each row of the observations."""

    def __init__(self, player: Player, rng: np.random.Generator) -> None:
        self._player, self._rng = player, rng
        self._make_room(0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_runner": state.pop("_side", None)} | state)  # as in release 0.2

    def __call__(
        self, observation: ArrayLike | Mapping[str, ArrayLike], mask: ArrayLike | None = None
    ) -> Any:
        """Return the action for one observation, or an array of them for a batch."""
        if isinstance(observation, Mapping):
            return self(observation["observation"], observation.get("action_mask", mask))
        given = np.asarray(observation)
        batch = self._batch(given)
        if len(batch) != len(self._begun):
            self._make_room(len(batch))
        if batch.ndim == 2:
            actions = self._act_as_shown(batch, self._masks(mask, given))
        else:
            actions = self._act_on_planes(batch.reshape(*batch.shape[:2], -1))
        return actions if given.ndim == batch.ndim else int(actions[0])

    def _make_room(self, count: int) -> None:
        self._runner, self._begun = Runner(self._player, count), np.zeros(count, np.bool_)
        self._layouts: Ints = np.zeros((count, len(self._player.rules.fleet)), np.int64)
        self._boards = np.zeros(count, BOARD)  # of which only the seat's own calls are filled in

    def _batch(self, given: Bytes) -> Bytes:
        """Return checked observations with a batch axis. Any view can be worked out from planes."""
        rules, view = self._player.rules, self._player.observation_view
        for source in (view, View.DUEL, view if view.has_planes else View.BOARD):
            shape = view_shape(source, rules)
            if shape in (given.shape, given.shape[1:]):
                if ((given != 0) & (given != 1)).any():
                    raise InputError("an observation must hold only 0 and 1")
                return np.ascontiguousarray(given, np.int8).reshape(-1, *shape)
        raise InputError(
            f"an agent of the {view} view under {describe_rules(rules)} rules needs "
            f"observations of shape {view_shape(view, rules)}, not {given.shape}"
        )

    def _masks(self, mask: ArrayLike | None, given: Bytes) -> Bools:
        shape = (*given.shape[:-1], self._player.rules.cells)
        if mask is None or np.shape(mask) != shape:
            raise InputError(
                f"the {self._player.observation_view} view holds no mask, so pass "
                f"info['action_mask'] after the observation, with shape {shape}"
            )
        return np.asarray(mask, np.bool_).reshape(-1, shape[-1])

    def _act_as_shown(self, shown: Bytes, masks: Bools) -> Ints:
        """Act on `(games, size)` of a flat view, in which a game begins with no cell shown."""
        rules = self._player.rules
        firing, fresh = masks.sum(axis=1) > 0, shown[:, : rules.cells].sum(axis=1) == 0
        return self._fire(_AsShown(rules, shown, self._boards, masks), firing, fresh)

    def _act_on_planes(self, planes: Bytes) -> Ints:
        """Act on `(games, planes, cells)`: place the next ship where one is due, or else fire."""
        player, rules = self._player, self._player.rules
        is_open, placing = planes[:, Plane.OPEN], np.zeros(len(planes), np.bool_)
        positions = np.zeros(len(planes), np.int64)
        if planes.shape[1] == view_shape(View.DUEL, rules)[0]:
            ship = planes[:, DuelPlane.PLACING].argmax(axis=1)
            placing = planes[:, DuelPlane.PLACING].max(axis=1) > 0
            if (new := placing & (ship == 0)).any():
                self._layouts[new] = player.deal(int(new.sum()), self._rng)
            positions[placing] = self._layouts[placing, ship[placing]]
        # A batch also asks about games that are over, and then ignores the answer.
        firing = ~placing & is_open.any(1) & planes[:, Plane.AFLOAT].any(1)
        fresh, follows_calls = is_open.all(1) | ~self._begun, not player.observation_view.has_planes
        if follows_calls:
            _note_answers(self._boards, planes, fresh)
        cells = self._fire(InfoState(rules, planes, self._boards), firing, fresh)
        if follows_calls:
            _note_calls(self._boards, planes, cells, firing)
        return np.where(placing, positions, cells)

    def _fire(self, info_state: InfoState, firing: Bools, fresh: Bools) -> Ints:
        self._runner.begin(np.flatnonzero(firing & (fresh | ~self._begun)), self._rng)
        self._begun |= firing
        cells = np.zeros(len(firing), np.int64)
        if firing.any():
            cells[firing] = self._runner.choose(info_state, np.flatnonzero(firing), self._rng)
        return cells


class _AsShown(InfoState):
    """Holds, in place of planes, finished observations of the one view that will be asked for."""

    def show(self, view: View, which: Ints | slice) -> Bytes:
        return self.planes[which]


def _note_calls(boards: Records, planes: Bytes, cells: Ints, firing: Bools) -> None:
    """Keep the seat's calls as the engine does, since the planes do not say which came last."""
    rows, has_room = np.flatnonzero(firing), boards["called"] < MAX_SHIPS
    boards["last_call"][rows] = cells[rows]
    rows = rows[(planes[rows, Plane.OPEN, cells[rows]] != 0) & has_room[rows]]
    boards["volley"][rows, boards["called"][rows]] = cells[rows]
    boards["called"][rows] += 1


def _note_answers(boards: Records, planes: Bytes, fresh: Bools) -> None:
    """Read the answers to the seat's calls off the planes, once their volley is complete."""
    boards["last_call"][fresh], boards["called"][fresh] = NOBODY, 0
    boards["answered"] = boards["called"] * ~planes[:, Plane.CALLED].any(axis=1)
    boards["called"] -= boards["answered"]
    hit, sank = (
        np.take_along_axis(planes[:, plane], boards["volley"], axis=1) != 0
        for plane in (Plane.HIT, Plane.SINKING)
    )
    boards["outcomes"] = np.select([sank, hit], [SANK, STRUCK], MISSED)
