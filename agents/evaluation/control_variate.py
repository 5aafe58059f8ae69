"""Taking the luck out of a count of shots, with a control variate that keeps the mean.

Hold every ship but one where it really lies. If the fleet was dealt uniformly, that ship is equally
likely to be in any position that agrees with the shots so far, so the chance that the next shot
hits it is known exactly. The shot's luck, whether it hit minus that chance, then has a mean of 0,
and so has its product with anything that is known beforehand. A game's shots are regressed on sums
of such products. Each game is adjusted with weights fitted on the other games alone, so the
adjustment has a mean of exactly 0 whoever plays.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship_env import Rules
from battleship_env.arrays import WATER, Bytes, Floats, Ints
from battleship_env.internal import kernel, lean_kernel, mark_claims, placements

LuckRemover = Callable[[Ints, Ints, Bytes, Rules], Floats]
MIN_GAMES = 100  # with fewer, the weights' own noise outweighs the luck
_KINDS = 4  # ships are told apart by length, with all but the three shortest lengths as one kind
_HIDDEN_TERMS, _WOUNDED_TERMS = 7, 4
_CONTEXTS = 4  # the other hidden ships: none, only longer ones, one that is not, or several
_KIND_TERMS = _CONTEXTS * _HIDDEN_TERMS + _WOUNDED_TERMS
RIDGE, _WIDENING = 0.2, 0.5
_BARRED = -1  # ruled out before the first shot


class _Maps(NamedTuple):
    """Scratch maps of the padded board, whose cells are called spots. Entries are shot numbers."""

    called_at: Ints  # the shot that called each spot
    refuted_at: Ints  # the shot that showed that the ship is not on it
    covering: Ints  # the ship's positions over it that were still possible when it was called
    last: Ints  # the shot that ruled out the position with its bow there
    kept: Ints
    last_shots: Ints  # how many positions each shot ruled out, after those that were barred


def without_luck(calls: Ints, shots: Ints, fleets: Bytes, rules: Rules) -> Floats:
    """Return each game's shots less their luck. The games must be independent.

    Args:
        calls: `(games, cells)`, each game's cells in the order called.
        shots: `(games,)`, how many of them were called, to sink the whole fleet.
        fleets: `(games, cells)`, uniformly dealt, with 0 for water and `i + 1` for ship `i`.
        rules: The rules of the games.
    """
    if len(shots) < MIN_GAMES:
        return shots.astype(np.float64)
    return leave_one_out(luck_terms(calls, shots, fleets, rules), shots, RIDGE, _WIDENING)


def leave_one_out(luck: Floats, shots: Ints, ridge: float, widening: float) -> Floats:
    """Return `shots` less their `(games, terms)` luck, weighted as the other games suggest."""
    # Ridge regression on `(terms, games)`. The last term is the intercept, and a ridge on the
    # others is the same as one more game for each.
    used = luck.T[luck.any(axis=0)]
    basis = np.zeros((len(used) + 1, len(shots) + len(used)))
    basis[:-1, : len(shots)], basis[-1, : len(shots)] = used, 1
    np.fill_diagonal(basis[:-1, len(shots) :], math.sqrt(ridge))
    norm = _orthonormalise(basis)
    basis = basis[:, : len(shots)]
    weights, leverage = np.einsum("tg,g", basis, shots), np.einsum("tg,tg->g", basis, basis)
    # What is left of a game is its leave-one-out residual, plus the other games' intercept.
    residuals = (shots - np.einsum("tg,t", basis, weights)) / (1 - leverage)
    adjusted = residuals + (weights[-1] - basis[-1] * residuals) / norm
    # The games share their weights, so they are a little correlated, and the variance of their mean
    # is understated by about `widening` times the mean leverage. Spreading them by as much keeps
    # the mean, and makes the usual interval cover 95%.
    adjusted += (adjusted - adjusted.mean()) * (np.sqrt(1 + widening * leverage.mean()) - 1)
    # Rounded, because the last digits depend on the processor's vector instructions.
    return np.asarray(adjusted.round(3))


@partial(kernel, fastmath=True)
def _orthonormalise(basis: Floats) -> float:
    """Apply Gram-Schmidt to the rows in place, and return the norm that the last was divided by.

    This is a kernel because NumPy's algebra wakes threads that cost far more than the work.
    """
    for term in range(len(basis)):
        for earlier in range(term):
            overlap = _dot(basis[term], basis[earlier])
            for game in range(basis.shape[1]):
                basis[term, game] -= overlap * basis[earlier, game]
        norm: float = np.sqrt(_dot(basis[term], basis[term]))
        for game in range(basis.shape[1]):
            basis[term, game] /= norm
    return norm


@partial(lean_kernel, fastmath=True)
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for index in range(len(one)):
        total += one[index] * other[index]
    return total


def luck_terms(calls: Ints, shots: Ints, fleets: Bytes, rules: Rules) -> Floats:
    """Return `(games, terms)` sums of weighted luck, each of which has a mean of 0."""
    lengths, grid = np.array(rules.lengths), placements(rules).grid
    kinds = np.unique(lengths, return_inverse=True)[1].clip(max=_KINDS - 1)
    spots = (np.arange(rules.cells) * grid.width // rules.cols).astype(np.uint32)
    reach = grid.size + lengths.max() * grid.width
    sizes = (reach, reach, reach, grid.size, lengths.max(), rules.cells + 2)
    maps = _Maps(*(np.full(size, _BARRED, np.int16) for size in sizes))
    board = spots, rules.cols, not rules.touching
    return _luck_terms(calls, shots, fleets, lengths, kinds, board, maps)


@kernel
def _luck_terms(
    calls: Ints,
    shots: Ints,
    fleets: Bytes,
    lengths: Ints,
    kinds: Ints,
    board: tuple[NDArray[np.uint32], int, bool],
    maps: _Maps,
) -> Floats:
    (games, cells), (spots, cols, apart) = fleets.shape, board
    terms = np.zeros((games, _KINDS * _KIND_TERMS))
    claims, hulls = np.zeros(cells, np.int8), np.zeros((len(lengths), max(lengths)), np.int64)
    found_at, struck = np.zeros(len(lengths), np.int64), np.zeros(len(lengths), np.int64)
    for game in range(games):
        fleet, order = fleets[game], calls[game, : shots[game]]
        mark_claims(fleet, cols, apart, claims)
        for spot in spots:
            maps.called_at[spot] = cells
        struck[:] = 0
        for shot, cell in enumerate(order):
            maps.called_at[spots[cell]] = shot
            if fleet[cell] != WATER:
                ship = fleet[cell] - 1
                hulls[ship, struck[ship]] = spots[cell]
                struck[ship] += 1
        for ship in range(len(lengths)):
            found_at[ship] = maps.called_at[hulls[ship, 0]]
        for ship, length in enumerate(lengths):
            for cell, spot in enumerate(spots):
                is_free = (claims[cell] == WATER) | (claims[cell] == ship + 1)
                maps.refuted_at[spot] = maps.called_at[spot] if is_free else _BARRED
            positions = _tally_positions(hulls[ship, :length], cols + 1, cells, maps)
            hits, sums = 0, terms[game, kinds[ship] * _KIND_TERMS :]
            for shot, cell in enumerate(order):
                covering = maps.covering[spots[cell]]
                if covering:
                    chance, hit = covering / positions, fleet[cell] == ship + 1
                    if hits:
                        _add_wounded(sums, hit - chance, chance, hits)
                    else:
                        context = _context(found_at, lengths, ship, shot)
                        share, time = positions / cells, shot / cells
                        _add_hidden(sums, context, hit - chance, chance, share, time)
                    hits += hit
                positions -= maps.last_shots[shot - _BARRED]
                if positions == 1:  # the ship's place is known, so there is no more luck
                    break
    return terms


@lean_kernel
def _tally_positions(hull: Ints, width: int, never: int, maps: _Maps) -> int:
    """Follow each position of the ship on the spots `hull`, and return their number.

    A position is ruled out by a miss on it, or by a hit on the ship outside it. This fills in
    `covering` and `last_shots`. Every pass runs over all bows at once, so that it vectorises.
    """
    called_at, refuted_at, covering, last, kept, last_shots = maps
    for spot in hull:
        refuted_at[spot] = never
    covering[:], last_shots[:] = 0, 0
    directions = 1 + (len(hull) > 1)
    for down in range(directions):
        stride = width if down else 1
        last[:] = never
        for part in range(len(hull)):
            offset = np.uint32(part * stride)
            for bow in range(len(last)):
                last[bow] = min(last[bow], refuted_at[offset + bow])
        for spot in hull:
            parts, hit_at = min(len(hull), spot // stride + 1), called_at[spot]
            for part in range(parts):
                kept[part] = last[spot - part * stride]
            for bow in range(len(last)):
                last[bow] = min(last[bow], hit_at)
            for part in range(parts):
                last[spot - part * stride] = kept[part]
        for part in range(len(hull)):
            offset = np.uint32(part * stride)
            for bow in range(len(last)):
                is_possible = (called_at[offset + bow] <= last[bow]) & (last[bow] != _BARRED)
                covering[offset + bow] += is_possible
        for shot in last:
            last_shots[np.uint32(shot - _BARRED)] += 1
    return directions * len(last) - int(last_shots[0])


@lean_kernel
def _context(found_at: Ints, lengths: Ints, ship: int, shot: int) -> int:
    """Say what else is hidden. Finding a ship saves little while a harder one is left to find."""
    hidden = harder = 0
    for other in range(len(lengths)):
        is_hidden = (other != ship) & (found_at[other] >= shot)
        hidden += is_hidden
        harder += is_hidden & (lengths[other] <= lengths[ship])
    return min(hidden, 1) + min(harder, 2)


@lean_kernel
def _add_hidden(
    sums: Floats, context: int, luck: float, chance: float, share: float, time: float
) -> None:
    """Add a shot's luck against an unhit ship, times each feature of the position."""
    root = np.sqrt(share)
    weights = (1.0, share, root, share * share, 2 * time, 2 * time * root, 1 / (1 + 50 * chance))
    for term in range(_HIDDEN_TERMS):
        sums[context * _HIDDEN_TERMS + term] += luck * weights[term]


@lean_kernel
def _add_wounded(sums: Floats, luck: float, chance: float, hits: int) -> None:
    """Add a shot's luck against a ship that has been hit, times each feature."""
    first = 1.0 * (hits == 1)
    weights = (1.0, chance, first, chance * first)
    for term in range(_WOUNDED_TERMS):
        sums[_CONTEXTS * _HIDDEN_TERMS + term] += luck * weights[term]
