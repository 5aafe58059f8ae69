"""Asking any agent for its next turn in a game that it did not play."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise

import numpy as np

from battleship_env import DuelPlane, Outcome, Plane, Report
from battleship_env.internal import Call, InfoState, Player, Runner, Tracker, observation_shape

from .answers import Answers


def next_turn(player: Player, answers: Answers) -> tuple[int, ...]:
    """Return the cells that an agent would call now, the same however often it is asked."""
    rng, volleys = np.random.default_rng(0), answers.volleys()
    runner = Runner.resume(player, _calls(answers), rng)
    tracker, cells = deepcopy(answers.tracker), list[int]()
    for left in range(tracker.shots_left, 0, -1):
        cells.append(runner.call(_info_state(tracker, volleys[-1] if volleys else []), rng))
        if left > 1:
            tracker.add(Call(cells[-1]))
    return tuple(cells)


def _calls(answers: Answers) -> Iterator[tuple[InfoState, int]]:
    """Yield each cell that was called, after what was known then: volleys are answered whole."""
    answered = Tracker(answers.tracker.rules)
    for index, (previous, volley) in enumerate(pairwise([[], *answers.volleys()])):
        size = len(volley) if index < len(answers.volley_ends) else answers.tracker.volley
        if size != answered.volley:
            answered = Answers(answered).extended((), size).tracker
        # A true miss on known water is a shot that no game has.
        is_open = answered.observation()[Plane.OPEN].ravel()
        cells, calling = [each.cell for each in volley if is_open[each.cell]], deepcopy(answered)
        for cell in cells:
            yield _info_state(calling, previous), cell
            if cell != cells[-1]:
                calling.add(Call(cell))
        answered.read(volley)


def _info_state(tracker: Tracker, last_volley: list[Report]) -> InfoState:
    """Return what an agent is shown. Under salvo, one miss on its own grid says that it is a duel.

    An agent that nobody fires at plays for few shots. In a duel it sinks ships early, to shrink
    the enemy's volleys.
    """
    info_state, rules = tracker.info_state(), tracker.rules
    if not (rules.has_volleys and last_volley):
        return info_state
    planes, boards, size = info_state.planes.copy(), info_state.boards.copy(), len(last_volley)
    own_ships = planes[0, observation_shape(rules)[0] : DuelPlane.PLACING]
    planes[0, DuelPlane.INCOMING, np.flatnonzero(~own_ships.any(axis=0))[:1]] = rules.volley_shrinks
    if not planes[0, Plane.CALLED].any():  # the tracker took these answers one by one
        boards["answered"] = size
        boards["volley"][0, :size] = [each.cell for each in last_volley]
        boards["outcomes"][0, :size] = [list(Outcome).index(each.outcome) for each in last_volley]
    return info_state._replace(planes=planes, boards=boards)
