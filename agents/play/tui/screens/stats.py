"""The person's record, with a list of games that open in review."""

from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError
from pathlib import Path

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, ScrollableContainer, Vertical
from textual.widgets import DataTable, LoadingIndicator

from battleship_env import Game, Rules
from battleship_env.internal import describe_rules

from ....analysis.stats import Stats, text
from ....analysis.stats.games import read_games
from ....analysis.wording import counted
from ...threads import AGENT_THREAD
from ..page import Page
from ..widgets.controls import label, working
from ..widgets.sizes import STANDARD_SIZE


class StatsScreen(Page[Path | None]):
    """Shows the wins, the accuracy and the games. Its result is a game to carry on."""

    HELP_LINES = ()
    BINDINGS = [
        Binding("enter", "review", "Review, or carry on", priority=True),
        Binding("tab", "app.focus_next", "Next panel"),
        Binding("escape", "leave", "Back"),
    ]

    def __init__(self) -> None:
        super().__init__(Rules(), STANDARD_SIZE)  # a large board's map scrolls
        self._stats = Stats.of([], [])
        self._pairings: DataTable[Text] = DataTable(show_cursor=False, id="pairings")
        self._games: DataTable[Text] = DataTable(cursor_type="row", classes="panel", id="games")

    def compose_content(self) -> ComposeResult:
        yield label("banner", "Your record")
        yield working("Reading your saved games")
        with Vertical(id="record"):
            yield label("progress")
            with Horizontal(id="totals"):
                yield Vertical(label("figures"), self._pairings, classes="panel", id="form")
                yield ScrollableContainer(label("map"), classes="panel", id="hiding")
            yield self._games

    def offers(self, action: str) -> bool:
        """Offer a review once there are games."""
        return action != "review" or bool(self._stats.games)

    @on(DataTable.RowSelected)
    def action_review(self) -> None:
        from .review import ReviewScreen  # with the solver and scipy, which would slow the start

        with self.refusing():
            if (chosen := self._stats.games[-1 - self._games.cursor_row]).winner is None:
                self.finish(chosen.file)
            else:
                self.app.push_screen(ReviewScreen(Game.load(chosen.file)))

    def action_leave(self) -> None:
        self.finish(None)

    def tell(self, message: str) -> None:
        self.write("banner", message)

    @work
    async def on_mount(self) -> None:
        def advance(_: int) -> None:
            if self.finished:
                raise CancelledError

        stats = await AGENT_THREAD.run(lambda: Stats.of(*read_games(advance)))
        left_out = f"{counted(len(stats.left_out), 'damaged record')} left out."
        headline = "Your record.", text.streak_line(stats.streaks), left_out * bool(stats.left_out)
        self.tell(" ".join(filter(None, headline)))
        if not stats.games:
            self.write("what", "You have played no game yet.")
            self.query_one(LoadingIndicator).display = False
            return
        self._stats = stats
        self.write("progress", "\n".join(text.progress_lines(stats.games)))
        _fill(self._pairings, text.PAIRING_HEADER, map(text.pairing_row, stats.pairings))
        _fill(self._games, text.GAME_HEADER, map(text.game_row, reversed(stats.games)))
        self._games.border_title = "Games"
        self._show_form()
        self.add_class("read")
        self.set_focus(self._games)
        self.refresh_bindings()

    @on(DataTable.RowHighlighted, "#games")
    def _show_form(self) -> None:
        entry = self._stats.games[-1 - self._games.cursor_row]
        self._games.border_subtitle = f"game {entry.number}"
        form = next((each for each in self._stats.forms if each.rules == entry.rules), None)
        lines = text.form_lines(form) if form else ["No finished game against an agent."]
        self.query_one("#form").border_title = f"Under {describe_rules(entry.rules)} rules"
        self.write("figures", "\n".join(lines))
        title, grid = text.hiding_map(form) if form else ("", Text())
        self.query_one("#hiding").border_title = title
        self.write("map", grid)


def _fill(table: DataTable[Text], header: Sequence[str], rows: Iterable[list[str]]) -> None:
    table.add_columns(*header)
    table.add_rows([_cut(entry) for entry in row] for row in rows)


def _cut(entry: str) -> Text:
    """Keep a long name from pushing the figures out of view."""
    cut = Text(entry)
    cut.truncate(13, overflow="ellipsis")
    return cut
