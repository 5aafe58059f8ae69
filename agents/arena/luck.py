"""Taking the luck out of a count of shots, with a control variate that keeps the mean.

Hold every ship but one where it really lies. If the fleet was dealt uniformly, that ship is equally
likely to be in any position that agrees with the shots so far, so the chance that the next shot
hits it is known exactly. The shot's luck, whether it hit minus that chance, then has a mean of 0,
and so has its product with anything that is known beforehand. A game's shots are regressed on sums
of such products. Each game is adjusted with weights fitted on the other games alone, so the
adjustment has a mean of exactly 0 whoever plays.
"""

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.hindsight import NOBODY, stake_claims
from battleship_env.jit import kernel, lean_kernel

MIN_GAMES = 100  # with fewer, the weights' own noise outweighs the luck
_KINDS = 4  # ships are told apart by length, with all but the three shortest lengths as one kind
_HIDDEN_TERMS, _WOUNDED_TERMS = 7, 4
_CONTEXTS = 4  # the other hidden ships: none, only longer ones, one that is not, or several
_KIND_TERMS = _CONTEXTS * _HIDDEN_TERMS + _WOUNDED_TERMS
_RIDGE = 0.2


def without_luck(calls: Ints, shots: Ints, fleets: Bytes, rules: Rules) -> Floats:
    """Return each game's shots less their luck. The games must be independent.

    Args:
        calls: `(games, cells)`, each game's cells in the order called.
        shots: `(games,)`, how many of them were called.
        fleets: `(games, cells)`, uniformly dealt, with 0 for water and `i + 1` for ship `i`.
        rules: The rules of the games.
    """
    if len(shots) < MIN_GAMES:
        return shots.astype(np.float64)
    luck = luck_terms(calls, shots, fleets, rules)
    terms = np.column_stack([luck[:, luck.any(axis=0)], np.ones(len(luck))])
    ridge = np.diag(np.append(np.full(terms.shape[1] - 1, _RIDGE), 0))
    pulls = terms @ np.linalg.inv(terms.T @ terms + ridge)  # each game's pull on the weights
    weights = shots @ pulls
    # Leaving a game out moves the weights by its pull, times its error under the rest's weights.
    errors = (shots - terms @ weights) / (1 - (pulls * terms).sum(axis=1))
    others = weights - pulls * errors[:, None]
    # Rounded, because the last digits depend on how many threads did the algebra.
    return np.asarray(shots - (terms * others)[:, :-1].sum(axis=1)).round(3)


def luck_terms(calls: Ints, shots: Ints, fleets: Bytes, rules: Rules) -> Floats:
    """Return `(games, terms)` sums of weighted luck, each of which has a mean of 0."""
    lengths = np.array(rules.lengths)
    kinds = np.unique(lengths, return_inverse=True)[1].clip(max=_KINDS - 1)
    return _luck_terms(calls, shots, fleets, lengths, kinds, rules.cols, not rules.touching)


@kernel
def _luck_terms(
    calls: Ints, shots: Ints, fleets: Bytes, lengths: Ints, kinds: Ints, cols: int, apart: bool
) -> Floats:
    games, cells = fleets.shape
    terms = np.zeros((games, _KINDS * _KIND_TERMS))
    claims, called_at = np.zeros(cells, np.int8), np.zeros(cells, np.int64)
    found_at = np.zeros(len(lengths), np.int64)
    last_shots, covering = np.zeros(cells + 1, np.int64), np.zeros(cells + 1, np.int64)
    for game in range(games):
        fleet, order = fleets[game], calls[game, : shots[game]]
        stake_claims(fleet, cols, apart, claims)
        for cell in range(cells):
            called_at[cell] = cells
        for shot in range(len(order) - 1, -1, -1):
            called_at[order[shot]] = shot
            if fleet[order[shot]] != NOBODY:
                found_at[fleet[order[shot]] - 1] = shot
        for ship, length in enumerate(lengths):
            positions = _tally_positions(
                fleet, claims, order, called_at, ship + 1, length, cols, last_shots, covering
            )
            hits, sums = 0, terms[game, kinds[ship] * _KIND_TERMS :]
            for shot, cell in enumerate(order):
                if covering[shot]:
                    chance, hit = covering[shot] / positions, fleet[cell] == ship + 1
                    if hits:
                        _add_wounded(sums, hit - chance, chance, hits)
                    else:
                        context = _context(found_at, lengths, ship, shot)
                        share, time = positions / cells, shot / cells
                        _add_hidden(sums, context, hit - chance, chance, share, time)
                    hits += hit
                positions -= last_shots[shot]
    return terms


@lean_kernel
def _tally_positions(
    fleet: Bytes,
    claims: Bytes,
    order: Ints,
    called_at: Ints,
    own: int,
    length: int,
    cols: int,
    last_shots: Ints,
    covering: Ints,
) -> int:
    """Follow each position of ship `own` until a shot rules it out, and return their number.

    `last_shots[t]` counts those that shot `t` rules out, and `covering[t]` those still possible
    that shot `t` would hit.
    """
    cells, positions = len(fleet), 0
    first_hit = cells
    for shot in range(cells + 1):
        last_shots[shot] = covering[shot] = 0
    for shot in range(len(order) - 1, -1, -1):
        first_hit = shot if fleet[order[shot]] == own else first_hit
    for down in range(1 + (length > 1)):
        stride = cols if down else 1
        for row in range(cells // cols - down * (length - 1)):
            for bow in range(row * cols, (row + 1) * cols - (1 - down) * (length - 1)):
                fits, last, has_first = True, cells, False
                for part in range(length):
                    cell = bow + part * stride
                    fits &= (claims[cell] == NOBODY) | (claims[cell] == own)
                    last = min(last, called_at[cell] if fleet[cell] == NOBODY else cells)
                    has_first |= called_at[cell] == first_hit
                if not fits:
                    continue
                if not has_first:
                    last = min(last, first_hit)
                for shot in range(first_hit + 1, min(last, len(order)) if has_first else 0):
                    steps, aside = divmod(order[shot] - bow, stride)
                    if fleet[order[shot]] == own and (aside or not 0 <= steps < length):
                        last = shot
                        break
                positions += 1
                last_shots[last] += 1
                for part in range(length):
                    shot = called_at[bow + part * stride]
                    covering[shot] += shot <= last
    return positions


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
    root = np.sqrt(share)
    weights = (1.0, share, root, share * share, 2 * time, 2 * time * root, 1 / (1 + 50 * chance))
    for term in range(_HIDDEN_TERMS):
        sums[context * _HIDDEN_TERMS + term] += luck * weights[term]


@lean_kernel
def _add_wounded(sums: Floats, luck: float, chance: float, hits: int) -> None:
    first = 1.0 * (hits == 1)
    weights = (1.0, chance, first, chance * first)
    for term in range(_WOUNDED_TERMS):
        sums[_CONTEXTS * _HIDDEN_TERMS + term] += luck * weights[term]
