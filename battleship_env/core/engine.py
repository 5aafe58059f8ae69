"""The rules of firing, written once, as kernels over a batch of boards.

A board is one hidden fleet and what its shooter has learnt of it. Kernels take these `Arrays`:

    spec     (1,)                     SPEC: the rules and rewards
    boards   (boards,)                BOARD: counters and the current volley
    ship_at  (boards, cells)          the ship on each cell, or NOBODY; never shown to a shooter
    planes   (boards, planes, cells)  the observations, kept up to date shot by shot

A two-player match is a MATCH record and two boards: of `n` matches, player `p` of match `m` fires
at board `p * n + m`. Without salvo a volley is one shot, so every rule set takes the same path.
"""

from typing import Any

import numpy as np

from ..arrays import NOBODY, Bools, Bytes, Floats, Ints, Records
from ..rules import MAX_SHIPS, SINKINGS, Rules
from .geometry import box_at, clashing_bows, sunk_ship_bows
from .intrinsics import copy_row, prefetch
from .jit import lean_kernel
from .observation import (
    AFLOAT,
    CALLED,
    CLEARED,
    HIT,
    INCOMING,
    MISS,
    OPEN,
    PLACING,
    SHIPS,
    SHOTS_LEFT,
    SINKING,
)
from .rewards import Rewards

# Indices into `Rewards`. The first three also stand for the outcomes of a shot.
MISSED, STRUCK, SANK, WON, LOST, ILLEGAL = range(len(Rewards._fields))
SHOWN, NAMED, UNNAMED, SILENT = range(len(SINKINGS))
_LOOKAHEAD = 16  # games: enough work to hide a read from main memory


def _record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """Return a type whose elements have their fields as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


# The attributes of `Rules` that kernels read.
_NUMBERS = "rows", "cols", "max_volley"
_FLAGS = "touching", "named_hits", "extra_shot", "has_volleys", "volley_shrinks"
SPEC = _record(
    *((name, np.int32) for name in (*_NUMBERS, "ships", "max_steps", "sinkings", "turn_size")),
    *((name, np.bool_) for name in _FLAGS),
    ("lengths", np.int8, MAX_SHIPS),
    ("rewards", np.float64, len(Rewards._fields)),
)
BOARD = _record(
    # The counters are whole words: half a word that was just written is slow to read back.
    *((name, np.int32) for name in ("steps", "shots", "hits", "open", "placed", "afloat")),
    *((name, np.int32) for name in ("called", "shots_left")),
    ("last_call", np.int32),  # the newest cell called, even if it was closed, or NOBODY
    ("answered", np.int32),  # how many answers that call brought
    ("outcomes", np.int8, MAX_SHIPS),  # what was said of the last complete volley
    ("volley", np.int16, MAX_SHIPS),  # cells in the order called
    ("health", np.int8, MAX_SHIPS),  # cells of each ship not yet hit
    ("layout", np.int16, MAX_SHIPS),
)
MATCH = _record(("turn", np.int8), ("winner", np.int8))

Arrays = tuple[Records, Records, Bytes, Bytes]
Record = Any  # one element of an array of SPEC, BOARD or MATCH


def make_spec(rules: Rules, rewards: Rewards, max_steps: int) -> Records:
    """Pack the rules and rewards for the kernels."""
    spec = np.zeros(1, SPEC)
    for name in (*_NUMBERS, *_FLAGS):
        spec[name] = getattr(rules, name)
    spec["ships"], spec["max_steps"], spec["rewards"] = len(rules.fleet), max_steps, rewards
    spec["sinkings"], spec["turn_size"] = SINKINGS.index(rules.sinkings), rules.shots_per_turn or 1
    spec["lengths"][0, : len(rules.fleet)] = rules.lengths
    return spec


@lean_kernel
def _load_volley(rules: Record, board: Record, planes: Bytes, afloat: int) -> None:
    """Size the next volley of a shooter that has `afloat` ships left. With none it has no shot."""
    size = afloat if rules.volley_shrinks else rules.max_volley * (afloat > 0)
    board.shots_left = min(size, board.open)
    # Without salvo the plane is left alone for the whole game, which saves a cache miss a shot.
    if rules.has_volleys or board.shots == 0 or board.shots_left == 0:
        for shot in range(rules.max_volley):
            planes[SHOTS_LEFT, shot] = shot < board.shots_left


@lean_kernel
def _clear(rules: Record, board: Record, ship_at: Bytes, planes: Bytes) -> None:
    """Leave a board with no ship placed and no shot fired."""
    board.steps = board.shots = board.hits = board.placed = board.called = 0
    board.open, board.afloat = len(ship_at), rules.ships
    board.last_call, board.answered = NOBODY, 0
    for plane in range(len(planes)):
        for cell in range(len(ship_at)):
            planes[plane, cell] = 0
    for cell in range(len(ship_at)):
        ship_at[cell] = NOBODY
        planes[OPEN, cell] = 1
    for ship in range(rules.ships):
        board.health[ship] = rules.lengths[ship]
        planes[AFLOAT, ship] = 1
    _load_volley(rules, board, planes, rules.ships)


@lean_kernel
def _place_next(rules: Record, board: Record, ship_at: Bytes, position: int) -> None:
    ship = board.placed
    down = position >= len(ship_at)
    bow = position - len(ship_at) if down else position
    for part in range(rules.lengths[ship]):
        ship_at[bow + part * (rules.cols if down else 1)] = ship
    board.layout[ship] = position
    board.placed += 1


@lean_kernel
def _draw_ship(rules: Record, plane: Bytes, ship: int, position: int) -> None:
    down, bow = divmod(position, len(plane))
    for part in range(rules.lengths[ship]):
        plane[bow + part * (rules.cols if down else 1)] = 1


@lean_kernel
def _mark_candidates(rules: Record, planes: Bytes, slot: int, ship: int, cell: int) -> None:
    """Mark in `slot` the hits that could be `ship`'s if `cell` sank it, from public facts alone."""
    length, cols = np.int64(rules.lengths[ship]), np.int64(rules.cols)
    for down in range(2):
        bows = sunk_ship_bows(planes[HIT], planes[SINKING], np.int64(cell), down, length, cols)
        for bow in bows:
            for part in range(length):
                planes[SHIPS + slot, bow + part * bows.step] = 1


