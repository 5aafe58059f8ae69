"""Playing a shot out to the end of the game in every layout that remains.

Layouts that give the same answers are played together, so a playout is a tree that splits a list
of layouts and needs no further inference.
"""

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.jit import kernel

from .evidence import Evidence

MAX_LAYOUTS = 1_000
MAX_COMBINATIONS = 1_000_000  # of single ships' positions, which bounds the work of listing
CANDIDATES = 4
CANDIDATE_GAP = 0.15  # shots

TOP, LEFT, BOTTOM, RIGHT, HITS = range(5)  # the columns of a table of positions
CLOSED = -1
WATER = 0  # in a listed layout, ship `i` is `i + 1`
MISS, PLAIN_HIT, NAMED = range(3)  # ship `i` answers `NAMED + 2 * i`, plus one if it sinks
OFF_PLAN = 4  # a hunt leaves its plan only for a cell this many times as likely


@kernel
def play_out_best(
    saved: Floats,
    chances: Floats,
    counts: Ints,
    planned: Bools,
    evidence: Evidence,
    named_hits: bool,
) -> None:
    """Where few layouts remain, play the best cells out and add the misses they avoid to `saved`.

    The first judgement still counts, since playouts follow a cruder policy than the expert's own.

    Args:
        saved: The shots that each cell seems to save, `(batch, rows, cols)`.
        chances: The chance of each position.
        counts: The number of layouts, or zero if unknown.
        planned: The cells of the hunt for a two-cell ship.
        evidence: The observations.
        named_hits: Whether a plain hit names its ship.
    """
    _, is_open, hit, lengths, margin = evidence
    for game, count in enumerate(counts):
        if not 1 < count <= MAX_LAYOUTS:
            continue
        judged = saved[game].ravel()
        cells = _candidates(judged)
        table, sizes = _tabulate(chances[game], hit[game], lengths)
        if len(cells) == 1 or np.prod(sizes.astype(np.float64)) > MAX_COMBINATIONS:
            continue
        columns, preferred = _number_cells(is_open[game], planned[game])
        layouts = np.zeros((count, len(preferred)), np.int8)
        _list_layouts(table, sizes, int(np.count_nonzero(hit[game])), margin, columns, layouts)
        misses = [
            _play_out(layouts, columns.ravel()[cell], preferred, lengths, named_hits)
            for cell in cells
        ]
        for index, cell in enumerate(cells):
            judged[cell] += max(misses) - misses[index]


@kernel
def _candidates(saved: Floats) -> list[int]:
    """Return the best few cells that are close to the very best."""
    left = saved.copy()
    cells = [int(left.argmax())]
    while len(cells) < CANDIDATES:
        left[cells[-1]] = -np.inf
        if left[left.argmax()] <= saved[cells[0]] - CANDIDATE_GAP:
            break
        cells.append(int(left.argmax()))
    return cells


@kernel
def _number_cells(is_open: Bools, planned: Bools) -> tuple[Ints, Bools]:
    """Give each open cell a column in the list of layouts, and rearrange `planned` to match."""
    columns, preferred = np.full(is_open.shape, CLOSED), np.empty(is_open.size, np.bool_)
    width = 0
    for row, col in np.ndindex(is_open.shape):
        if is_open[row, col]:
            columns[row, col], preferred[width] = width, planned[row, col]
            width += 1
    return columns, preferred[:width]


@kernel
def _list_layouts(
    table: Ints, sizes: Ints, hits: int, margin: int, columns: Ints, layouts: Bytes
) -> None:
    """Fill `layouts`, which has a row for each that remains, with the ship on each open cell."""
    ships = len(sizes)
    # The ships before `ship` must cover `needed[ship]` hits, since the others can cover no more.
    needed = np.full(ships + 1, hits)
    for ship in range(ships - 1, -1, -1):
        needed[ship] = needed[ship + 1] - max(table[ship, : sizes[ship], HITS])
    choices, covered = np.full(ships, -1), np.full(ships + 1, 0)
    ship = listed = 0
    while listed < len(layouts):
        choices[ship] += 1
        if choices[ship] == sizes[ship]:
            choices[ship] = -1
            ship -= 1
            continue
        covered[ship + 1] = covered[ship] + table[ship, choices[ship], HITS]
        if covered[ship + 1] < needed[ship + 1] or _clashes(table, choices, ship, margin):
            continue
        if ship + 1 < ships:
            ship += 1
        else:
            _paint(table, choices, columns, layouts[listed])
            listed += 1


