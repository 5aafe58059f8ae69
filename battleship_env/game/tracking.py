"""Observations made from answers alone, for a game whose fleet is hidden somewhere else."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..arrays import NOBODY, ONLY, Bytes
from ..core.observation import Plane, observation_shape
from ..core.placements import placements
from ..core.state import SoloBoards
from ..core.views import InfoState
from ..errors import IllegalMoveError, InputError, located, quote
from ..formats.arguments import checked
from ..formats.values import match_name, whole_number
from ..notation.cells import cell_name
from ..notation.ship_names import parse_ship
from ..placement.uniform import uniform_placer
from ..rules import SINKINGS, Rules, RulesLike, as_rules, describe_rules
from .calls import Call, call_text, parse_calls
from .consistency import ConsistencyCheck
from .referee import Outcome, Report

CallsLike = str | Iterable[str | Report]
"""Calls with their answers: text such as `B4 miss`, with one or more to a string, or `Report`s."""

_UNTOLD = {
    "named": "does not show its cells",
    "unnamed": 'says only "sunk"',
    "silent": "is answered as a hit",
}


@checked
def observe(rules: RulesLike, calls: CallsLike = (), *, volley: int | None = None) -> Bytes:
    """Return the observation of `Battleship-v0` after some calls. No fleet is needed.

    Args:
        rules: A preset's name, a `Rules`, a mapping of its fields or a file.
        calls: One player's shots in order, as text such as `"B4 miss"`, `"C5 hit"` and
            `"C6 sunk Destroyer"`, or as `Report`s. A sinking says what the rules have it say, from
            `"C6 sunk"` to `"C6 sunk Destroyer C5-C6"`. Under salvo, the last may be bare cells,
            which are called in the current volley and not yet answered.
        volley: Under salvo, the size of the current volley, if the shooter has lost ships.

    Raises:
        InputError: If a call cannot be read, or its answer cannot be true. The message says which.
    """
    tracker = Tracker(as_rules(rules), volley)
    tracker.read(calls)
    return tracker.observation()


class Tracker:
    """A shooter's tracking grid, kept by the engine. A refused call changes nothing.

    The engine answers from a fleet. So before each shot, just enough of one is put under the cell
    for it to give the answer that was heard.

    Where a sunk ship's cells are plain to see, *twins* of one length leave the same map. A sinking
    without its name is then presumed to be the first twin's, and is moved to another if a later
    answer names the first.

    Attributes:
        rules: The rules of the game.
        volley: The shots that are answered together.
        reports: The answered calls, with every ship's name in full.
    """

    def __init__(self, rules: Rules, volley: int | None = None) -> None:
        most = rules.max_volley
        if not rules.has_volleys and volley not in (None, 1):
            raise InputError(
                f"{describe_rules(rules)} rules have no volleys{_if_rule('salvo=true')}"
            )
        self.volley = most if volley is None else whole_number("volley", volley, 1, most)
        self.rules, self.reports = rules, list[Report]()
        self._presumed: dict[int, Call] = {}  # by ship: sinkings that fit its twin as well
        # Agents that ask for the duel view see a fleet of their own, at which nobody fires.
        layout = uniform_placer(rules).place(1, np.random.default_rng(0))
        self._boards = SoloBoards(rules, 1, duel=True)
        self._boards.start(ONLY, layout, layout)
        self._load_volley()

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"_presumed": {}} | state)  # older pickles presume nothing

    @property
    def shots_left(self) -> int:
        """The cells still to call in this turn, which is 0 once the fleet is sunk."""
        return int(self._boards.boards["shots_left"][0])

    def observation(self) -> Bytes:
        """Return a copy of the one-player planes."""
        planes: Bytes = self._boards.observations()[0, : observation_shape(self.rules)[0]]
        return planes.copy()

    def info_state(self) -> InfoState:
        """Return what the shooter knows, from which any view can be shown."""
        return self._boards.info_state()

    def heard(self) -> list[Report]:
        """Return the reports as they were heard: with no name where a ship is only presumed."""
        unnamed = {call.cell for call in self._presumed.values() if not call.ships}
        return [replace(r, ship=None) if r.cell in unnamed else r for r in self.reports]

    def read(self, calls: CallsLike) -> None:
        """Add calls one by one, and name the first that is refused."""
        if not isinstance(calls, Iterable):
            raise InputError(f"calls must be a list such as ['B4 miss'], not {quote(calls)}")
        players = set()
        for number, entry in enumerate(calls.splitlines() if isinstance(calls, str) else calls, 1):
            with located(f"call {number}"):
                players |= {entry.player} if isinstance(entry, Report) else set()
                if len(players) > 1:
                    raise InputError("these are both players' reports; pass only one player's")
                for call in _as_calls(entry, self.rules):
                    self.add(call)

    def add(self, call: Call) -> None:
        """Take in an answer or, under salvo, a cell that waits for the rest of its volley."""
        is_cleared = self._boards.planes[0, Plane.CLEARED, call.cell]
        if is_cleared and call.outcome is Outcome.MISS and not self.rules.has_volleys:
            return  # true, but no news, and no shot of our game
        self._check_cell(call)
        if call.outcome is None:
            self._fire(call.cell)
            return
        hits_left = sum(self.rules.lengths) - self._boards.boards["hits"][0]
        is_last_hit = hits_left == 1 and call.outcome is not Outcome.MISS
        if is_last_hit and not self.rules.announces_sinkings:  # the end is announced, in any words
            call = Call(call.cell, Outcome.HIT)
        self._check_form(call)
        if corrected := self._without_presumption(call):
            corrected.add(call)
            vars(self).update(vars(corrected))
            return
        report, check = self._only_true_reading(call)
        board, planes = self._boards.boards[0], self._boards.planes[0]
        if is_cleared:  # it was called in the volley that cleared it
            planes[Plane.CLEARED, call.cell], planes[Plane.OPEN, call.cell] = 0, 1
            board.open += 1
        ship = parse_ship(report.ship, self.rules) if report.ship else 0
        places = check.domains[ship]
        if call.outcome is Outcome.SUNK and not report.ship:  # any ship that fits will do
            places = check.unnamed[-1]
            ship = self.rules.lengths.index(places[0].hull.bit_count())
        self._boards.ship_at[0, call.cell] = NOBODY if call.outcome is Outcome.MISS else ship
        board.health[ship] = 1 if call.outcome is Outcome.SUNK or is_last_hit else 2
        # The engine reads this only to show a sunk ship or its water, and then it has one position.
        board.layout[ship] = places[0].position if places else 0
        # Later shots of the volley still need answers after the last ship sinks.
        board.shots_left, board.afloat = 1, 1 if is_last_hit else max(board.afloat, 1)
        self._fire(call.cell)
        self._load_volley()
        self.reports.append(report)
        if call.outcome is Outcome.SUNK and self._is_anonymous(report):
            self._presumed[ship] = call

    def _is_anonymous(self, report: Report) -> bool:
        """Whether a sinking would leave the same map if it named another ship of that length."""
        earlier = (other for other in self.reports if other.cell != report.cell)
        is_evident = report.ship is not None and (
            not self.rules.touching or self.rules.shows_sinkings
        )
        return is_evident and all(other.ship != report.ship for other in earlier)

    def _without_presumption(self, call: Call) -> "Tracker | None":
        """If a call names only ships presumed sunk, return a copy in which a twin sank instead."""
        rules, named = self.rules, {report.ship for report in self.reports}
        unnamed = [index for index, ship in enumerate(rules.fleet) if ship.name not in named]
        if set(call.ships) & set(unnamed):
            return None
        for ship in self._presumed.keys() & call.ships:
            sinking = self._presumed[ship]
            for other in set(unnamed).intersection(sinking.ships or unnamed):
                if rules.lengths[other] == rules.lengths[ship]:
                    tracker, name = Tracker(rules, self.volley), rules.fleet[other].name
                    tracker.read(
                        replace(report, ship=name) if report.cell == sinking.cell else report
                        for report in self.reports
                    )
                    tracker._presumed = self._presumed | {other: sinking}
                    return tracker
        return None

    def _fire(self, cell: int) -> None:
        self._boards.step(np.array([cell]), np.ones(1, np.bool_))

    def _load_volley(self) -> None:
        """Cut the engine's full volley down to the size of the shooter's."""
        planes = self._boards.planes[0]
        shots = self.volley if planes[Plane.AFLOAT].any() else 0
        self._boards.boards["shots_left"] = min(self.shots_left, shots)
        planes[Plane.SHOTS_LEFT, shots:] = 0

    def _check_cell(self, call: Call) -> None:
        name, planes = cell_name(call.cell, self.rules), self._boards.planes[0]
        is_late_miss = self.rules.has_volleys and call.outcome is Outcome.MISS
        if not (self.shots_left or is_late_miss):
            raise IllegalMoveError("the game is over: every ship is sunk")
        for report in self.reports:
            if report.cell == call.cell:
                raise IllegalMoveError(f"{name} has already been answered: {report.outcome}")
        if planes[Plane.CALLED, call.cell]:
            raise IllegalMoveError(f"{name} is already in this volley")
        if planes[Plane.CLEARED, call.cell] and not is_late_miss:
            hint = _if_rule("touching=true") * (call.outcome is not None)
            raise IllegalMoveError(f"{name} is known to be water: it touches a sunk ship{hint}")
        if call.outcome is None and self.shots_left == 1:
            whole = " completes the volley, so each of its cells" * self.rules.has_volleys
            raise InputError(f"{name}{whole} needs an answer: miss, hit or sunk")
        if call.outcome is not None and planes[Plane.CALLED].any():
            raise InputError(f"{name} has an answer, but a cell before it has none")

    def _check_form(self, call: Call) -> None:
        """Refuse an answer that says more than these rules let it, and name the rule that would."""
        rules = self.rules
        if call.outcome is Outcome.SUNK:
            told = "shown" if call.cells else "named" if call.ships else "unnamed"
            if SINKINGS.index(told) < SINKINGS.index(rules.sinkings):
                reason = f"under these rules a sinking {_UNTOLD[rules.sinkings]}"
                raise InputError(reason + _if_rule(f"sinkings={told}"))
        elif call.ships and not rules.named_hits:
            who = "only a sinking names its" if rules.names_sinkings else "no answer names a"
            raise InputError(
                f"under {describe_rules(rules)} rules {who} ship, so leave the name out"
                + _if_rule("named_hits=true")
            )

    def _only_true_reading(self, call: Call) -> tuple[Report, ConsistencyCheck]:
        """Return the report that an answer must mean, and the check that found it consistent."""
        outcome = call.outcome
        assert outcome is not None
        name, readings, reasons = cell_name(call.cell, self.rules), [], []
        for ship in self._ships_meant(call):
            for cells in self._cells_meant(call, ship):
                report = Report(0, call.cell, outcome, ship, cells)
                check = ConsistencyCheck(self.rules, [*self.reports, report])
                if reason := check.contradiction():
                    reasons.append(reason)
                else:
                    readings.append((report, check))
        if not readings:
            why = reasons[0] if call.ships or len(reasons) == 1 else "no ship afloat fits there"
            what = "have sunk a ship" if outcome is Outcome.SUNK else f"be a {outcome}"
            raise InputError(f"{name} cannot {what}: {why}{self._other_rule(report)}")
        if len({report.cells for report, _ in readings}) > 1:
            ways = " or ".join(call_text(report, self.rules) for report, _ in readings)
            raise InputError(f"say where the ship lay: {ways}{_if_rule('sinkings=named')}")
        # Twins are told apart only by name, since what is seen of a sunk ship fixes its length.
        are_equal = outcome is Outcome.SUNK and all(self._is_anonymous(r) for r, _ in readings)
        if len(readings) > 1 and not are_equal:
            ships = " or ".join(str(report.ship) for report, _ in readings)
            rule = "named_hits=false" if self.rules.named_hits else "sinkings=unnamed"
            hint = "" if call.ships else _if_rule(rule)
            raise InputError(f"say which ship was {outcome} at {name}: {ships}{hint}")
        return readings[0]

    def _other_rule(self, report: Report) -> str:
        """Name a rule under which a refused answer would be true, if there is one."""
        rules, reports = self.rules, [*self.reports, report]
        others = {"touching=true": replace(rules, touching=True)}
        if not rules.named_hits and all(each.outcome is not Outcome.SUNK for each in reports):
            others["sinkings=silent"] = replace(rules, sinkings="silent", salvo=False)
        for rule, other in others.items():
            if other != rules and not ConsistencyCheck(other, reports).contradiction():
                return _if_rule(rule)
        return ""

    def _cells_meant(self, call: Call, ship: str | None) -> list[tuple[int, ...]]:
        """Return the cells that the report of an answer could show."""
        if call.cells or not (ship and self.rules.shows_sinkings and call.outcome is Outcome.SUNK):
            return [call.cells]
        reports = [*self.reports, Report(0, call.cell, Outcome.SUNK, ship)]
        index, table = parse_ship(ship, self.rules), placements(self.rules)
        places = ConsistencyCheck(self.rules, reports).domains[index]
        return [tuple(table.cells_of(index, place.position)) for place in places] or [()]

    def _ships_meant(self, call: Call) -> list[str | None]:
        """Return the names that the report of an answer could carry."""
        rules, afloat = self.rules, self._boards.planes[0, Plane.AFLOAT]
        is_named = rules.names_sinkings if call.outcome is Outcome.SUNK else rules.named_hits
        if call.outcome is Outcome.MISS or not is_named:
            return [None]
        ships = [rules.fleet[i] for i in call.ships or range(len(rules.fleet)) if afloat[i]]
        if not ships:
            raise InputError(f"{rules.fleet[call.ships[-1]].name} has already been sunk")
        # Ships such as Destroyer 1 and Destroyer 2 are taken in turn, until a hit names one.
        named = {report.ship for report in self.reports}
        kinds: dict[object, str | None] = {}
        for ship in ships:
            kind = ship.name.rstrip("0123456789"), ship.length
            kinds.setdefault(ship.name if ship.name in named else kind, ship.name)
        return list(kinds.values())


def _as_calls(entry: object, rules: Rules) -> list[Call]:
    if isinstance(entry, str):
        return parse_calls(entry, rules) if entry.strip() else []
    if not isinstance(entry, Report):
        raise InputError(f"{quote(entry)} is neither text such as 'B4 miss' nor a Report")
    cell = whole_number("its cell", entry.cell, 0, rules.cells - 1)
    outcome = Outcome(match_name("outcome", entry.outcome, list(Outcome)))
    ships = () if entry.ship is None else (parse_ship(entry.ship, rules),)
    cells = (whole_number("its cells", each, 0, rules.cells - 1) for each in entry.cells)
    return [Call(cell, outcome, ships, tuple(sorted(cells)))]


def _if_rule(rule: str) -> str:
    """End a refusal with the rule under which the answer would stand."""
    return f"; that fits the rule {rule}, which can be given as --rules {rule}"
