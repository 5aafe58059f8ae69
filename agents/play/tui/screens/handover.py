"""The curtain between two people's fleets."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from ...session import GameSession
from ..page import Page
from ..widgets.controls import ActionButton, command_keys


class HandoverScreen(Page[None]):
    """Shows no ship until `player` has the keyboard, or the first person takes ready back."""

    # Not Enter, so that pressing it twice at Ready does not lift the curtain.
    BINDINGS = [
        Binding("space", "close", "Go on"),
        *command_keys("back"),
    ]

    def __init__(self, session: GameSession, player: int) -> None:
        super().__init__(session.rules)
        self._session, self._player = session, player

    def compose_content(self) -> ComposeResult:
        names = self._session.names
        with Vertical(classes="middle"):
            yield Static(Text(f"Pass the keyboard to {names[self._player]}.", "bold"))
            yield Static(f"{names[1 - self._player]}, look away!", markup=False)
            with Horizontal(classes="controls"):
                yield ActionButton("close", f"I am {names[self._player]}", primary=True)
                if self.offers("back"):
                    yield ActionButton("back", f"{names[0]} takes Ready back")

    def offers(self, action: str) -> bool:
        """Offer to take ready back only when there is one."""
        return action != "back" or self._session.game.is_ready(0)

    def action_back(self) -> None:
        """Give the first person the fleet back."""
        self._session.unready(0)
        self.finish(None)
