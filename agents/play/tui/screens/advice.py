"""The adviser: a heat map, the answers so far, and a line to type the next one on."""

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Click, Paste
from textual.geometry import Size
from textual.widgets import Input

from battleship_env import InputError, cell_name
from battleship_env.internal import call_text, describe_rules

from ....analysis.board_view import BoardView
from ... import messages
from ...advice_session import AdviceSession, possible_answers
from ...commands import Stage, command_in, commands_of
from ...help import ADVICE_HELP
from ...threads import ADVICE_THREAD
from ..page import Page
from ..widgets.board import BoardWidget
from ..widgets.controls import label
from ..widgets.panels import call_log, fleet_table
from ..widgets.sizes import AROUND_ADVICE, needed_for
from ..widgets.tiles import Overlay

_UNDO = commands_of(Stage.ADVICE)["undo"]
_OPENING = (
    "Fire, and type the answer: {}.\n"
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
    HELP_LINES = ADVICE_HELP
    BINDINGS = [
        Binding("enter", "enter", "Enter the answer", priority=True),
        Binding(_UNDO.key, _UNDO.name, _UNDO.label, priority=True),
        Binding("f1", "help", "Help"),
    ]

    def __init__(self, session: AdviceSession) -> None:
        super().__init__(session.player.rules, needed_for(session.player.rules, AROUND_ADVICE))
        self._session, self._board = session, BoardWidget(session.player.rules)
        self._line = _Line(placeholder="Type the answer here", compact=True, select_on_focus=False)

    def compose_content(self) -> ComposeResult:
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
        yield label("message")

    def on_mount(self) -> None:
        self._redraw(_OPENING.format(possible_answers(self.rules)))

    def fit(self, size: Size) -> None:
        self._board.fit(size - AROUND_ADVICE, self.query_one("#answers"))

    def on_click(self, event: Click) -> None:
        """Type the name of a cell that is clicked."""
        if (cell := self._board.cell_at(event)) is not None and self.takes_input:
            self._line.insert_text_at_cursor(f"{cell_name(cell, self.rules)} ")

    def action_enter(self) -> None:
        """Obey the typed line."""
        line, self._line.value = self._line.value, ""
        if (command := command_in(line)) in ("quit", "help"):
            self.run_command(command)
        else:
            self._obey(line)

    def action_undo(self) -> None:
        self._obey("undo")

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
        view = BoardView.hidden(advice.tracker.observation(), self.rules, reports[-1:])
        heat = advice.probabilities if advice.cells else None
        self._board.show(view, Overlay(heat, advice.cells))
        self.write("calls", call_log(reports, lambda shot: call_text(shot, self.rules), reports))
        self.query_one(VerticalScroll).anchor()
        self.write("fleet", fleet_table(view))
        self.write("standing", advice.reason())
        self.write("suggestion", advice.suggestion())
        self.tell(reply)
