"""A game's review: an overview of both sides, and each side's shots to step through."""

from concurrent.futures import CancelledError

from rich.table import Table
from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Center, Horizontal, Vertical, VerticalScroll
from textual.geometry import Size
from textual.message import Message
from textual.widgets import DataTable, ProgressBar

from battleship_env import Game

from ....analysis.board_view import BoardView
from ....analysis.review import Review, text
from ....analysis.review.graph import graph
from ....analysis.review.labels import LABELS
from ....analysis.review.players import PlayerReview, review_steps
from ....analysis.review.shots import Shot
from ....analysis.wording import possessive
from ...threads import ADVICE_THREAD
from ..page import Page
from ..widgets.board import BoardWidget
from ..widgets.controls import command_keys, label, working
from ..widgets.sizes import AROUND_REVIEW, needed_for
from ..widgets.tiles import Overlay
from .retry import RetryScreen

_COLUMNS = {"#": 4, "shot": 9, "chance": 7, "best": 10, "note": 12}  # and their widths
_GRAPH_WIDTH, _AROUND_GRAPH, _TALLEST_GRAPH = 100, Size(4, 10), 15
_HELP = (
    "Each map gives the chance of a ship, in percent, from what the shooter knew then. "
    "A ~ marks a sampled chance.",
    "",
    *map(text.explained, LABELS),
    "Hint, map: the shot followed that help.",
    "",
    "The chance of winning is for equal players, and knows nothing of where the ships lie.",
)