@lean_kernel
def _clear_water_around(rules: Record, board: Record, planes: Bytes, ship: int) -> None:
    down, bow = divmod(board.layout[ship], rules.rows * rules.cols)
    top, left = divmod(bow, rules.cols)
    box = box_at(down, top, left, rules.lengths[ship])
    top, left, bottom, right = clashing_bows(box, 0, 1, 1, rules.rows, rules.cols)
    for row in range(top, bottom + 1):
        for col in range(left, right + 1):
            cell = row * rules.cols + col
            if planes[OPEN, cell]:
                planes[OPEN, cell], planes[CLEARED, cell] = 0, 1
                board.open -= 1


@lean_kernel
def _announce_sinking(rules: Record, board: Record, planes: Bytes, cell: int, ship: int) -> int:
    """Show the shooter what the rules say of the sinking of `ship`, and return the outcome."""
    if rules.sinkings == SILENT:
        for each in range(rules.ships):
            planes[AFLOAT, each] = board.afloat > 0
        return STRUCK
    slot = rules.ships - board.afloat - 1 if rules.sinkings == UNNAMED else ship
    planes[SINKING, cell], planes[AFLOAT, slot] = 1, 0
    if rules.sinkings == SHOWN:
        _draw_ship(rules, planes[SHIPS + ship], ship, board.layout[ship])
    elif not rules.named_hits:
        for suspect in range(rules.ships):
            if suspect == ship or rules.sinkings == UNNAMED:
                _mark_candidates(rules, planes, slot, suspect, cell)
    if not rules.touching:  # then the line of hits is the ship, so this tells nothing new
        _clear_water_around(rules, board, planes, ship)
    return SANK


@lean_kernel
def _answer(rules: Record, board: Record, planes: Bytes, cell: int, ship: int) -> int:
    """Answer a called cell on which `ship` lies, and return the outcome."""
    # Nothing branches between a miss and a plain hit, which no processor can predict.
    struck, owner = ship != NOBODY, max(ship, 0)
    planes[HIT if struck else MISS, cell] = 1
    board.hits += struck
    board.health[owner] -= struck
    if rules.named_hits:
        planes[SHIPS + owner, cell] |= struck
    sank = struck > board.health[owner]
    if not sank:
        return STRUCK if struck else MISSED
    board.afloat -= 1
    return _announce_sinking(rules, board, planes, cell, ship)


