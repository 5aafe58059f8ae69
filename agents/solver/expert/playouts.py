"""Exhaustive playouts: a shot is played to the end of the game in every layout that remains.

Layouts that give the same answers are played together, so a playout is a tree that splits a list
of layouts and needs no further inference. A listed layout has a column for each open cell that may
hold a ship, with `WATER` or `i + 1` for ship `i`.
"""

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import WATER, Bools, Bytes, Floats, Ints
from battleship_env.internal import clash, kernel, lean_kernel, placements

from ..evidence import Evidence, as_actions
from .features import Features

MAX_LAYOUTS = 1_000
MAX_COMBINATIONS = 1_000_000  # of single ships' positions, which bounds the work of listing
CANDIDATES = 4
CANDIDATE_GAP = 0.12  # shots
PLANNED = 0.4  # a hunt for a two-cell ship prefers the cells that are planned at least this surely
OFF_PLAN = 4  # and leaves its plan only for a cell this many times as likely

HULL, BERTH, BOW, STRIDE, HITS = range(5)  # the rows of a table of positions
CLOSED = -1
MISSED, PLAIN_HIT, SUNK, NAMED = range(4)  # answers. Those from `NAMED` on also name a ship
COLUMN_BITS = 10


def add_playouts(
    values: Floats,
    marginals: Floats,
    counts: Ints,
    features: Features,
    evidence: Evidence,
    hits: Ints,
    rules: Rules,
) -> None:
    """Where few layouts remain, play the best cells out and add the misses they avoid to `values`.

    The first estimate still counts, since playouts follow a cruder policy than the expert's own.
    `counts` holds each game's number of layouts, or zero if unknown, and `hits` its number of hits.
    """
    games, lengths = np.flatnonzero((counts > 1) & (counts <= MAX_LAYOUTS)), evidence.lengths
    if not len(games):
        return
    ranked = np.argsort(-values[games], axis=1, kind="stable")[:, :CANDIDATES]
    # A column for each possible position, sorted by game and ship.
    (index, ship, down, bow), width = (marginals[games] > 0).nonzero(), evidence.grid.width
    packed = placements(rules).packed[
        ship, as_actions(down * evidence.grid.size + bow, evidence.grid)
    ]
    covered = evidence.hits[games[index], ship, down, bow]
    table = np.array([*packed.T, bow, np.where(down, width, 1), covered])
    sizes = np.bincount(index * len(lengths) + ship).reshape(len(games), -1)
    stops = sizes.cumsum().reshape(sizes.shape)
    possible, planned = features.here("chance") > 0, features.here("long plan") > PLANNED
    # What each ship answers to a hit, and to the hit that sinks it.
    names = NAMED + np.arange(2 * len(lengths)).reshape(-1, 2)
    unnamed = PLAIN_HIT, SUNK if rules.announces_sinkings else PLAIN_HIT
    told = np.where([rules.named_hits, rules.names_sinkings], names, unnamed)
    for game, best, size, stop in zip(games, ranked, sizes, stops, strict=True):
        shots = best[values[game, best] > values[game, best[0]] - CANDIDATE_GAP]
        if len(shots) == 1 or size.prod(dtype=float) > MAX_COMBINATIONS:
            continue
        cells = possible[game].nonzero()[0]
        columns = np.full(evidence.grid.size, CLOSED)
        columns[cells] = np.arange(len(cells))
        layouts = np.zeros((counts[game], len(cells)), np.int8)
        _list_layouts(table, stop - size, stop, lengths, hits[game], columns, layouts)
        misses = _play_out(layouts, columns[shots], planned[game, cells], lengths, told)
        values[game, shots] += (misses.max() - misses) / counts[game]


@kernel
def _list_layouts(
    table: Ints, starts: Ints, stops: Ints, lengths: Ints, hits: int, columns: Ints, layouts: Bytes
) -> None:
    """Fill `layouts`, which has a row for each that remains, with the ship on each column.

    This is a backtracking search. Each ship chooses in `table` between its `starts` and `stops`.
    """
    ships = len(lengths)
    choices = starts - 1
    covered, needed = np.zeros(ships + 1, np.int64), np.zeros(ships + 1, np.int64)
    # The ships before `ship` must cover `needed[ship]` hits, since the others can cover no more.
    needed[ships] = hits
    for ship in range(ships - 1, -1, -1):
        most = 0
        for choice in range(starts[ship], stops[ship]):
            most = max(most, table[HITS, choice])
        needed[ship] = needed[ship + 1] - most
    ship = listed = 0
    while ship >= 0 and listed < len(layouts):
        choices[ship] += 1
        choice = choices[ship]
        if choice == stops[ship]:
            ship -= 1
            continue
        covered[ship + 1] = covered[ship] + table[HITS, choice]
        fits = covered[ship + 1] >= needed[ship + 1]
        for other in range(ship if fits else 0):
            fits &= not clash(table[HULL, choice], table[BERTH, choices[other]])
        if fits and ship + 1 < ships:
            ship += 1
            choices[ship] = starts[ship] - 1
        elif fits:
            for owner in range(ships):
                bow, stride = table[BOW, choices[owner]], table[STRIDE, choices[owner]]
                for part in range(lengths[owner]):
                    column = columns[bow + part * stride]
                    if column != CLOSED:
                        layouts[listed, column] = owner + 1
            listed += 1


