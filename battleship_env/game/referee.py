"""The referee of one two-player game."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, SupportsIndex

import numpy as np

from ..arrays import NOBODY, ONLY, Bytes, Ints
from ..core.observation import Plane
from ..core.state import Matches
from ..core.views import InfoState
from ..errors import IllegalMoveError, InputError, MalformedCellError, located, quote
from ..formats.arguments import Seed, checked
from ..formats.files import FileGuard, StrPath
from ..formats.values import whole_number
from ..notation.cells import cell_name, parse_cell
from ..notation.layouts import LayoutLike, layout_names, parse_layout
from ..placement.uniform import uniform_placer
from ..rules import RulesLike, as_rules
from .record import Record


class Outcome(StrEnum):
    """The answer to a shot."""

    MISS = "miss"
    HIT = "hit"
    SUNK = "sunk"


@dataclass(frozen=True)
class Report:
    """An answered shot by `player`, with no more in it than the rules announce.

    Attributes:
        ship: The ship's name, where the rules give one away.
        cells: The cells of the ship that it sank, bow first, where sinkings are shown.
    """

    player: int
    cell: int
    outcome: Outcome
    ship: str | None
    cells: tuple[int, ...] = ()


class Game:
    """Referees players 0 and 1 from placing to the last sinking. A refused move changes nothing.

    Args:
        rules: A `Rules`, a preset's name, a mapping of fields or a rules file.
        seed: Seeds random layouts and the draw of the first shooter.
        first: The player who fires first, or None to draw one.
        solo: Whether this is the one-player game, in which only player 0 fires.

    Attributes:
        rules: The rules of this game.
        solo: As given.
        notes: Any JSON data to be saved with the game, such as the players' names.
    """

    @checked
    def __init__(
        self,
        rules: RulesLike = "classic",
        seed: Seed | None = None,
        first: int | None = None,
        *,
        solo: bool = False,
    ) -> None:
        self.rules, self.solo = as_rules(rules), solo
        self.notes: dict[str, Any] = {}
        self._placer = uniform_placer(self.rules)
        self._rng = np.random.default_rng(seed)
        shooters = 1 if solo else 2
        drawn = int(self._rng.integers(shooters))
        self._first = drawn if first is None else whole_number("first", first, 0, shooters - 1)
        self._layouts: list[Ints | None] = [None, None]
        self._ready = [False, False]
        self._files = FileGuard()
        self._called: list[int] = []
        self._reports: list[Report] = []
        self._match = Matches(self.rules, 1)
        self._match.start(ONLY, np.array([self._first]))

    @property
    def turn(self) -> int | None:
        """The player to fire, or None before both are ready and after the end."""
        turn = int(self._match.turn[0])
        return turn if all(self._ready) and turn != NOBODY else None

    @property
    def winner(self) -> int | None:
        """The player who has sunk the whole enemy fleet, if one has."""
        winner = int(self._match.winner[0])
        return None if winner == NOBODY else winner

    @property
    def reports(self) -> tuple[Report, ...]:
        """Every answered shot so far, in order."""
        return tuple(self._reports)

    def place(self, player: int, layout: LayoutLike | None = None) -> list[str]:
        """Place or rearrange a player's fleet, at random without a layout, and return it."""
        if self.is_ready(player):
            advice = "firing has started" if all(self._ready) else "take ready back first"
            raise IllegalMoveError(f"player {player} cannot move ships: {advice}")
        if layout is None:
            positions = self._placer.place(1, self._rng)[0]
        else:
            positions = parse_layout(layout, self.rules)
        self._layouts[player] = positions
        return layout_names(positions, self.rules)

    def is_ready(self, player: int) -> bool:
        """Return whether a player has marked the fleet ready."""
        return self._ready[_player(player)]

    def ready(self, player: int) -> None:
        """Mark a placed fleet ready. Firing starts when both are."""
        if self.is_ready(player):
            return
        if self._layouts[player] is None:
            raise IllegalMoveError(f"player {player} cannot be ready before placing the fleet")
        self._ready[player] = True
        if all(self._ready):
            for owner, positions in enumerate(self._layouts):
                self._match.place(owner, ONLY, np.array([positions]))

    def unready(self, player: int) -> None:
        """Take ready back, which is allowed until the other player is ready too."""
        if self.is_ready(player) and all(self._ready):
            raise IllegalMoveError("ready cannot be taken back: firing has started")
        self._ready[player] = False

    def fire(self, cell: SupportsIndex | str) -> list[Report]:
        """Call a cell for the player whose turn it is.

        Returns the answers to the volley that this call completes, which without salvo is the one
        shot, or else an empty list.
        """
        player = self.turn
        if player is None:
            over = self.winner is not None
            raise IllegalMoveError("the game is over" if over else "both fleets must be ready")
        index = self._open_cell(player, cell)
        self._match.fire(player, ONLY, np.array([index]))
        if self.solo and self.winner is None:
            self._match.turn[0] = player
        self._called.append(index)
        if self._match.boards["called"][player]:
            return []
        outcomes = self._match.boards["outcomes"][player]
        reports = [
            self._report(player, *shot) for shot in zip(self._called, outcomes, strict=False)
        ]
        self._called.clear()
        self._reports += reports
        return reports

    def observation(self, player: int, *, duel: bool = False) -> Bytes:
        """Return all that a player knows of the enemy fleet, as `Battleship-v0` shows it.

        With `duel`, the player's own grid follows, as in `BattleshipDuel-v0`.
        """
        if duel:
            return np.array(self._match.observations(_player(player))[0])
        planes: Bytes = self._match.shooter_observations(_player(player), ONLY)[0]
        return planes

    def reveal(self, player: int) -> list[str]:
        """Return a player's layout, once the game is over."""
        if self.winner is None:
            raise IllegalMoveError("fleets are revealed only when the game is over")
        return layout_names(self._match.layouts(_player(player))[0], self.rules)

    @checked
    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the game, both layouts included, as a JSON record.

        Without `overwrite`, a file is replaced only if nothing in it would be lost: a file that
        this game has saved or loaded must not have changed since. Any other must be a record of
        this same game, once firing has started, with no shot or note that this one lacks.

        Raises:
            FileExistsError: If the file holds anything else.
        """
        record = record_of(self)
        overwrite = overwrite or (not self._files.knows(path) and _is_earlier(path, record))
        self._files.write(path, record.to_json(), overwrite=overwrite)

    @staticmethod
    @checked
    def load(path: StrPath) -> "Game":
        """Read a record and replay it move by move, refusing one that breaks the rules."""
        files = FileGuard()
        text = files.read(path)
        with located(f"cannot open the game record {path}", InputError):
            game = replay(Record.from_json(text))
        game._files = files
        return game

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"solo": False, "_files": FileGuard()} | state)

    def _open_cell(self, player: int, cell: object) -> int:
        if isinstance(cell, str):
            index = parse_cell(cell, self.rules)
        elif isinstance(cell, SupportsIndex) and not isinstance(cell, bool):
            index = cell.__index__()
        else:
            raise MalformedCellError(f"{quote(cell)} is neither a cell's name nor its index")
        name = cell_name(index, self.rules)
        planes = self._match.planes[player, :, index]
        if planes[Plane.CALLED]:
            raise IllegalMoveError(f"{name} is already in this volley")
        if planes[Plane.CLEARED]:
            raise IllegalMoveError(f"{name} is known to be water: it touches a sunk ship")
        if not planes[Plane.OPEN]:
            raise IllegalMoveError(f"{name} has already been fired at")
        return index

    def _report(self, player: int, cell: int, code: int) -> Report:
        rules, outcome, ship = self.rules, list(Outcome)[code], self._match.ship_at[player, cell]
        sank, cells = outcome is Outcome.SUNK, []
        named = rules.names_sinkings if sank else outcome is Outcome.HIT and rules.named_hits
        if sank and rules.shows_sinkings:
            cells = np.flatnonzero(self._match.ship_at[player] == ship).tolist()
        return Report(player, cell, outcome, rules.fleet[ship].name if named else None, (*cells,))


def _is_earlier(path: StrPath, new: Record) -> bool:
    """Return whether a file holds an earlier moment of a game, with nothing that `new` lacks."""
    try:
        old = record_of(Game.load(path))
    except InputError:
        return False
    new = Record.from_json(new.to_json())  # its notes as they are stored
    then = replace(new, shots=new.shots[: len(old.shots)], notes=old.notes)
    # Until firing starts, fleets can still move and so do not identify a game.
    return all(old.ready) and old == then and old.notes.items() <= new.notes.items()


def _player(player: int) -> int:
    return whole_number("player", player, 0, 1)


def info_state_of(game: Game, seat: int) -> InfoState:
    """Return what the player in `seat` knows, as a batch of one. It stays up to date."""
    return game._match.info_state(seat)


def called_cells(game: Game) -> list[int]:
    """Return both players' calls in order, with those of a volley that awaits its answers."""
    return [report.cell for report in game.reports] + game._called


def record_of(game: Game) -> Record:
    """Return everything about a game, hidden layouts included."""
    return Record(
        rules=game.rules,
        first=game._first,
        layouts=[None if p is None else layout_names(p, game.rules) for p in game._layouts],
        ready=list(game._ready),
        shots=[cell_name(cell, game.rules) for cell in called_cells(game)],
        notes=game.notes,
        solo=game.solo,
    )


def replay(record: Record) -> Game:
    """Play a record through the referee, naming the first move that breaks the rules."""
    game = Game(record.rules, first=record.first, solo=record.solo)
    game.notes = record.notes
    for player, layout in enumerate(record.layouts):
        with located(f"the layout of player {player}"):
            if layout is not None:
                game.place(player, layout)
            if record.ready[player]:
                game.ready(player)
    for number, shot in enumerate(record.shots, 1):
        with located(f"shot {number}"):
            game.fire(shot)
    return game