@lean_kernel
def _fire(
    rules: Record, board: Record, ship_at: Bytes, planes: Bytes, cell: int
) -> tuple[float, int]:
    """Call an open cell, and answer the volley if that completes it.

    Returns the reward and the number of shots answered. Rewards wait for the answers, since an
    early one would give a hit away.
    """
    planes[OPEN, cell] = 0
    board.open -= 1
    board.shots += 1
    board.volley[np.uint32(board.called)] = cell
    board.shots_left -= 1
    if board.shots_left > 0:
        board.called += 1
        planes[CALLED, cell], planes[SHOTS_LEFT, board.shots_left] = 1, 0
        return 0.0, 0
    # The call that completes a volley is answered apart, since most volleys have no other.
    reward, earlier = 0.0, board.called
    for shot in range(earlier):
        called = board.volley[shot]
        planes[CALLED, called] = 0
        board.outcomes[shot] = _answer(rules, board, planes, called, ship_at[called])
        reward += rules.rewards[board.outcomes[shot]]
    outcome = _answer(rules, board, planes, cell, ship_at[cell])
    board.outcomes[np.uint32(earlier)] = outcome
    reward += rules.rewards[outcome]
    board.called, board.answered = 0, earlier + 1
    return reward + (rules.rewards[WON] if board.afloat == 0 else 0.0), earlier + 1


@lean_kernel
def start_solo(arrays: Arrays, which: Ints, layouts: Ints) -> None:
    """Start a one-player game on each board in `which`, with one legal layout each."""
    spec, boards, ship_at, planes = arrays
    rules = spec[0]
    for row, index in enumerate(which):
        _clear(rules, boards[index], ship_at[index], planes[index])
        for ship in range(rules.ships):
            _place_next(rules, boards[index], ship_at[index], layouts[row, ship])


@lean_kernel
def show_own_fleets(spec: Records, planes: Bytes, which: Ints, layouts: Ints) -> None:
    """Give each one-player game in `which`, if it has a duel's planes, a fleet of its own."""
    for row, index in enumerate(which):
        for ship in range(spec[0].ships):
            _draw_ship(
                spec[0], planes[index, SHIPS + spec[0].ships + ship], ship, layouts[row, ship]
            )


@lean_kernel
def step_solo(arrays: Arrays, index: int, cell: int) -> tuple[float, bool, bool, bool, int, int]:
    """Take one step of one game. Return reward, terminated, truncated, illegal, shots and hits."""
    spec, boards, ship_at, planes = arrays
    rules, board = spec[0], boards[index]
    board.steps += 1
    board.last_call, board.answered = cell, 0
    illegal = board.afloat == 0 or planes[index, OPEN, cell] == 0
    if illegal:
        reward = rules.rewards[ILLEGAL]
    else:
        reward, answered = _fire(rules, board, ship_at[index], planes[index], cell)
        if answered:
            _load_volley(rules, board, planes[index], rules.ships if board.afloat else 0)
    terminated = board.afloat == 0
    truncated = not terminated and board.steps >= rules.max_steps
    return reward, terminated, truncated, illegal, board.shots, board.hits


@lean_kernel
def step_solo_batch(
    arrays: Arrays, cells: Ints, active: Bools, rewards: Floats, flags: Bools
) -> None:
    """Step each active game. Fill in `rewards`, and `flags`: terminated, truncated and illegal."""
    _, boards, ship_at, planes = arrays
    for index in range(len(boards)):
        # In a large batch, all that a shot touches is far from the cache, so it is asked for early.
        ahead = index + _LOOKAHEAD
        if ahead < len(boards):
            prefetch(boards, ahead)
            prefetch(ship_at[ahead], cells[ahead])
            prefetch(planes[ahead, OPEN], cells[ahead])
            prefetch(planes[ahead, MISS], cells[ahead])
        if active[index]:
            cell: Any = np.uint32(cells[index])  # unsigned, which spares tests for negative indices
            step = step_solo(arrays, index, cell)
            rewards[index], flags[0, index], flags[1, index], flags[2, index] = step[:4]


@lean_kernel
def write_masks(planes: Bytes, masks: Bytes) -> None:
    """Copy each board's open cells into `(boards, cells)` masks."""
    for index in range(len(planes)):
        copy_row(masks[index], planes[index, OPEN])


@lean_kernel
def write_counts(boards: Records, counts: Ints) -> None:
    """Copy each board's shots and hits into `(2, boards)` counts."""
    for index in range(len(boards)):
        counts[0, index], counts[1, index] = boards[index].shots, boards[index].hits


