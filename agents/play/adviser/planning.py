"""Asking any agent for its next turn in a game that it did not play."""

import math
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

import numpy as np

from battleship_env import DuelPlane, Outcome, Plane, Report
from battleship_env.calls import Call
from battleship_env.observation import observation_shape
from battleship_env.players import Player
from battleship_env.sides import Runner
from battleship_env.tracking import Tracker
from battleship_env.views import Sight


def next_turn(player: Player, tracker: Tracker, volley_ends: Sequence[int]) -> tuple[int, ...]:
    """Return the cells that an agent would call now, the same however often it is asked.

    Args:
        player: The agent. One with a state is first shown each earlier position.
        tracker: The answers so far.
        volley_ends: The number of answers after each volley that was not of the present size.
    """
    ends = extend_volleys(volley_ends, len(tracker.reports), tracker.volley, tracker.volley)
    volleys = [tracker.reports[start:end] for start, end in pairwise((0, *ends))]
    rng = np.random.default_rng(0)
    runner = Runner.resume(player, _history(tracker, volleys, len(volley_ends)), rng)
    tracker, cells = deepcopy(tracker), list[int]()
    for left in range(tracker.shots_left, 0, -1):
        cells.append(runner.call(_sight(tracker, volleys[-1] if volleys else []), rng))
        if left > 1:
            tracker.add(Call(cells[-1]))
    return tuple(cells)


def extend_volleys(ends: Sequence[int], answers: int, most: int, least: int) -> tuple[int, ...]:
    """Split the answers after `ends` into volleys that shrink from `most` to `least` shots.

    Answers do not say when a ship was lost, so each is taken to be lost as late as it can be.
    Where the count does not come out, the last volley is short.
    """
    ends = [0, *ends]
    while left := answers - ends[-1]:
        size = min(most, left - (math.ceil(left / most) - 1) * least)
        ends.append(ends[-1] + (size if size >= least else min(most, left)))
    return tuple(ends[1:])


def _history(
    tracker: Tracker, volleys: list[list[Report]], resized: int
) -> Iterator[tuple[Sight, int]]:
    """Yield each position in which a cell was called, and that cell."""
    answered = Tracker(tracker.rules, tracker.volley)
    for index, volley in enumerate(volleys):
        size = len(volley) if index < resized else tracker.volley
        if size != answered.volley:
            answered = with_volley(answered, size)
        # A true miss on known water is a shot that no game has.
        is_open = answered.observation()[Plane.OPEN].ravel()
        cells, calling = [each.cell for each in volley if is_open[each.cell]], deepcopy(answered)
        for cell in cells:
            yield _sight(calling, volleys[index - 1] if index else []), cell
            if cell != cells[-1]:
                calling.add(Call(cell))
        answered.read(volley)


def with_volley(tracker: Tracker, volley: int, answers: int | None = None) -> Tracker:
    """Return a tracker with another size of volley, or with only the first few answers."""
    resized = Tracker(tracker.rules, volley)
    resized.read(tracker.heard()[:answers])
    return resized


def _sight(tracker: Tracker, last_volley: list[Report]) -> Sight:
    """Return what an agent is shown. Under salvo, one miss on its own grid says that it is a duel.

    An agent that nobody fires at plays for few shots. At a table it must silence guns instead.
    """
    sight, rules = tracker.sight(), tracker.rules
    if not (rules.has_volleys and last_volley):
        return sight
    planes, boards, size = sight.planes.copy(), sight.boards.copy(), len(last_volley)
    own_ships = planes[0, observation_shape(rules)[0] : DuelPlane.PLACING]
    planes[0, DuelPlane.INCOMING, np.flatnonzero(~own_ships.any(axis=0))[:1]] = 1
    if not planes[0, Plane.CALLED].any():  # the tracker took these answers one by one
        boards["answered"] = size
        boards["volley"][0, :size] = [each.cell for each in last_volley]
        boards["outcomes"][0, :size] = [list(Outcome).index(each.outcome) for each in last_volley]
    return sight._replace(planes=planes, boards=boards)
