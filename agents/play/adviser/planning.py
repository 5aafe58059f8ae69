"""Asking any agent for its next turn in a game that it did not play."""

from copy import deepcopy

import numpy as np

from battleship_env import DuelPlane
from battleship_env.calls import Call
from battleship_env.observation import observation_shape
from battleship_env.players import Player
from battleship_env.sides import Side
from battleship_env.tracking import Tracker
from battleship_env.views import Sight

_ONLY = np.zeros(1, np.int64)


def next_turn(player: Player, tracker: Tracker) -> tuple[int, ...]:
    """Return the cells that an agent would call now, the same however often it is asked."""
    side, rng = Side(player, 1), np.random.default_rng(0)
    side.begin(_ONLY, rng)
    if player.has_state:
        _catch_up(side, tracker, rng)
    tracker, cells = deepcopy(tracker), list[int]()
    for left in range(tracker.shots_left, 0, -1):
        chosen = side.choose(sight := _sight(tracker), _ONLY, rng)
        side.refuse_closed(chosen, ~sight.masks(_ONLY)[0, chosen])
        cells.append(int(chosen[0]))
        if left > 1:
            tracker.add(Call(cells[-1]))
    return tuple(cells)


def _sight(tracker: Tracker) -> Sight:
    """Return what an agent is shown. Under salvo, one miss on its own grid says that it is a duel.

    An agent that nobody fires at plays for few shots. At a table it must silence guns instead.
    """
    sight, rules = tracker.sight(), tracker.rules
    if not (rules.salvo and tracker.reports):
        return sight
    planes = sight.planes.copy()
    own_ships = planes[0, observation_shape(rules)[0] : DuelPlane.PLACING]
    planes[0, DuelPlane.INCOMING, np.flatnonzero(~own_ships.any(axis=0))[:1]] = 1
    return sight._replace(planes=planes)


def _catch_up(side: Side, tracker: Tracker, rng: np.random.Generator) -> None:
    """Show an agent with a state each earlier position, masked to the shot that was taken."""
    earlier = Tracker(tracker.rules, tracker.volley)
    for report in tracker.reports:
        taken = np.arange(tracker.rules.cells)[None] == report.cell
        side.choose(_sight(earlier)._replace(allowed=taken), _ONLY, rng)
        earlier.read([report])
