"""Whether some layout makes a list of answers true, and if none does, why.

Sets of cells are Python ints, with a bit for each cell.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from .cells import cell_name
from .game import Outcome, Report
from .geometry import clashing_bows, on_arrays
from .positions import boxes, cells_of, least_gap, on_board
from .rules import Rules

SEARCH_BUDGET = 400_000  # positions tried, after which the answers are given the benefit of doubt


class Spot(NamedTuple):
    """A position, with its `hull` of cells, and the `berth` in which no other ship may lie."""

    position: int
    hull: int
    berth: int


class Testimony:
    """What some answers say about each ship.

    Args:
        rules: The rules of the game.
        reports: The answers in order. No cell comes twice, and no ship is named after it sinks.

    Attributes:
        spots: The positions that each ship could have if it were alone.
    """

    def __init__(self, rules: Rules, reports: Sequence[Report]) -> None:
        self._rules, self._hits, self._work = rules, 0, 0
        self._own = {ship.name: 0 for ship in rules.fleet}  # the hits that name each ship
        self._within: dict[str, int] = {}  # the cells on which each sunk ship may lie
        unclaimed, unnamed_hits = (1 << rules.cells) - 1, 0
        for report in reports:
            bit = 1 << report.cell
            self._hits |= 0 if report.outcome is Outcome.MISS else bit
            if report.ship is None and report.outcome is Outcome.HIT:
                unnamed_hits |= bit
                continue
            unclaimed &= ~bit
            if report.ship is not None:
                self._own[report.ship] |= bit
                if report.outcome is Outcome.SUNK:
                    self._within[report.ship] = unnamed_hits
        self._unhit: dict[int, list[Spot]] = {}  # ships that no answer names differ only in length
        self.spots = [self._allowed(ship, unclaimed) for ship in range(len(rules.fleet))]

    def contradiction(self) -> str | None:
        """Say why no layout agrees with the answers, or return None if one may."""
        rules = self._rules
        for ship, spots in zip(rules.fleet, self.spots, strict=True):
            if spots:
                continue
            if ship.name in self._within:
                alone = "" if rules.touching else " and touches no other hit"
                return f"{ship.name} has length {ship.length}, and no such line of hits fits{alone}"
            if self._own[ship.name].bit_count() >= ship.length:
                return f"{ship.name} has length {ship.length}, so it would have sunk"
            if self._own[ship.name]:
                return f"{ship.name}, of length {ship.length}, could not cover the hits on it"
            return f"there would be no room left for {ship.name} to be afloat"
        bare = self._hits
        for spots in {id(spots): spots for spots in self.spots}.values():
            for spot in spots:
                bare &= ~spot.hull
        if bare:
            return f"no ship could cover the hit on {cell_name(bare.bit_length() - 1, rules)}"
        if not self._has_layout():
            clash = "overlapping" if rules.touching else "touching"
            return f"the ships could not all fit, and cover every hit, without {clash}"
        return None

    def _allowed(self, index: int, unclaimed: int) -> list[Spot]:
        ship = self._rules.fleet[index]
        own, is_sunk = self._own[ship.name], ship.name in self._within
        if not own and ship.length in self._unhit:
            return self._unhit[ship.length]
        barred, unhit = ~(self._within.get(ship.name, unclaimed) | own), ~self._hits
        spots = [
            spot
            for spot in _spots(self._rules, self._rules.lengths.index(ship.length))
            if spot.hull & own == own
            and not spot.hull & barred
            and (is_sunk or spot.hull & unhit)
            and not (spot.berth ^ spot.hull) & self._hits
        ]
        return spots if own else self._unhit.setdefault(ship.length, spots)

    def _has_layout(self) -> bool:
        """Search depth first: the ships that were named, then the hits left over, then the rest."""
        ships = list(zip(self._rules.fleet, self.spots, strict=True))
        named = sorted((spots for ship, spots in ships if self._own[ship.name]), key=len)
        others = Counter(ship.length for ship, _ in ships if not self._own[ship.name])
        return self._place_named(named, others, 0)

    def _place_named(self, named: list[list[Spot]], others: Counter[int], taken: int) -> bool:
        if not named:
            return self._cover_hits(others, taken)
        return self._is_spent or any(
            self._place_named(named[1:], others, taken | spot.berth)
            for _, spot in self._free(named[0], taken)
        )

    def _cover_hits(self, others: Counter[int], taken: int) -> bool:
        if not (bare := self._hits & ~taken):
            return self._place_rest(sorted(others.elements(), reverse=True), taken, 0)
        if bare.bit_count() > sum(length - 1 for length in others.elements()):
            return False
        return self._is_spent or any(
            self._cover_hits(others - Counter([length]), taken | spot.berth)
            for length in others
            for _, spot in self._free(self._unhit[length], taken)
            if spot.hull & bare & -bare
        )

    def _place_rest(self, lengths: list[int], taken: int, start: int) -> bool:
        """Place ships longest first. Alike ones go in the order of their spots, from `start`."""
        if not lengths or self._is_spent:
            return True
        length, *rest = lengths
        return any(
            self._place_rest(rest, taken | spot.berth, index + 1 if length in rest else 0)
            for index, spot in self._free(self._unhit[length], taken, start)
        )

    def _free(self, spots: list[Spot], taken: int, start: int = 0) -> Iterator[tuple[int, Spot]]:
        self._work += len(spots) - start
        return ((i, spots[i]) for i in range(start, len(spots)) if not spots[i].hull & taken)

    @property
    def _is_spent(self) -> bool:
        return self._work > SEARCH_BUDGET


@lru_cache(maxsize=64)
def _spots(rules: Rules, ship: int) -> list[Spot]:
    """Return every position of a ship on the empty board."""
    length, margin, spots = rules.lengths[ship], least_gap(rules) - 1, []
    positions = on_board(rules)[ship].nonzero()[0]
    for position, box in zip(
        positions.tolist(), boxes(rules, positions, length).tolist(), strict=True
    ):
        top, left, bottom, right = on_arrays(clashing_bows)(
            box, 0, 1, margin, rules.rows, rules.cols
        )
        around = product(range(top, bottom + 1), range(left, right + 1))
        hull = sum(1 << cell for cell in cells_of(rules, position, length))
        spots.append(Spot(position, hull, sum(1 << row * rules.cols + col for row, col in around)))
    return spots
