"""A consistency check: whether some layout makes a list of answers true, and if none does, why.

Each ship's positions are first filtered alone, and then a backtracking search combines them. Sets
of cells are bitboards: Python ints with a bit for each cell.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..core.placements import placements
from ..notation.cells import cell_name
from ..rules import Rules
from .referee import Outcome, Report

SEARCH_BUDGET = 400_000  # positions tried, after which the answers are accepted


class Placement(NamedTuple):
    """A position with two bitboards: its `hull`, and the `berth` that no other ship may enter."""

    position: int
    hull: int
    berth: int


class ConsistencyCheck:
    """The constraints that some answers put on each ship.

    Args:
        rules: The rules of the game.
        reports: The answers in order. No cell comes twice, and no ship is named after it sinks.

    Attributes:
        domains: For each ship, the positions that it could have if it were alone.
        unnamed: For each sinking that named no ship, the positions of any length that fit it.
    """

    def __init__(self, rules: Rules, reports: Sequence[Report]) -> None:
        self._rules, self._hits, self._work = rules, 0, 0
        self._own = {ship.name: 0 for ship in rules.fleet}  # the hits that name each ship
        self._within: dict[str, int] = {}  # the cells on which each sunk ship may lie
        self._shown = {r.ship: sum(1 << cell for cell in r.cells) for r in reports if r.cells}
        sinkings: list[tuple[int, int]] = []  # without a name: its cell, and where it may lie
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
            elif report.outcome is Outcome.SUNK:
                sinkings.append((bit, unnamed_hits))
        kinds = [rules.lengths.index(length) for length in set(rules.lengths)]
        self.unnamed = [
            [place for ship in kinds for place in self._fitting(ship, bit, within)]
            for bit, within in sinkings
        ]
        self._by_length: dict[int, list[Placement]] = {}  # shared by ships that no answer names
        self.domains = [self._allowed(ship, unclaimed) for ship in range(len(rules.fleet))]

    def contradiction(self) -> str | None:
        """Say why no layout agrees with the answers, or return None if one may."""
        rules = self._rules
        if not all(self.unnamed):
            return "no line of hits that it ends has the length of a ship"
        for ship, domain in zip(rules.fleet, self.domains, strict=True):
            if domain or self.unnamed:  # a ship that has no room afloat may be one that sank
                continue
            if ship.name in self._within:
                alone = "" if rules.touching else " and touches no other hit"
                return f"{ship.name} has length {ship.length}, and no such line of hits fits{alone}"
            if self._own[ship.name].bit_count() >= ship.length:
                return f"{ship.name} has length {ship.length}, so it would have sunk"
            if self._own[ship.name]:
                return f"{ship.name}, of length {ship.length}, could not cover the hits on it"
            return f"there would be no room left for {ship.name} to be afloat"
        uncovered = self._hits
        for domain in {id(domain): domain for domain in (*self.domains, *self.unnamed)}.values():
            for place in domain:
                uncovered &= ~place.hull
        if uncovered:
            return f"no ship could cover the hit on {cell_name(uncovered.bit_length() - 1, rules)}"
        if not self._has_layout():
            clash = "overlapping" if rules.touching else "touching"
            return f"the ships could not all fit, and cover every hit, without {clash}"
        return None

    def _allowed(self, index: int, unclaimed: int) -> list[Placement]:
        ship = self._rules.fleet[index]
        own, is_sunk = self._own[ship.name], ship.name in self._within
        if not own and ship.length in self._by_length:
            return self._by_length[ship.length]
        may_be_all_hit = is_sunk or not self._rules.announces_sinkings
        domain = [
            place
            for place in self._fitting(index, own, self._within.get(ship.name, unclaimed))
            if (may_be_all_hit or place.hull & ~self._hits)
            and place.hull == self._shown.get(ship.name, place.hull)
        ]
        return domain if own else self._by_length.setdefault(ship.length, domain)

    def _fitting(self, ship: int, own: int, within: int) -> Iterator[Placement]:
        """Yield the positions that cover `own`, lie otherwise `within`, and touch no barred hit."""
        rules, barred = self._rules, ~(within | own)
        for place in _full_domain(rules, rules.lengths.index(rules.lengths[ship])):
            is_clear = not (place.hull & barred or (place.berth ^ place.hull) & self._hits)
            if is_clear and place.hull & own == own:
                yield place

    def _has_layout(self) -> bool:
        """Search depth first: the ships sunk or named, then the hits left over, then the rest."""
        ships = list(zip(self._rules.fleet, self.domains, strict=True))
        named = sorted((domain for ship, domain in ships if self._own[ship.name]), key=len)
        others = Counter(ship.length for ship, _ in ships if not self._own[ship.name])
        return self._place_sunk(self.unnamed, named, others, 0)

    def _place_sunk(
        self,
        sunk: list[list[Placement]],
        named: list[list[Placement]],
        others: Counter[int],
        taken: int,
    ) -> bool:
        """Give each unnamed sinking a position, which uses up a ship of that length."""
        if not sunk:
            return self._place_named(named, others, taken)
        return self._is_over_budget or any(
            self._place_sunk(sunk[1:], named, others - Counter([length]), taken | place.berth)
            for _, place in self._free(sunk[0], taken)
            if (length := place.hull.bit_count()) in others
        )

    def _place_named(self, named: list[list[Placement]], others: Counter[int], taken: int) -> bool:
        if not named:
            return self._cover_hits(others, taken)
        return self._is_over_budget or any(
            self._place_named(named[1:], others, taken | place.berth)
            for _, place in self._free(named[0], taken)
        )

    def _cover_hits(self, others: Counter[int], taken: int) -> bool:
        if not (uncovered := self._hits & ~taken):
            return self._place_rest(sorted(others.elements(), reverse=True), taken, 0)
        unhit = self._rules.announces_sinkings  # the cells that a ship afloat must have left
        if uncovered.bit_count() > sum(length - unhit for length in others.elements()):
            return False
        return self._is_over_budget or any(
            self._cover_hits(others - Counter([length]), taken | place.berth)
            for length in others
            for _, place in self._free(self._by_length[length], taken)
            if place.hull & uncovered & -uncovered
        )

    def _place_rest(self, lengths: list[int], taken: int, start: int) -> bool:
        """Place ships longest first. Alike ones go in the order of their domain, from `start`."""
        if not lengths or self._is_over_budget:
            return True
        length, *rest = lengths
        return any(
            self._place_rest(rest, taken | place.berth, index + 1 if length in rest else 0)
            for index, place in self._free(self._by_length[length], taken, start)
        )

    def _free(
        self, domain: list[Placement], taken: int, start: int = 0
    ) -> Iterator[tuple[int, Placement]]:
        self._work += len(domain) - start
        return ((i, domain[i]) for i in range(start, len(domain)) if not domain[i].hull & taken)

    @property
    def _is_over_budget(self) -> bool:
        return self._work > SEARCH_BUDGET


@lru_cache(maxsize=64)
def _full_domain(rules: Rules, ship: int) -> list[Placement]:
    """Return every position of a ship on the empty board."""
    table, domain = placements(rules), []
    for position in table.valid[ship].nonzero()[0].tolist():
        top, left, bottom, right = table.boxes[ship, position].tolist()
        rows = range(max(top - table.margin, 0), min(bottom + table.margin + 1, rules.rows))
        cols = range(max(left - table.margin, 0), min(right + table.margin + 1, rules.cols))
        hull = sum(1 << cell for cell in table.cells_of(ship, position))
        berth = sum(1 << row * rules.cols + col for row, col in product(rows, cols))
        domain.append(Placement(position, hull, berth))
    return domain
