"""The adviser: a heat map, the answers so far, and a line to type the next one on."""

from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Click, Paste
from textual.geometry import Size
from textual.widgets import Input

from battleship_env import cell_name
from battleship_env.errors import InputError
from battleship_env.game.calls import call_text
from battleship_env.rules import describe_rules

from ....analysis.board_view import BoardView
from ....analysis.partial_layout import PartialLayout
from ... import messages
from ...advice_session import AdviceSession
from ...commands import Stage, command_in, commands_of
from ...help import ADVICE_HELP
from ...threads import ADVICE_THREAD
from ..page import Page, label
from ..widgets.board import BoardWidget
from ..widgets.dialog import Dialog
from ..widgets.panels import CALL_STYLES, fleet_table
from ..widgets.sizes import AROUND_ADVICE, needed_for
from ..widgets.tiles import CURSOR, point_out, tiles_of

_UNDO = commands_of(Stage.ADVICE)["undo"]
_OPENING = (
    "Fire, and type the answer: miss, hit, or sunk and the ship's name.\n"
    "For a shot of your own choice, type or click its cell first: B4 miss."
)


class _Line(Input):
    """Takes all the lines that are pasted, where `Input` would keep only the first."""

    def on_paste(self, event: Paste) -> None:
        event.prevent_default().stop()
        self.insert_text_at_cursor("; ".join(filter(str.strip, event.text.splitlines())))


class AdviserScreen(Page[None]):
    """Shows the advice, and obeys each line in the order typed."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "Enter the answer", priority=True),
        Binding(_UNDO.key, _UNDO.name, _UNDO.label, priority=True),
        Binding("f1", "help", "Help"),
    ]

    def __init__(self, session: AdviceSession) -> None:
        super().__init__(session.player.rules, needed_for(session.player.rules, AROUND_ADVICE))
        self._session, self._board = session, BoardWidget(session.player.rules)
        self._line = _Line(placeholder="Type the answer here", compact=True, select_on_focus=False)

    def compose_content(self) -> ComposeResult:
        """Yield the grid beside the answers, and the lines under them."""
        title = f"Advice from {self._session.player.name}, {describe_rules(self.rules)} rules"
        yield label("banner", title)
        with Horizontal(id="table"):
            with Vertical(classes="panel", id="board") as panel:
                panel.border_title = "Chance of a ship, %"
                yield self._board
            with Vertical(classes="panel", id="answers") as answers:
                answers.border_title = "Their fleet, and the answers"
                yield label("fleet")
                yield VerticalScroll(label("calls"), can_focus=False)
        yield label("standing")
        yield label("suggestion")
        yield Horizontal(self._line, classes="controls")
        yield label("reply")

    def on_mount(self) -> None:
        """Show the first advice."""
        self._redraw(_OPENING)

    def fit(self, size: Size) -> None:
        """Size the grid, and the answers to match."""
        self._board.fit(size - AROUND_ADVICE, self.query_one("#answers"))

    def on_click(self, event: Click) -> None:
        """Type the name of a cell that is clicked."""
        if (cell := self._board.cell_at(event)) is not None and self.takes_input:
            self._line.insert_text_at_cursor(f"{cell_name(cell, self.rules)} ")

    def action_enter(self) -> None:
        """Obey the typed line."""
        line, self._line.value = self._line.value, ""
        match command_in(line):
            case "quit":
                self.app.exit()
            case "help":
                self.action_help()
            case _:
                self._obey(line)

    def action_undo(self) -> None:
        """Take the last line back."""
        self._obey("undo")

    def action_help(self) -> None:
        """List what can be typed."""
        self.app.push_screen(Dialog(ADVICE_HELP))

    @work
    async def _obey(self, line: str) -> None:
        try:
            reply = await ADVICE_THREAD.run(self._session.obey, line)
        except InputError as error:
            reply = messages.refusal(error)
        self._redraw(self._session.save_error or reply)

    def _redraw(self, reply: str) -> None:
        advice = self._session.advice
        reports = advice.tracker.reports
        view = BoardView(
            advice.tracker.observation(), PartialLayout.empty(self.rules), tuple(reports[-1:])
        )
        tiles = tiles_of(view, advice.probabilities if advice.cells else None)
        point_out(tiles, advice.cells, CURSOR)
        self._board.show(tiles)
        calls = (
            Text(f"{number:2} {call_text(report, self.rules)}", CALL_STYLES[report.outcome])
            for number, report in enumerate(reports, 1)
        )
        self.write("calls", Text("\n").join(calls))
        self.query_one(VerticalScroll).anchor()
        self.write("fleet", fleet_table(view))
        self.write("standing", advice.standing())
        self.write("suggestion", advice.suggestion())
        self.write("reply", reply)
