"""One player's side of the battle: the grid, the fleet, and the calls made at it."""

import math

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.geometry import Size
from textual.widgets import Static

from battleship_env import Outcome, Rules

from .. import words
from ..notes import possessive
from ..session import Session, Waters
from .board import Board, board_size
from .tiles import Tile

_FRAME = Size(4, 2)  # the border and the padding
_LEAST_WIDTH, _LEAST_LOG_LINES, _MOST_FLEET_LINES = 33, 3, 5
_LONGEST_DRAWN = 6
_CALL_STYLES = {Outcome.MISS: "", Outcome.HIT: "#ff8f8f", Outcome.SUNK: "bold #ffd166"}


def _fleet_lines(rules: Rules) -> int:
    return min(math.ceil(len(rules.fleet) / 2), _MOST_FLEET_LINES)


def _around_board(rules: Rules) -> Size:
    return _FRAME + Size(0, _fleet_lines(rules) + _LEAST_LOG_LINES)


def least_side_size(rules: Rules) -> Size:
    """Return the room that a side takes at its smallest."""
    return board_size(rules) + _around_board(rules)


class Side(Vertical):
    """Shows the waters of `owner`."""

    def __init__(self, session: Session, owner: int) -> None:
        super().__init__(classes="panel")
        self.board = Board(session.rules)
        self.border_title = Text(f"{possessive(session.game, owner)} fleet")
        self._session, self._owner = session, owner
        self._answered = -1

    def compose(self) -> ComposeResult:
        """Yield the three parts."""
        yield self.board
        with VerticalScroll(classes="fleet", can_focus=False) as fleet:
            fleet.styles.height = _fleet_lines(self._session.rules)
            yield Static()
        with VerticalScroll(classes="calls", can_focus=False):
            yield Static()

    def fit(self, room: Size) -> None:
        """Draw the grid as large as the room allows."""
        board = self.board.fit(room - _around_board(self._session.rules))
        self.styles.width = max(board.width, _LEAST_WIDTH) + _FRAME.width

    def show(self, waters: Waters, tiles: list[Tile]) -> None:
        """Draw the grid, and bring the fleet and the log up to date."""
        self.board.show(tiles)
        if self._answered != len(self._session.game.reports):
            self._answered = len(self._session.game.reports)
            self.query_one(".fleet Static", Static).update(_fleet(waters))
            self.query_one(".calls Static", Static).update(self._calls(waters))
            self.query_one(".calls").anchor()

    def _calls(self, waters: Waters) -> Text:
        reports = [report for report in self._session.game.reports if report.player != self._owner]
        lines = []
        for number, report in enumerate(reports, 1):
            line = Text(f"{number:2} {words.call(self._session, report)}")
            line.stylize(_CALL_STYLES[report.outcome])
            if report.cell not in waters.latest:
                line.stylize("dim")
            lines.append(line)
        return Text("\n").join(lines)


def _fleet(waters: Waters) -> Table:
    """List the ships in two columns, drawn as they are on the grid when afloat and when sunk."""
    fleet = waters.ships.rules.fleet
    entries = []
    for index, ship in enumerate(fleet):
        peg, style = ("■", "") if waters.is_afloat(index) else ("#", "#ff6b6b")
        hull = peg * ship.length if ship.length <= _LONGEST_DRAWN else f"{peg}×{ship.length}"
        entries.append(Text(f"{hull} {ship.name}", style))
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(ratio=1, no_wrap=True)
    table.add_column(ratio=1, no_wrap=True)
    lines = math.ceil(len(entries) / 2)
    for line in range(lines):
        table.add_row(*entries[line::lines])
    return table
