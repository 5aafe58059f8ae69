"""Arranging a fleet with the mouse or the keyboard."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Key, MouseDown, MouseMove, MouseUp
from textual.geometry import Size

from battleship_env import Plane, parse_cell
from battleship_env.internal import observation_shape

from ....analysis.board_view import BoardView
from ....analysis.partial_layout import PartialLayout
from ... import messages
from ...commands import Stage, command_in, commands_of
from ...session import GameSession, favourite, keep_favourite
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


class PlacingScreen(Page[Literal["ready", "back", "menu"]]):
    """Lets `player` rearrange its `fleet`. It can be up before there is a session to `attach`.

    Args:
        layout: The fleet to start from.
        dealer: The source of random fleets.
        player: Who places.
        names: What the players are called, if they are two people.
    """

    BINDINGS = [
        Binding("tab", "select(1)", "Next ship"),
        Binding("shift+tab", "select(-1)", show=False),
        *arrow_keys("Move"),
        Binding("space", "turn", "Turn"),
        *command_keys("auto", "ready", "favourite", "keep"),
        *command_keys("back", show=False),
        Binding("escape", "menu", "Menu"),
    ]

    def __init__(
        self, layout: PartialLayout, dealer: Generator, player: int, names: tuple[str, str] | None
    ) -> None:
        super().__init__(layout.rules)
        self.fleet, self._dealer, self._player, self._names = layout, dealer, player, names
        self._session: GameSession | None = None
        self._selected, self._typed = 0, ""
        self._drag: _Drag | None = None
        # The last key, if it was a shortcut, and the fleet before it: it may have begun a line.
        self._before: tuple[str, PartialLayout] | None = None
        self._board, self._dealt = BoardWidget(layout.rules), layout

    def compose_content(self) -> ComposeResult:
        who = f"{self._names[self._player]}: place" if self._names else "Place"
        yield label("banner", f"{who} your fleet. {_HOW}")
        with Horizontal(id="table"):
            yield Vertical(self._board, classes="panel", id="board")
            yield VerticalScroll(label("ships"), classes="panel", id="roster", can_focus=False)
        yield label("pairing", "The game is getting ready meanwhile.")
        yield label("message")
        with Horizontal(classes="controls"):
            yield ActionButton("auto", "Auto Place")
            yield ActionButton("ready", primary=True)
            if not self._names:
                yield ActionButton("favourite", "f Favourite fleet")
                yield ActionButton("keep", "k Keep as favourite")
            elif self.offers("back"):
                yield ActionButton("back", f"{self._names[0]} takes Ready back")

    def on_mount(self) -> None:
        whose = f"{self._names[self._player]}'s" if self._names else "Your"
        self.query_one("#board").border_title = Text(f"{whose} waters")
        self.query_one("#roster").border_title = Text(f"{whose} fleet")
        self._redraw()

    def attach(self, session: GameSession) -> None:
        """Save every change from now on, and say what the session has to say."""
        self._session = session
        if not self.finished:
            if self.fleet != self._dealt:
                session.arrange(self._player, self.fleet)
            self.write("pairing", messages.pairing(session))
            self._redraw(" ".join(session.remarks) or messages.learning(session))

    async def take_key(self, event: Key) -> bool:
        """Collect a typed line. A shortcut that turns out to have begun one is taken back."""
        before, self._before = self._before, None
        character = event.character if event.is_printable and self.takes_input else None
        is_bound = event.key in self.active_bindings and not (
            character == "k" and self.rules.cols > 10
        )
        if self._typed and event.key in ("enter", "backspace", "escape"):
            line = self._typed
            self._typed = line[:-1] * (event.key == "backspace")
            self._redraw()
            if event.key == "enter":
                with self.refusing():
                    self._obey(line)
        elif character and (self._typed or not is_bound):
            if before and not self._typed:
                self._typed = before[0]
                self._arrange(before[1])
            self._typed += character
            self._redraw()
        else:
            self._before = (character, self.fleet) if character in ("a", "f") else None
            return await super().take_key(event)
        return True

    def _obey(self, line: str) -> None:
        """Run a command, move the selected ship's bow to a cell, or place what a line describes."""
        command = "keep" if line.casefold() == "k" else command_in(line)
        if command in (*commands_of(Stage.PLACING), "help", "menu", "quit") and self.offers(
            command
        ):
            self.run_command(command)
        elif re.fullmatch(r"(?i)\s*[a-z]\s*\d+\s*", line):
            row, col = divmod(parse_cell(line, self.rules), self.rules.cols)
            self._arrange(self.fleet.moved(self._selected, 0, row, col))
        else:
            self._arrange(self.fleet.typed(line, self._selected))

    def fit(self, size: Size) -> None:
        self._board.fit(size - AROUND_PLACING, self.query_one("#roster"))

    def offers(self, action: str) -> bool:
        """Offer a favourite fleet only to one person, and taking ready back only to a second."""
        if action in ("favourite", "keep"):
            return not self._names
        return action != "back" or self._player == 1

    def on_mouse_down(self, event: MouseDown) -> None:
        """Take hold of a ship: the selected one, where two overlap."""
        cell = self._board.cell_at(event)
        if cell is None or event.button != LEFT_BUTTON or not self.takes_input:
            return
        for ship in (self._selected, *range(len(self.rules.fleet))):
            if cell in (cells := self.fleet.cells(ship)):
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
            self.fleet = self.fleet.moved(self._selected, drag.part, *point)
            self._redraw()

    def on_mouse_up(self, event: MouseUp) -> None:
        """Let the ship go, and turn it if it was only clicked."""
        if (drag := self._drag) is not None:
            self._drag = None
            self._board.release_mouse()
            point = self._board.point(event)
            turn = not drag.dragged and point == drag.start
            self._arrange(self.fleet.moved(self._selected, drag.part, *point, turn=turn))

    def action_select(self, step: int) -> None:
        if self._drag is None:
            self._selected = (self._selected + step) % len(self.rules.fleet)
            self._redraw()

    def action_move(self, down: int, right: int) -> None:
        """Move the selected ship by one cell."""
        row, col = self._bow()
        self._arrange(self.fleet.moved(self._selected, 0, row + down, col + right))

    def action_turn(self) -> None:
        """Turn the selected ship about its bow."""
        self._arrange(self.fleet.moved(self._selected, 0, *self._bow(), turn=True))

    def action_auto(self) -> None:
        self._arrange(PartialLayout.empty(self.rules).completed(self._dealer))

    def action_favourite(self) -> None:
        with self.refusing():
            self._arrange(favourite(self.rules))

    def action_keep(self) -> None:
        with self.refusing():
            keep_favourite(self.fleet)
            self.tell("Kept. Press f to place this fleet in another game.")

    def action_menu(self) -> None:
        self.finish("menu")

    def action_ready(self) -> None:
        """Leave, if the fleet is right."""
        if self.fleet.problem() is None:
            self.finish("ready")

    def action_back(self) -> None:
        self.finish("back")

    def tell(self, message: str) -> None:
        self._redraw()
        self.write("message", message)

    def _bow(self) -> tuple[int, int]:
        return divmod(self.fleet.cells(self._selected)[0], self.rules.cols)

    def _arrange(self, layout: PartialLayout) -> None:
        self.fleet = layout
        if self._session:
            self._session.arrange(self._player, layout)
        self._redraw()

    def _redraw(self, message: str = "") -> None:
        layout, problem = self.fleet, self.fleet.problem()
        unknown = np.zeros(observation_shape(self.rules), np.int8)  # no kernel is needed for it
        unknown[[Plane.OPEN, Plane.AFLOAT]] = 1
        view = BoardView(unknown, layout)
        self._board.show(view, Overlay(selected=layout.cells(self._selected)))
        self.write("ships", self._roster())
        complaint = f"Not ready: {problem}." if problem else ""
        if session := self._session:
            complaint = complaint or session.save_error or messages.seen_before(session, layout)
        if self._typed:
            complaint, message = (
                "",
                f"Put {self.rules.fleet[self._selected].name} at: {self._typed}▏",
            )
        self.write("message", complaint or message)
        self.query_one("#message").set_class(not complaint, "news")
        self.query_one("#ready").disabled = problem is not None

    def _roster(self) -> Table:
        table, faults = Table.grid(padding=(0, 1), expand=True), self.fleet.faults()
        table.add_column(width=1)
        table.add_column(ratio=1, no_wrap=True)
        for index, where in enumerate(self.fleet.names()):
            ship, pointer = self.rules.fleet[index], ">" * (index == self._selected)
            style = "#ff6b6b" if index in faults else "bold #ffd166" if pointer else ""
            flag = "!" if index in faults else " "
            table.add_row(pointer, Text(ship.name), str(ship.length), where, flag, style=style)
        return table