@kernel
def _play_out(listed: Bytes, firsts: Ints, planned: Bools, lengths: Ints, told: Ints) -> Ints:
    """Return the misses to come in all layouts, if each column of `firsts` is the next shot.

    Each later shot is at the column that most layouts with the same answers cover. While no ship is
    wounded and a two-cell ship is afloat, `planned` columns are preferred.
    """
    count, width = listed.shape
    layouts = np.empty((count, width), np.int8)
    health = np.empty((count, len(lengths) + 1), np.int8)
    order, answers = np.zeros(count, np.int64), np.zeros(count, np.int64)
    stops, misses = np.zeros(count, np.int64), np.zeros(len(firsts), np.int64)
    tally = np.empty(width, np.int32)
    for trial in range(len(firsts)):
        for row in range(count):
            order[row], stops[row] = row, count
            for owner in range(health.shape[1]):
                health[row, owner] = 0
            for column in range(width):
                owner = listed[row, column]
                layouts[row, column] = owner
                if owner != WATER:
                    health[row, owner] += 1
        # A group is a run of `order`. Each is played until it is one layout, which misses no more.
        shot, start = firsts[trial], int(np.int64(0))  # a literal 0 would compile callees twice
        while start < count:
            stop = stops[start]
            if shot == CLOSED and stop - start > 1:
                hunting = _hunts_a_two(health[order[start]], lengths)
                shot = _likeliest(layouts, order[start:stop], planned, hunting, tally)
            if shot == CLOSED:
                start = stop
                continue
            for row in range(start, stop):
                answers[row] = _fire(layouts[order[row]], health[order[row]], shot, told)
                misses[trial] += answers[row] == MISSED
            _split(order, answers, start, stop, stops)
            shot = CLOSED
    return misses


@lean_kernel
def _hunts_a_two(health: Bytes, lengths: Ints) -> bool:
    """Say whether a two-cell ship is afloat and none is wounded."""
    two_afloat = wounded = False
    for ship in range(len(lengths)):
        two_afloat |= health[ship + 1] == lengths[ship] == 2
        wounded |= 0 < health[ship + 1] < lengths[ship]
    return two_afloat and not wounded


@lean_kernel
def _likeliest(layouts: Bytes, group: Ints, planned: Bools, hunting: bool, tally: Ints) -> int:
    """Return the column that most of a group's layouts cover, or `CLOSED` if their game is over."""
    for column in range(len(tally)):
        tally[column] = 0
    for layout in group:
        for column in range(len(tally)):
            tally[column] += layouts[layout, column] != WATER
    best = 0  # the votes, with the column in the bits below them
    for column in range(len(tally)):
        votes = int(tally[column]) * (OFF_PLAN if hunting & planned[column] else 1)
        best = max(best, votes << COLUMN_BITS | column)
    return best % (1 << COLUMN_BITS) if best >> COLUMN_BITS else CLOSED


@lean_kernel
def _fire(layout: Bytes, health: Bytes, column: int, told: Ints) -> int:
    """Shoot a cell out of one layout, and return what the shooter would be told."""
    owner = layout[column]
    if owner == WATER:
        return MISSED
    layout[column] = WATER
    health[owner] -= 1
    return int(told[owner - 1, int(health[owner] == 0)])


@lean_kernel
def _split(order: Ints, answers: Ints, start: int, stop: int, stops: Ints) -> None:
    """Reorder a group into one for each answer, and note at each one's start where it stops."""
    while start < stop:
        answer, split = answers[start], start
        for row in range(start, stop):
            alike = answers[row] == answer
            order[row], order[split] = order[split], order[row]
            answers[row], answers[split] = answers[split], answers[row]
            split += alike
        stops[start], start = split, split
