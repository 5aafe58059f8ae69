"""Seating an agent at an environment that someone else steps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Bytes, Ints
from .dealing import uniform_placer
from .engine import BOARD
from .errors import InputError
from .observation import DuelPlane, Plane
from .placers import draw_layouts
from .players import Player, as_player
from .protocols import Agent
from .rules import RulesLike, as_rules, describe_rules
from .sides import Side
from .views import Sight, View, view_shape


def take_seat(agent: Agent, rules: RulesLike | None = None, seed: int | None = None) -> "Seated":
    """Return a function from an environment's observation to the agent's action.

    It works for one game, a batch, or one seat of `aec_env`. With `place_ships=True` it first
    places a fleet from the agent's placer. It shows the agent the view that it declares, and keeps
    its state within each game, so use one for each seat, and ask it once for every step.

    Args:
        agent: Any agent, such as one from `battleship_agents.load`.
        rules: The environment's rules. The default is the agent's own, or else classic.
        seed: Seeds the agent's fleets and shots.
    """
    chosen = as_rules(rules or getattr(agent, "rules", None) or "classic")
    return Seated(as_player(agent, chosen), np.random.default_rng(seed))


class Seated:
    """An agent in its seat. It tells from an observation alone when a new game has begun."""

    def __init__(self, player: Player, rng: np.random.Generator) -> None:
        self._player, self._rng = player, rng
        self._side = Side(player, 0)
        self._layouts: Ints = np.zeros((0, len(player.rules.fleet)), np.int64)
        self._begun = np.zeros(0, np.bool_)

    def __call__(self, observation: ArrayLike | Mapping[str, ArrayLike]) -> Any:
        """Return the action for one observation, or an array of them for a batch."""
        given = np.asarray(
            observation["observation"] if isinstance(observation, Mapping) else observation
        )
        actions = self._act(self._planes(given))
        return actions if given.ndim == 4 else int(actions[0])

    def _planes(self, given: Bytes) -> Bytes:
        rules, view = self._player.rules, self._player.observation_view
        shapes = {view_shape(View.DUEL, rules), view_shape(view, rules)}
        if given.ndim > 4 or given.shape[-3:] not in shapes:
            raise InputError(
                f"an agent of the {view} view under {describe_rules(rules)} rules needs "
                f"observations of shape {view_shape(view, rules)}, not {given.shape}"
            )
        if ((given != 0) & (given != 1)).any():
            raise InputError("an observation must hold only 0 and 1")
        return np.ascontiguousarray(given, np.int8).reshape(-1, given.shape[-3], rules.cells)

    def _act(self, planes: Bytes) -> Ints:
        player, rules, count = self._player, self._player.rules, len(planes)
        if count != len(self._layouts):
            self._side, self._begun = Side(player, count), np.zeros(count, np.bool_)
            self._layouts = np.zeros((count, len(rules.fleet)), np.int64)
        actions = np.zeros(count, np.int64)
        placing: Bools = np.zeros(count, np.bool_)
        if planes.shape[1] == view_shape(View.DUEL, rules)[0]:
            ship = planes[:, DuelPlane.PLACING].argmax(axis=1)
            placing = planes[:, DuelPlane.PLACING].max(axis=1) > 0
            if (new := placing & (ship == 0)).any():
                placer = player.placer or uniform_placer(rules)
                self._layouts[new] = draw_layouts(placer, rules, int(new.sum()), self._rng)
            actions[placing] = self._layouts[placing, ship[placing]]
        # A batch also asks about games that are over, and then ignores the answer.
        is_open = planes[:, Plane.OPEN]
        firing = ~placing & is_open.any(1) & planes[:, Plane.AFLOAT].any(1)
        self._side.begin(np.flatnonzero(firing & (is_open.all(1) | ~self._begun)), self._rng)
        self._begun |= firing
        if firing.any():
            sight = Sight(rules, planes, np.zeros(count, BOARD))
            actions[firing] = self._side.choose(sight, np.flatnonzero(firing), self._rng)
        return actions