@lean_kernel
def step_and_report(
    arrays: Arrays,
    cells: Ints,
    done: Bools,
    results: tuple[Floats, Bools, Ints, Bytes],
    show_mask: bool,
) -> None:
    """Step each game but those that were `done`, update `done`, and fill in the `results`.

    They are the arrays of `step_solo_batch`, `write_counts` and `write_masks`. After their three
    rows, the flags have more that are all True.
    """
    (_, boards, _, planes), (rewards, flags, counts, masks) = arrays, results
    rewards[:], flags[:3], active = 0, False, flags[3]
    for index in range(len(boards)):
        active[index] = not done[index]
    step_solo_batch(arrays, cells, active, rewards, flags)
    for index in range(len(boards)):
        done[index] = flags[0, index] | flags[1, index]
    flags[3:] = True
    write_counts(boards, counts)
    if show_mask:
        write_masks(planes, masks)
    else:
        masks.fill(1)


@lean_kernel
def start_matches(arrays: Arrays, matches: Records, which: Ints, first: Ints) -> None:
    """Empty both grids of each match in `which`, and name its first shooter."""
    spec, boards, ship_at, planes = arrays
    for row, match in enumerate(which):
        matches[match].turn, matches[match].winner = first[row], NOBODY
        for index in (match, len(matches) + match):
            _clear(spec[0], boards[index], ship_at[index], planes[index])
            planes[index, PLACING, 0] = 1


@lean_kernel
def place_in_matches(arrays: Arrays, player: int, which: Ints, positions: Ints) -> None:
    """Add a player's next ships in each match in `which`, from one row of legal positions each."""
    spec, boards, ship_at, planes = arrays
    rules, count = spec[0], len(boards) // 2
    for row, match in enumerate(which):
        own, grid = planes[player * count + match], (1 - player) * count + match
        for position in positions[row]:
            ship = boards[grid].placed
            _place_next(rules, boards[grid], ship_at[grid], position)
            _draw_ship(rules, own[SHIPS + rules.ships + ship], ship, position)
            own[PLACING, ship] = 0
            if ship + 1 < rules.ships:
                own[PLACING, ship + 1] = 1


@lean_kernel
def _fire_in_match(arrays: Arrays, matches: Records, index: int, cell: int) -> float:
    """Fire at an open cell for whoever has the turn, pass the turn on, and return the reward."""
    spec, boards, ship_at, planes = arrays
    rules, match = spec[0], matches[index]
    target = match.turn * len(matches) + index
    home = (1 - match.turn) * len(matches) + index
    board = boards[target]
    reward, answered = _fire(rules, board, ship_at[target], planes[target], cell)
    if not answered:
        return reward
    for shot in range(answered):
        planes[home, INCOMING, board.volley[shot]] = 1
    # A player's own ships are on the board that the other player fires at.
    _load_volley(rules, board, planes[target], boards[home].afloat if board.afloat else 0)
    if rules.volley_shrinks or board.afloat == 0:
        _load_volley(rules, boards[home], planes[home], board.afloat)
    earns_shot = rules.extra_shot and board.outcomes[0] != MISSED
    if board.afloat == 0:
        match.winner, match.turn = match.turn, NOBODY
    elif (rules.has_volleys or board.shots % rules.turn_size == 0) and not earns_shot:
        match.turn = 1 - match.turn
    return reward


@lean_kernel
def step_matches(
    arrays: Arrays,
    matches: Records,
    player: int,
    which: Ints,
    cells: Ints,
    rewards: Floats,
    illegal: Bools,
) -> None:
    """Take a player's shot in each match in `which`, unless it is illegal or the match is over.

    Fills in each shot's reward and whether it was illegal.
    """
    spec, boards, ship_at, planes = arrays
    for row, match in enumerate(which):
        target, cell = player * len(matches) + match, cells[row]
        boards[target].steps += 1
        is_cell = cell < ship_at.shape[1]  # the actions that place a ship go beyond the cells
        boards[target].last_call, boards[target].answered = cell if is_cell else NOBODY, 0
        illegal[row] = not is_cell or planes[target, OPEN, cell] == 0
        if illegal[row]:
            rewards[row] = spec[0].rewards[ILLEGAL]
        elif matches[match].turn == player:
            rewards[row] = _fire_in_match(arrays, matches, match, cell)
