"""Stepping through a game's review."""

from concurrent.futures import CancelledError
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Center, Horizontal, Vertical, VerticalScroll
from textual.geometry import Size
from textual.message import Message
from textual.widgets import DataTable, ProgressBar, Static

from battleship_env import Game

from ..drafts import Draft
from ..notes import possessive
from ..review.analysis import PlayerReview, review_game, review_steps
from ..review.text import SHOT_HEADER, comparison, headline, shot_row, summary_text
from ..threads import ADVICE_THREAD
from ..waters import Waters
from .board import Board, board_size
from .page import Page
from .sizes import AROUND_REVIEW, STANDARD_SIZE
from .tiles import BEST, CURSOR, lay_heat, point_out, tiles_of


class ReviewScreen(Page[None]):
    """Shows the heat map behind each of a person's shots, and the summary."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Step", key_display="←→", priority=True),
        Binding("right", "step(1)", show=False, priority=True),
        Binding("c", "costliest", "Costliest"),
        Binding("p", "other_player", "Other player"),
        Binding("escape", "back", "Back"),
    ]

    class Advanced(Message):
        """A step of the work is done."""

    def __init__(self, game: Game) -> None:
        super().__init__(game.rules)
        self._game = game
        self._reviews: list[PlayerReview] = []  # the first is on show
        self._board = Board(game.rules)
        self._shots: DataTable[str] = DataTable(cursor_type="row", cell_padding=1, classes="panel")

    def compose_content(self) -> ComposeResult:
        """Yield a progress bar, and the review that will replace it."""
        yield Static(headline(self._game), id="banner", markup=False)
        with Vertical(classes="middle", id="working"):
            yield Static("Going through the game")
            yield Center(ProgressBar(review_steps(self._game), show_eta=False))
        with Vertical(id="review"):
            with Horizontal(id="table"):
                with Vertical(classes="panel", id="waters"):
                    yield self._board
                yield self._shots
            with Center(), VerticalScroll(id="summary", can_focus=False):
                yield Static()

    def on_mount(self) -> None:
        """Start the work."""
        self._shots.add_columns("#", *SHOT_HEADER[1:])
        self._work()

    def least_size(self) -> Size:
        """Ask for more room where the board is large."""
        width, height = board_size(self.rules) + AROUND_REVIEW
        return Size(max(width, STANDARD_SIZE.width), max(height, STANDARD_SIZE.height))

    def fit(self, size: Size) -> None:
        """Size the grid, and the rest to match."""
        width, height = self._board.fit(size - AROUND_REVIEW)
        self._shots.styles.height = max(height, 11) + 2
        self.query_one("#summary").styles.width = max(width, 33) + AROUND_REVIEW.width

    def offers(self, action: str) -> bool:
        """Offer what the review has to show."""
        if action == "other_player":
            return len(self._reviews) == 2
        if action == "costliest":
            return bool(self._reviews and self._reviews[0].costliest)
        return True

    def action_step(self, step: int) -> None:
        """Show the next or the previous shot."""
        self._shots.move_cursor(row=max(self._shots.cursor_row + step, 0))

    def action_costliest(self) -> None:
        """Go round the costliest shots."""
        rows, now = [shot.number - 1 for shot in self._reviews[0].costliest], self._shots.cursor_row
        self._shots.move_cursor(row=rows[(rows.index(now) + 1) % len(rows) if now in rows else 0])

    def action_other_player(self) -> None:
        """Show the other person's review."""
        self._reviews.reverse()
        self._show_review()

    def action_back(self) -> None:
        """Go back to the end of the game."""
        self.finish(None)

    @work
    async def _work(self) -> None:
        def advance(_: int) -> None:
            if not self.post_message(self.Advanced()):  # the screen has closed
                raise CancelledError

        self._reviews = await ADVICE_THREAD.run(review_game, self._game, advance)
        self._show_review()

    @on(Advanced)
    def _advance(self) -> None:
        self.query_one(ProgressBar).advance()

    def _show_review(self) -> None:
        review = self._reviews[0]
        self.add_class("reviewed")
        self.query_one("#summary Static", Static).update(summary_text(self._game, review))
        self._shots.border_title = f"{possessive(self._game, review.player)} shots"
        self._shots.clear().add_rows(shot_row(shot, self.rules) for shot in review.shots)
        self._shots.focus()
        self._show_shot()
        self.refresh_bindings()

    @on(DataTable.RowHighlighted)
    def _show_shot(self) -> None:
        panel, shots = self.query_one("#waters"), self._reviews[0].shots
        panel.visible = bool(shots)
        if not shots:
            return
        shot = shots[self._shots.cursor_row]
        waters = Waters(shot.observation, Draft.empty(self.rules))
        tiles = tiles_of(waters)
        lay_heat(tiles, waters, shot.chances)
        point_out(tiles, (shot.best,), BEST)
        point_out(tiles, (shot.report.cell,), CURSOR)
        self._board.show(tiles)
        panel.border_title = f"Shot {shot.number}: > taken, * best"
        panel.border_subtitle = comparison(shot, self.rules)
