"""Taking a shot of a finished game again."""

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.events import Click
from textual.geometry import Size
from textual.widgets import Input, Static

from battleship_env import Game, cell_name
from battleship_env.internal import parse_cells

from ....analysis.board_view import BoardView
from ....analysis.review import text
from ....analysis.review.shots import Shot
from ...messages import retry_task
from ...threads import ADVICE_THREAD
from ..page import Page
from ..widgets.board import BoardWidget
from ..widgets.controls import label
from ..widgets.panels import fleet_table
from ..widgets.sizes import AROUND_REVIEW, needed_for
from ..widgets.tiles import Overlay


class RetryScreen(Page[None]):
    """Shows what the shooter knew, with no map until a new shot has been judged."""

    AUTO_FOCUS = "Input"
    HELP_LINES = ()
    BINDINGS = [
        Binding("enter", "enter", "Fire", priority=True),
        Binding("escape", "close", "Back to the review"),
    ]

    def __init__(self, game: Game, shot: Shot) -> None:
        super().__init__(game.rules, needed_for(game.rules, AROUND_REVIEW))
        self._game, self._shot, self._board = game, shot, BoardWidget(game.rules)
        self._view = BoardView.hidden(shot.observation, game.rules)
        self._line = Input(placeholder="Click or type your shot", compact=True)

    def compose_content(self) -> ComposeResult:
        self._board.show(self._view, Overlay())
        yield label("banner", retry_task(self._game, self._shot.number, self._shot.volley.rivals))
        with Horizontal(id="table"):
            yield Vertical(self._board, classes="panel", id="board")
            yield Static(fleet_table(self._view), classes="panel", id="roster")
        yield Horizontal(self._line, classes="controls")
        yield label("message")

    def fit(self, size: Size) -> None:
        self._board.fit(size - AROUND_REVIEW, self.query_one("#roster"))

    def on_click(self, event: Click) -> None:
        if (cell := self._board.cell_at(event)) is not None and self.takes_input:
            self._line.value += f" {cell_name(cell, self.rules)}"
            if not self.rules.has_volleys:
                self.action_enter()

    def action_enter(self) -> None:
        line, self._line.value = self._line.value, ""
        self._judge(line)

    @work
    async def _judge(self, line: str) -> None:
        with self.refusing():
            cells = parse_cells(line, self.rules)
            self.tell(await ADVICE_THREAD.run(text.retry, self._game, self._shot, cells))
            self._board.show(self._view, Overlay(self._shot.chances, cells))
