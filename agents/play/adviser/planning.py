"""Asking any agent for its next turn in a game that it did not play."""

from copy import deepcopy

import numpy as np

from battleship_env.calls import Call
from battleship_env.players import Player
from battleship_env.sides import Side
from battleship_env.tracking import Tracker

_ONLY = np.zeros(1, np.int64)


def next_turn(player: Player, tracker: Tracker) -> tuple[int, ...]:
    """Return the cells that an agent would call now, the same however often it is asked."""
    side, rng = Side(player, 1), np.random.default_rng(0)
    side.begin(_ONLY, rng)
    if player.has_state:
        _catch_up(side, tracker, rng)
    tracker, cells = deepcopy(tracker), list[int]()
    for left in range(tracker.shots_left, 0, -1):
        chosen = side.choose(sight := tracker.sight(), _ONLY, rng)
        side.refuse_closed(chosen, ~sight.masks(_ONLY)[0, chosen])
        cells.append(int(chosen[0]))
        if left > 1:
            tracker.add(Call(cells[-1]))
    return tuple(cells)


def _catch_up(side: Side, tracker: Tracker, rng: np.random.Generator) -> None:
    """Show an agent with a state each earlier position, masked to the shot that was taken."""
    earlier = Tracker(tracker.rules, tracker.volley)
    for report in tracker.reports:
        taken = np.arange(tracker.rules.cells)[None] == report.cell
        side.choose(earlier.sight()._replace(allowed=taken), _ONLY, rng)
        earlier.read([report])
