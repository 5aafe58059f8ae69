"""What can follow a battle, or cut it short: a rematch, the review, the lessons, the menu."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from battleship_env.errors import InputError

from .. import words
from ..session import Sequel, Session
from ..threads import AGENT_THREAD
from .dialog import Dialog
from .page import Control, Page

_BUTTONS = {"rematch": "Rematch", "review": "Review", "lessons": "Lessons", "menu": "New game"}
AFTERWARDS = (*_BUTTONS, "stats")


class SequelPage(Page[Sequel]):
    """The part of the battle screen that is not about firing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rematch", "Rematch"),
        Binding("v", "review", "Review"),
        Binding("l", "lessons", "Lessons"),
        Binding("s", "stats", "Record"),
        Binding("n", "menu", "New game"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session.rules)
        self._session, self._game = session, session.game

    def compose_sequels(self) -> ComposeResult:
        """Yield the buttons for the end of the game."""
        for action, label in _BUTTONS.items():
            yield Control(label, action, primary=action == "rematch")

    def show_sequels(self) -> None:
        """Show those of the buttons that apply now."""
        for action in _BUTTONS:
            self.query_one(f"#{action}").display = self.offers(action)

    def offers(self, action: str) -> bool:
        """Offer the sequels at the end, and lessons only of an opponent that learns."""
        return self._session.over and (action != "lessons" or bool(words.learning(self._session)))

    def offer_ways_out(self, player: int) -> None:
        """Let a person go to the menu, resign or quit."""
        session = self._session
        who = f" as {session.names[player]}" * (session.opponent is None)
        choices = {"stay": "Back to the game", "menu": "Go to the menu"}
        choices |= {"quit": "Quit"} if session.over else {"resign": f"Resign{who}", "quit": "Quit"}
        state = session.save_error or "The game is saved."
        self.app.push_screen(Dialog([state], choices), self.run_command)

    def action_rematch(self) -> None:
        """Play the same opponent again."""
        self.finish(Sequel.REMATCH)

    def action_menu(self) -> None:
        """Go back to the start."""
        self.finish(Sequel.MENU)

    def action_quit(self) -> None:
        """Leave the program."""
        self.app.exit()

    def action_review(self) -> None:
        """Go through the game."""
        from .review import ReviewScreen  # imported on use, like the record, for a quick start

        self.app.push_screen(ReviewScreen(self._game))

    def action_stats(self) -> None:
        """Show the person's record."""
        from .stats import StatsScreen

        self.app.push_screen(StatsScreen())

    @work(exclusive=True, group="lessons")
    async def action_lessons(self) -> None:
        """Show what the opponent has noticed."""
        self.query_one("#lessons", Control).label = "Looking…"
        try:
            lines = await AGENT_THREAD.run(words.lessons, self._session)
        except InputError as error:
            lines = [words.refusal(error)]
        self.query_one("#lessons", Control).label = "Lessons"
        self.app.push_screen(Dialog(lines, {"stay": "Back"}))

    def run_command(self, action: str | None) -> None:
        """Run an action that was typed or chosen in a dialog, whether or not its key is on."""
        if action and action != "stay":
            getattr(self, f"action_{action}")()
