"""Arranging a fleet with the mouse or the keyboard."""

from dataclasses import dataclass, replace

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import MouseDown, MouseMove, MouseUp
from textual.geometry import Size

from ....analysis.partial_layout import PartialLayout
from ....analysis.wording import possessive
from ... import messages
from ...session import GameSession, NextAction
from ..page import Page
from ..widgets.board import LEFT_BUTTON, BoardWidget
from ..widgets.controls import ActionButton, arrow_keys, command_keys, label
from ..widgets.sizes import AROUND_PLACING
from ..widgets.tiles import Overlay

_HOW = "Drag a ship to move it, and click to turn it."


@dataclass
class _Drag:
    """The mouse's hold on the selected ship: by which of its cells, and where it took hold."""

    part: int
    start: tuple[int, int]
    dragged: bool = False


class PlacingScreen(Page[NextAction | None]):
    """Lets `player` rearrange a fleet until it is ready, or the first person takes ready back."""

    BINDINGS = [
        Binding("tab", "select(1)", "Next ship"),
        Binding("shift+tab", "select(-1)", show=False),
        *arrow_keys("Move"),
        Binding("space", "turn", "Turn"),
        *command_keys("auto", "ready", "favourite", "keep"),
        *command_keys("back", show=False),
        Binding("escape", "menu", "Menu"),
    ]

    def __init__(self, session: GameSession, player: int) -> None:
        super().__init__(session.rules)
        self._session, self._player = session, player
        self._layout = session.layouts[player].filled_from(session.deal())
        self._selected = 0
        self._drag: _Drag | None = None
        self._board = BoardWidget(session.rules)

    def compose_content(self) -> ComposeResult:
        session = self._session
        who = f"{session.names[self._player]}: place" if len(session.people) == 2 else "Place"
        yield label("banner", f"{who} your fleet. {_HOW}")
        with Horizontal(id="table"):
            yield Vertical(self._board, classes="panel", id="board")
            yield VerticalScroll(label("ships"), classes="panel", id="roster", can_focus=False)
        yield label("pairing", messages.pairing(session))
        yield label("message")
        with Horizontal(classes="controls"):
            yield ActionButton("auto", "Auto Place")
            yield ActionButton("ready", primary=True)
            if self.offers("favourite"):
                yield ActionButton("favourite", "f Favourite fleet")
                yield ActionButton("keep", "k Keep as favourite")
            if self.offers("back"):
                yield ActionButton("back", f"{session.names[0]} takes Ready back")

    def on_mount(self) -> None:
        whose = possessive(self._session.game, self._player)
        self.query_one("#board").border_title = Text(f"{whose} waters")
        self.query_one("#roster").border_title = Text(f"{whose} fleet")
        self.tell(" ".join(self._session.remarks) or messages.learning(self._session))

    def fit(self, size: Size) -> None:
        self._board.fit(size - AROUND_PLACING, self.query_one("#roster"))

    def offers(self, action: str) -> bool:
        """Offer a favourite fleet only to one person, and taking ready back only to a second."""
        if action in ("favourite", "keep"):
            return self._session.opponent is not None
        return action != "back" or self._player == 1

    def on_mouse_down(self, event: MouseDown) -> None:
        """Take hold of a ship: the selected one, where two overlap."""
        cell = self._board.cell_at(event)
        if cell is None or event.button != LEFT_BUTTON or not self.takes_input:
            return
        for ship in (self._selected, *range(len(self.rules.fleet))):
            if cell in (cells := self._layout.cells(ship)):
                self._selected = ship
                self._drag = _Drag(cells.index(cell), self._board.point(event))
                self._board.capture_mouse()
                self._redraw()
                return

    def on_mouse_move(self, event: MouseMove) -> None:
        """Drag the ship that is held."""
        if (drag := self._drag) is not None:
            point = self._board.point(event)
            drag.dragged |= point != drag.start
            self._layout = self._layout.moved(self._selected, drag.part, *point)
            self._redraw()

    def on_mouse_up(self, event: MouseUp) -> None:
        """Let the ship go, and turn it if it was only clicked."""
        if (drag := self._drag) is not None:
            self._drag = None
            self._board.release_mouse()
            point = self._board.point(event)
            turn = not drag.dragged and point == drag.start
            self._arrange(self._layout.moved(self._selected, drag.part, *point, turn=turn))

    def action_select(self, step: int) -> None:
        if self._drag is None:
            self._selected = (self._selected + step) % len(self.rules.fleet)
            self._redraw()

    def action_move(self, down: int, right: int) -> None:
        """Move the selected ship by one cell."""
        row, col = self._bow()
        self._arrange(self._layout.moved(self._selected, 0, row + down, col + right))

    def action_turn(self) -> None:
        """Turn the selected ship about its bow."""
        self._arrange(self._layout.moved(self._selected, 0, *self._bow(), turn=True))

    def action_auto(self) -> None:
        self._arrange(self._session.deal())

    def action_favourite(self) -> None:
        with self.refusing():
            self._arrange(self._session.favourite())

    def action_keep(self) -> None:
        with self.refusing():
            self._session.keep_favourite(self._layout)
            self.tell("Kept. Press f to place this fleet in another game.")

    def action_menu(self) -> None:
        self.finish("menu")

    def action_ready(self) -> None:
        """Leave, if the fleet is right."""
        if self._layout.problem() is None:
            self._session.arrange(self._player, self._layout)
            self._session.ready(self._player)
            self.finish(None)

    def action_back(self) -> None:
        """Give the first person the fleet back."""
        self._arrange(self._layout)
        self._session.unready(0)
        self.finish(None)

    def tell(self, message: str) -> None:
        self._redraw(message)

    def _bow(self) -> tuple[int, int]:
        return divmod(self._layout.cells(self._selected)[0], self.rules.cols)

    def _arrange(self, layout: PartialLayout) -> None:
        self._layout = layout
        self._session.arrange(self._player, layout)
        self._redraw()

    def _redraw(self, message: str = "") -> None:
        layout, problem = self._layout, self._layout.problem()
        view = replace(self._session.view(self._player, self._player), ships=layout)
        self._board.show(view, Overlay(selected=layout.cells(self._selected)))
        self.write("ships", self._roster())
        complaint = f"Not ready: {problem}." if problem else self._session.save_error
        self.write("message", complaint or message)
        self.query_one("#message").set_class(not complaint, "news")
        self.query_one("#ready").disabled = problem is not None

    def _roster(self) -> Table:
        table, faults = Table.grid(padding=(0, 1), expand=True), self._layout.faults()
        table.add_column(width=1)
        table.add_column(ratio=1, no_wrap=True)
        for index, where in enumerate(self._layout.names()):
            ship, pointer = self.rules.fleet[index], ">" * (index == self._selected)
            style = "#ff6b6b" if index in faults else "bold #ffd166" if pointer else ""
            flag = "!" if index in faults else " "
            table.add_row(pointer, Text(ship.name), str(ship.length), where, flag, style=style)
        return table
