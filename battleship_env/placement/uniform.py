"""Dealing fleets uniformly over all legal layouts, by rejection sampling.

Redrawing the whole fleet on any clash is uniform, but a ten-ship fleet then takes about 4,000
tries. So the two longest ships, the anchors, are drawn as a pair, with a chance proportional to
the product over the other ships of their positions that keep clear of the pair. Each other ship is
drawn from exactly those positions, and the deal starts again if two of them clash. The product
cancels, so every layout is equally likely, and most clashes never happen.
"""

from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..core.geometry import clash
from ..core.jit import kernel, lean_kernel
from ..core.placements import gaps, placements
from ..errors import InputError
from ..rules import Rules, describe_rules

MAX_MEAN_TRIES = 50_000
_PILOT_FLEETS = 20


@lean_kernel
def _next_uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """Advance SplitMix64, and return a draw from [0, 1). A call into NumPy costs far more."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    top = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))
    return state, float(top) * 2.0**-53


@kernel
def _deal(
    packed: Ints,
    counts: Ints,
    pair_cdf: Floats,
    guide: Ints,
    fleets: int,
    tries: int,
    state: np.uint64,
) -> Ints:
    """Deal up to `fleets` layouts in `tries` tries, as indices into each ship's positions.

    `packed` holds the packed boxes, longest ship first. `guide[i]` is the first anchor pair
    whose cumulative chance passes `i / len(guide)`, which saves a binary search.
    """
    ships = len(counts)
    picks = np.empty((fleets, ships), np.int16)
    berths = np.empty(ships, np.int64)
    dealt = 0
    while dealt < fleets and tries > 0:
        tries -= 1
        state, draw = _next_uniform(state)
        pair = guide[int(draw * len(guide))]
        while pair_cdf[pair] <= draw:
            pair += 1
        picks[dealt, 0], picks[dealt, 1] = divmod(pair, counts[1])
        berths[0], berths[1] = packed[0, picks[dealt, 0], 1], packed[1, picks[dealt, 1], 1]
        ship, rejected = 2, False
        while ship < ships and not rejected:
            state, draw = _next_uniform(state)
            pick = int(draw * counts[ship])
            hull = packed[ship, pick, 0]
            if clash(hull, berths[0]) | clash(hull, berths[1]):
                continue
            for other in range(2, ship):
                rejected |= clash(hull, berths[other])
            picks[dealt, ship], berths[ship] = pick, packed[ship, pick, 1]
            ship += 1
        dealt += not rejected
    return picks[:dealt]


class UniformPlacer:
    """Deals every legal layout with the same chance. Get one from `uniform_placer`."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        table = placements(rules)
        order = np.argsort(-table.lengths, kind="stable")
        lengths, valid = table.lengths[order], table.valid[order]
        self._fleet_order = np.argsort(order)
        self._counts = valid.sum(axis=1)
        self._positions = np.argsort(~valid, axis=1, kind="stable").astype(np.int16)
        if len(order) == 1:
            return
        box = table.boxes[order[:, None], self._positions]
        self._packed = table.packed[order[:, None], self._positions]
        weights = self._anchor_weights(box.astype(np.int8), lengths).ravel()
        if not weights.any():
            raise InputError(f"the fleet cannot be laid out under {describe_rules(rules)} rules")
        totals = np.cumsum(weights)
        self._pair_cdf = totals / totals[-1]
        steps = np.arange(len(weights)) / len(weights)
        self._guide = np.searchsorted(self._pair_cdf, steps, side="right").astype(np.int32)
        pilot = self._picks(_PILOT_FLEETS, _PILOT_FLEETS * MAX_MEAN_TRIES, np.random.default_rng(0))
        if len(pilot) < _PILOT_FLEETS:
            raise InputError(
                f"the fleet is too dense to deal uniformly under {describe_rules(rules)} rules: "
                f"it takes over {MAX_MEAN_TRIES:,} tries. Use a larger board or fewer ships"
            )

    def _anchor_weights(self, box: Ints, lengths: Ints) -> Floats:
        """For each anchor pair, multiply the other ships' counts of positions clear of it."""

        def clear(one: int, other: int) -> Floats:
            gap = gaps(box[one, : self._counts[one], None], box[other, None, : self._counts[other]])
            return (gap > placements(self.rules).margin).astype(np.float32)

        weights = clear(0, 1).astype(np.float64)
        for first, copies in zip(
            *np.unique(lengths[2:], return_index=True, return_counts=True)[1:], strict=True
        ):
            weights *= (clear(0, 2 + first) @ clear(1, 2 + first).T).astype(np.float64) ** copies
        return weights

    def _picks(self, count: int, tries: int, rng: np.random.Generator) -> Ints:
        if len(self._counts) == 1:
            return rng.integers(self._counts[0], size=(count, 1))
        state = np.uint64(rng.bit_generator.random_raw())
        tables = self._packed, self._counts, self._pair_cdf, self._guide
        with np.errstate(over="ignore"):  # SplitMix64 wraps round, which warns when not compiled
            return _deal(*tables, count, tries, state)

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        picks = self._picks(count, 2**62, rng)
        return self._positions[self._fleet_order, picks[:, self._fleet_order]]

    def __reduce__(self) -> tuple[object, tuple[Rules]]:
        # Copies of a game share the tables, which never change.
        return uniform_placer, (self.rules,)


@lru_cache(maxsize=16)
def uniform_placer(rules: Rules) -> UniformPlacer:
    """Return the uniform placer for `rules`, or refuse a fleet too dense to deal."""
    return UniformPlacer(rules)
