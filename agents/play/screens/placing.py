"""Arranging a fleet with the mouse or the keyboard."""

from dataclasses import dataclass, replace
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import MouseDown, MouseMove, MouseUp
from textual.geometry import Size
from textual.widgets import Static

from battleship_env.errors import InputError

from .. import words
from ..drafts import Draft
from ..notes import possessive
from ..session import Sequel, Session
from .board import LEFT_BUTTON, Board
from .page import Control, Page
from .sizes import AROUND_PLACING
from .tiles import Peg, tiles_of

_SELECTED = "#ffd166"
_HOW = "Drag a ship to move it, and click to turn it."


@dataclass
class _Grip:
    """The mouse's hold on the selected ship: by which of its cells, and where it took hold."""

    part: int
    start: tuple[int, int]
    dragged: bool = False


class PlacingScreen(Page[Sequel | None]):
    """Lets `player` rearrange a fleet until it is ready, or the first person takes ready back."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "select(1)", "Next ship"),
        Binding("shift+tab", "select(-1)", show=False),
        Binding("up", "move(-1, 0)", "Move", key_display="↑↓←→"),
        Binding("down", "move(1, 0)", show=False),
        Binding("left", "move(0, -1)", show=False),
        Binding("right", "move(0, 1)", show=False),
        Binding("space", "turn", "Turn"),
        Binding("a", "auto", "Auto"),
        Binding("enter", "ready", "Ready"),
        Binding("backspace", "take_back", show=False),
        Binding("f", "favourite", show=False),
        Binding("k", "keep", show=False),
        Binding("escape", "menu", "Menu"),
    ]

    def __init__(self, session: Session, player: int) -> None:
        super().__init__(session.rules)
        self._session, self._player = session, player
        self._draft = session.draft(player).filled_from(session.deal())
        self._selected = 0
        self._grip: _Grip | None = None
        self._board = Board(session.rules)

    def compose_content(self) -> ComposeResult:
        """Yield the grid, the list of ships and the buttons."""
        session = self._session
        who = f"{session.names[self._player]}: place" if len(session.people) == 2 else "Place"
        yield Static(f"{who} your fleet. {_HOW}", id="banner", markup=False)
        with Horizontal(id="table"):
            with Vertical(classes="panel", id="waters"):
                yield self._board
            with VerticalScroll(classes="panel", id="roster", can_focus=False):
                yield Static(id="ships")
        notes = [words.pairing(session), words.score(session)]
        yield Static(" ".join(notes).strip(), id="pairing", markup=False)
        yield Static(id="message", markup=False)
        with Horizontal(classes="controls"):
            yield Control("Auto Place", "auto")
            yield Control("Ready", "ready", primary=True)
            if self.offers("favourite"):
                yield Control("f Favourite fleet", "favourite")
                yield Control("k Keep as favourite", "keep")
            if self.offers("take_back"):
                yield Control(f"{session.names[0]} takes Ready back", "take_back")

    def on_mount(self) -> None:
        """Draw the fleet."""
        whose = possessive(self._session.game, self._player)
        self.query_one("#waters").border_title = Text(f"{whose} waters")
        self.query_one("#roster").border_title = Text(f"{whose} fleet")
        self._redraw(" ".join(self._session.remarks) or words.learning(self._session))

    def fit(self, size: Size) -> None:
        """Size the grid, and the list to match."""
        height = self._board.fit(size - AROUND_PLACING).height
        self.query_one("#roster").styles.height = max(height, 11) + 2

    def offers(self, action: str) -> bool:
        """Offer a favourite fleet only to one person, and taking ready back only to a second."""
        if action in ("favourite", "keep"):
            return self._session.opponent is not None
        return action != "take_back" or self._player == 1

    def on_mouse_down(self, event: MouseDown) -> None:
        """Take hold of a ship: the selected one, where two overlap."""
        cell = self._board.cell_at(event)
        if cell is None or event.button != LEFT_BUTTON or not self.attentive:
            return
        for ship in (self._selected, *range(len(self.rules.fleet))):
            if cell in (cells := self._draft.cells(ship)):
                self._selected, self._grip = (
                    ship,
                    _Grip(cells.index(cell), self._board.point(event)),
                )
                self._board.capture_mouse()
                self._redraw()
                return

    def on_mouse_move(self, event: MouseMove) -> None:
        """Drag the ship that is held."""
        if (grip := self._grip) is not None:
            point = self._board.point(event)
            grip.dragged |= point != grip.start
            self._draft = self._draft.moved(self._selected, grip.part, *point)
            self._redraw()

    def on_mouse_up(self, event: MouseUp) -> None:
        """Let the ship go, and turn it if it was only clicked."""
        if (grip := self._grip) is not None:
            self._grip = None
            self._board.release_mouse()
            point = self._board.point(event)
            turn = not grip.dragged and point == grip.start
            self._arrange(self._draft.moved(self._selected, grip.part, *point, turn=turn))

    def action_select(self, step: int) -> None:
        """Select the next or the previous ship."""
        if self._grip is None:
            self._selected = (self._selected + step) % len(self.rules.fleet)
            self._redraw()

    def action_move(self, down: int, right: int) -> None:
        """Move the selected ship by one cell."""
        row, col = self._bow()
        self._arrange(self._draft.moved(self._selected, 0, row + down, col + right))

    def action_turn(self) -> None:
        """Turn the selected ship about its bow."""
        self._arrange(self._draft.moved(self._selected, 0, *self._bow(), turn=True))

    def action_auto(self) -> None:
        """Deal again."""
        self._arrange(self._session.deal())

    def action_favourite(self) -> None:
        """Place the favourite fleet."""
        try:
            self._arrange(self._session.favourite())
        except (InputError, OSError) as error:
            self._redraw(words.refusal(error))

    def action_keep(self) -> None:
        """Make this fleet the favourite."""
        try:
            self._session.keep_favourite(self._draft)
        except InputError as error:
            self._redraw(words.refusal(error))
        else:
            self._redraw("Kept. Press f to place this fleet in another game.")

    def action_menu(self) -> None:
        """Go back to the start."""
        self.finish(Sequel.MENU)

    def action_ready(self) -> None:
        """Leave, if the fleet is right."""
        if self._draft.problem() is None:
            self._session.arrange(self._player, self._draft)
            self._session.ready(self._player)
            self.finish(None)

    def action_take_back(self) -> None:
        """Give the first person the fleet back."""
        self._arrange(self._draft)
        self._session.unready(0)
        self.finish(None)

    def _bow(self) -> tuple[int, int]:
        return divmod(self._draft.cells(self._selected)[0], self.rules.cols)

    def _arrange(self, draft: Draft) -> None:
        self._draft = draft
        self._session.arrange(self._player, draft)
        self._redraw()

    def _redraw(self, news: str = "") -> None:
        draft, problem = self._draft, self._draft.problem()
        tiles = tiles_of(replace(self._session.waters(self._player, self._player), ships=draft))
        for cell in draft.cells(self._selected):
            if tiles[cell].peg is Peg.SHIP:
                tiles[cell] = replace(tiles[cell], paper=_SELECTED)
        self._board.show(tiles)
        self.query_one("#ships", Static).update(self._roster())
        complaint = f"Not ready: {problem}." if problem else self._session.save_error
        self.query_one("#message", Static).set_class(not complaint, "news").update(
            complaint or news
        )
        self.query_one("#ready").disabled = problem is not None

    def _roster(self) -> Table:
        table, faults = Table.grid(padding=(0, 1), expand=True), self._draft.faults()
        table.add_column(width=1)
        table.add_column(ratio=1, no_wrap=True)
        for index, (ship, where) in enumerate(
            zip(self.rules.fleet, self._draft.names(), strict=True)
        ):
            selected = index == self._selected
            style = "#ff6b6b" if index in faults else f"bold {_SELECTED}" if selected else ""
            flag = "!" if index in faults else " "
            table.add_row(
                ">" * selected, Text(ship.name), str(ship.length), where, flag, style=style
            )
        return table