class ReviewScreen(Page[None]):
    """Opens on the chance of winning, and then shows the heat map behind each shot."""

    HELP_LINES = _HELP
    BINDINGS = [
        Binding("left", "step(-1)", "Shots", key_display="←→", priority=True),
        Binding("right", "step(1)", show=False, priority=True),
        Binding("enter", "step(0)", show=False, priority=True),
        Binding("c", "costliest", "Mistakes"),
        *command_keys("try"),
        Binding("p", "other_player", "Other side"),
        Binding("o", "overview", "Overview"),
        Binding("escape", "close", "Back"),
    ]

    class Advanced(Message):
        """A step of the work is done."""

    def __init__(self, game: Game) -> None:
        super().__init__(game.rules, needed_for(game.rules, AROUND_REVIEW))
        self._game = game
        self._review = Review(game, [], [])
        self._sides: list[PlayerReview] = []  # the first is on show
        self._board = BoardWidget(game.rules)
        self._shots: DataTable[str] = DataTable(cursor_type="row", cell_padding=0, classes="panel")

    def compose_content(self) -> ComposeResult:
        yield label("banner", text.headline(self._game))
        bar = ProgressBar(review_steps(self._game), show_eta=False)
        yield working("Going through the game", Center(bar))
        with Vertical(id="overview"):
            yield label("graph").add_class("panel")
            yield label("sides")
            yield label("story")
        with Vertical(id="shots"):
            with Horizontal(id="table"):
                yield Vertical(self._board, classes="panel", id="board")
                yield self._shots
            yield label("remark")
            yield Center(VerticalScroll(label("findings"), id="summary", can_focus=False))

    def fit(self, size: Size) -> None:
        width = self._board.fit(size - AROUND_REVIEW, self._shots).width
        self.query_one("#summary").styles.width = max(width, 33) + AROUND_REVIEW.width
        if self._review.course and self.takes_input:
            width, height = Size(min(size.width, _GRAPH_WIDTH), size.height) - _AROUND_GRAPH
            story = Text.assemble(text.headed(self._review.story()), "\n", (text.KEY, "dim"))
            height -= len(story.wrap(self.app.console, width + 2))
            self.write("story", story)
            odd = (min(max(height, 3), _TALLEST_GRAPH) - 1) | 1
            self.write("graph", graph(self._review.course, width, odd))

    def offers(self, action: str) -> bool:
        """Offer what the review has to show."""
        return {
            "step": bool(self._sides),
            "try": bool(self._sides and self._sides[0].shots),
            "other_player": len(self._sides) == 2,
            "costliest": bool(self._sides and self._sides[0].costliest),
            "overview": bool(self._review.course) and self.has_class("shots"),
        }.get(action, True)

    def action_step(self, step: int) -> None:
        """Show the shots or, once they are on show, the next or the previous one."""
        if self.has_class("shots"):
            self._shots.move_cursor(row=max(self._shots.cursor_row + step, 0))
        self._turn_to("shots")

    def action_costliest(self) -> None:
        """Go round the costliest shots."""
        self._turn_to("shots")
        rows, now = [shot.number - 1 for shot in self._sides[0].costliest], self._shots.cursor_row
        self._shots.move_cursor(row=rows[(rows.index(now) + 1) % len(rows) if now in rows else 0])

    def action_try(self) -> None:
        """Take the shot that is on show again or, from the overview, the worst one."""
        side = self._sides[0]
        shot = side.shots[self._shots.cursor_row]
        if side.costliest and not self.has_class("shots"):
            shot = side.costliest[0]
        self.app.push_screen(RetryScreen(self._game, shot))

    def action_other_player(self) -> None:
        self._sides.reverse()
        self._show_side()
        self._turn_to("shots")

    def action_overview(self) -> None:
        self._turn_to("overview")

    @work
    async def on_mount(self) -> None:
        def advance(_: int) -> None:
            if not self.post_message(self.Advanced()):  # the screen has closed
                raise CancelledError

        for title, width in _COLUMNS.items():
            self._shots.add_column(title, width=width)
        self._review = await ADVICE_THREAD.run(Review.of, self._game, advance)
        self._sides = list(self._review.sides)
        self._fill_overview()
        self._show_side()
        self._turn_to("overview" if self._review.course else "shots")

    @on(Advanced)
    def _advance(self) -> None:
        self.query_one(ProgressBar).advance()

    def _turn_to(self, view: str) -> None:
        self.remove_class("overview", "shots").add_class(view)
        is_map = view == "shots"
        self.write("banner", text.map_key(self.rules) if is_map else text.headline(self._game))
        self.set_focus(self._shots if is_map else None)
        self.refresh_bindings()

    def _fill_overview(self) -> None:
        figures, grid = self._review.table(), Table(box=None, expand=True, pad_edge=False)
        for index, title in enumerate(figures.header):
            grid.add_column(title, justify="right" if index else "left", no_wrap=True, max_width=20)
        for row in figures.rows:
            grid.add_row(*map(Text, row))
        self.write("sides", grid)
        self.query_one("#graph").border_title = Text(text.graph_title(self._game))
        self.fit(self.app.size)

    def _show_side(self) -> None:
        side = self._sides[0]
        story = {} if self._review.course else self._review.story()  # or the overview has it
        self.write("findings", text.headed(story | text.summary(self._game, side)))
        self._shots.border_title = Text(f"{possessive(self._game, side.player)} shots")
        self._shots.clear()
        for shot in side.shots:
            number, cell, outcome, chance, best, best_chance, note = text.shot_row(shot, self.rules)
            note = note if len(note) <= _COLUMNS["note"] else note.partition(",")[0]
            self._shots.add_row(
                number, f"{cell:3} {outcome}", f"{chance:>5}", f"{best:3} {best_chance:>4}", note
            )
        self._show_shot()

    @on(DataTable.RowHighlighted)
    def _show_shot(self) -> None:
        panel, shots = self.query_one("#board"), self._sides[0].shots
        panel.visible = self.query_one("#remark").visible = bool(shots)
        if not shots:
            return
        shot = shots[self._shots.cursor_row]
        rivals = shot.volley.rivals
        overlay = Overlay(shot.chances, cursor=rivals, best=rivals.values())
        self._board.show(BoardView.hidden(shot.observation, self.rules), overlay)
        panel.border_title = f"Shot {shot.number}"
        panel.border_subtitle = text.comparison(shot, self.rules)
        self.write("remark", self._remark(shot))

    def _remark(self, shot: Shot) -> str:
        """Say what was wrong with a shot, and how its volley left the chance of winning."""
        player, course = shot.report.player, self._review.course
        after = [each.chance_of(player) for each in course if each.shots[player] >= shot.number]
        chance = f"Chance to win: {after[0]:.0%}." if after else ""
        return f"{text.explained(shot.label)} {chance}" if shot.label else chance
