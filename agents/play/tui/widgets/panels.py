"""The two sides of a battle. Each has a grid, the last answer, the fleet and the calls."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.geometry import Size
from textual.widgets import Static

from battleship_env import Game, Outcome, Report

from ....analysis.board_view import BoardView, ship_letters
from ....analysis.partial_layout import PartialLayout
from ....analysis.wording import call, last_answer
from ...messages import fleet_title
from .board import BoardWidget
from .sizes import BATTLE_LINES, SIDE_FRAME, around_side, fleet_lines
from .tiles import Overlay

_LEAST_WIDTH, _LONGEST_DRAWN = 33, 6
_CALL_STYLES = {Outcome.MISS: "", Outcome.HIT: "#ff8f8f", Outcome.SUNK: "bold #ffd166"}


class PlayerPanel(Vertical):
    """Shows the grid of `owner`, and what has been fired at it."""

    def __init__(self, game: Game, owner: int) -> None:
        super().__init__(classes="panel")
        self.board = BoardWidget(game.rules)
        self._game, self._owner = game, owner
        self.border_title = Text(fleet_title(game, owner))
        self._shown: tuple[int, PartialLayout] | None = None

    def compose(self) -> ComposeResult:
        yield self.board
        yield Static(classes="answer", markup=False)
        with VerticalScroll(classes="fleet", can_focus=False) as fleet:
            fleet.styles.height = fleet_lines(self._game.rules)
            yield Static()
        with VerticalScroll(classes="calls", can_focus=False):
            yield Static()

    def fit(self, room: Size) -> None:
        """Draw the grid as large as the room allows."""
        board = self.board.fit(room - around_side(self._game.rules))
        self.styles.width = max(board.width, _LEAST_WIDTH) + SIDE_FRAME.width

    def show(self, view: BoardView, overlay: Overlay, reports: Sequence[Report]) -> None:
        """Draw the grid, and bring the fleet and the log up to date with both sides' `reports`."""
        self.board.show(view, overlay)
        if self._shown != (now := (len(reports), view.ships)):
            self._shown = now
            heard = last_answer(self._game, view.latest) if view.latest else ("", "")
            self.query_one(".answer", Static).set_classes(f"answer {heard[1]}").update(heard[0])
            self.query_one(".fleet Static", Static).update(fleet_table(view))
            shots = [report for report in reports if report.player != self._owner]
            log = call_log(shots, partial(call, self._game), bright=view.latest)
            self.query_one(".calls Static", Static).update(log)
            self.query_one(".calls").anchor()


class PanelRow(Horizontal):
    """The panels of some `owners`, side by side."""

    def __init__(self, game: Game, owners: Sequence[int]) -> None:
        self.panels = [PlayerPanel(game, owner) for owner in owners]
        super().__init__(*self.panels, id="table")

    def fit(self, terminal: Size) -> None:
        """Share the room among the panels."""
        for panel in self.panels:
            panel.fit(Size(terminal.width // len(self.panels), terminal.height - BATTLE_LINES))

    def scroll_logs(self, pages: int) -> None:
        """Scroll the logs, and with them any fleet that is too long for its place."""
        for part in self.query(VerticalScroll):
            part.scroll_to(y=part.scroll_y + pages * part.size.height, animate=False)


def call_log(
    shots: Sequence[Report], wording: Callable[[Report], str], bright: Sequence[Report]
) -> Text:
    """Number one player's shots, a line to each, and dim those that are not `bright`."""
    return Text("\n").join(
        Text(f"{n:2} {wording(shot)}", _CALL_STYLES[shot.outcome] + " dim" * (shot not in bright))
        for n, shot in enumerate(shots, 1)
    )


def fleet_table(view: BoardView) -> Table:
    """List the ships in two columns."""
    entries = [_ship(view, ship) for ship in range(len(view.ships.positions))]
    entries += [Text(tally, "bold #ffd166")] if (tally := view.tally()) else []
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(ratio=1, no_wrap=True)
    table.add_column(ratio=1, no_wrap=True)
    lines = math.ceil(len(entries) / 2)
    for line in range(lines):
        table.add_row(*entries[line::lines])
    return table


def _ship(view: BoardView, ship: int) -> Text:
    """Draw a ship with the marks that it has on the grid: whole, damaged or sunk."""
    rules, hits = view.ships.rules, view.damage(ship)
    name, length = rules.fleet[ship].name, rules.lengths[ship]
    is_long = length > _LONGEST_DRAWN
    if not view.is_afloat(ship):
        return Text(f"{f'▒×{length}' if is_long else '▒' * length} {name}", "#ff6b6b")
    letter = ship_letters(rules)[ship] if rules.named_hits else "X"
    damage = f"{letter}×{hits} " * bool(hits) if is_long else letter * hits
    whole = f"■×{length - hits}" if is_long else "■" * (length - hits)
    return Text.assemble((damage, "bold #ff8f8f"), f"{whole} {name}")