@kernel
def _tabulate(chances: Floats, hit: Bools, lengths: Ints) -> tuple[Ints, Ints]:
    """Return a table of each ship's possible positions, and how many each has."""
    ships, _, rows, cols = chances.shape
    table, sizes = np.empty((ships, 2 * rows * cols, HITS + 1), np.int64), np.full(ships, 0)
    for ship, down, top, left in np.ndindex(ships, 2, rows, cols):
        if chances[ship, down, top, left]:
            hits = 0
            for part in range(lengths[ship]):
                bottom, right = top + part * down, left + part * (1 - down)
                hits += hit[bottom, right]
            for column, value in enumerate((top, left, bottom, right, hits)):
                table[ship, sizes[ship], column] = value
            sizes[ship] += 1
    return table, sizes


@kernel
def _clashes(table: Ints, choices: Ints, ship: int, margin: int) -> bool:
    """Say whether a ship's chosen position clashes with that of a ship before it."""
    mine, clash = choices[ship], False
    for other in range(ship):
        theirs = choices[other]
        clash |= (
            (table[ship, mine, TOP] <= table[other, theirs, BOTTOM] + margin)
            & (table[other, theirs, TOP] <= table[ship, mine, BOTTOM] + margin)
            & (table[ship, mine, LEFT] <= table[other, theirs, RIGHT] + margin)
            & (table[other, theirs, LEFT] <= table[ship, mine, RIGHT] + margin)
        )
    return clash


@kernel
def _paint(table: Ints, choices: Ints, columns: Ints, layout: Bytes) -> None:
    for ship, choice in enumerate(choices):
        for row in range(table[ship, choice, TOP], table[ship, choice, BOTTOM] + 1):
            for col in range(table[ship, choice, LEFT], table[ship, choice, RIGHT] + 1):
                if columns[row, col] != CLOSED:
                    layout[columns[row, col]] = ship + 1


@kernel
def _play_out(layouts: Bytes, first: int, planned: Bools, lengths: Ints, named_hits: bool) -> float:
    """Return the mean misses to come if column `first` is the next shot and likely cells follow.

    While no ship is wounded and a two-cell ship is afloat, `planned` columns are preferred.
    """
    layouts, (count, width) = layouts.copy(), layouts.shape
    health = np.zeros((count, len(lengths) + 1), np.int8)
    for row, column in np.ndindex(count, width):
        health[row, layouts[row, column]] += 1
    # A group is a run of `order`. Each is played until it is one layout, which misses no more.
    order, answers, tally = np.arange(count), np.full(count, MISS), np.zeros(width, np.int32)
    stops, start, misses = np.full(count, count), 0, 0
    while start < count:
        stop, shot = stops[start], first
        if first < 0 and stop - start > 1:
            hunting = _hunts_a_two(health, order[start], lengths)
            shot = _likeliest(layouts, order, start, stop, planned, hunting, tally)
        if shot < 0:
            start = stop
            continue
        for row in range(start, stop):
            answers[row] = _fire(layouts, health, order[row], shot, named_hits)
            misses += answers[row] == MISS
        _split(order, answers, start, stop, stops)
        first = -1
    return float(misses / count)


@kernel
def _hunts_a_two(health: Bytes, layout: int, lengths: Ints) -> bool:
    """Say whether a two-cell ship is afloat and none is wounded, which the shooter can tell."""
    two_afloat = wounded = False
    for ship in range(len(lengths)):
        two_afloat |= health[layout, ship + 1] == lengths[ship] == 2
        wounded |= 0 < health[layout, ship + 1] < lengths[ship]
    return two_afloat and not wounded


@kernel
def _likeliest(
    layouts: Bytes, order: Ints, start: int, stop: int, planned: Bools, hunting: bool, tally: Ints
) -> int:
    """Return the column that most of a group's layouts cover, or -1 if their game is over."""
    tally.fill(0)
    for row in range(start, stop):
        layout = order[row]
        for column in range(len(tally)):
            tally[column] += layouts[layout, column] != WATER
    best, most = -1, 0
    for column in range(len(tally)):
        votes = tally[column] * (OFF_PLAN if hunting and planned[column] else 1)
        if votes > most:
            best, most = column, votes
    return best


@kernel
def _fire(layouts: Bytes, health: Bytes, layout: int, column: int, named_hits: bool) -> int:
    """Shoot a cell out of one layout, and return what the shooter would be told."""
    owner = layouts[layout, column]
    layouts[layout, column] = WATER
    health[layout, owner] -= 1
    sinks = health[layout, owner] == 0
    if owner == WATER:
        return MISS
    return NAMED + 2 * (owner - 1) + sinks if sinks or named_hits else PLAIN_HIT


@kernel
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
