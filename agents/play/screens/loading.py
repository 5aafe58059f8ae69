"""Waiting for the opponent to load."""

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import LoadingIndicator, Static

from battleship_env import Rules
from battleship_env.errors import InputError

from ..opening import Request, open_session
from ..session import Session
from ..threads import AGENT_THREAD
from .page import Page


class LoadingScreen(Page[Session | Exception]):
    """Opens a session in a thread, and leaves with it or with the reason why not."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.rules or Rules())
        self._request = request

    def compose_content(self) -> ComposeResult:
        """Yield a line and a sign of life."""
        with Vertical(classes="middle"):
            yield Static(f"Waiting for {self._request.opponent or 'the opponent'}", markup=False)
            yield LoadingIndicator()

    def on_mount(self) -> None:
        """Start loading."""
        self._open()

    def offers(self, action: str) -> bool:
        """Offer no help, since the rules may be a checkpoint's own."""
        return False

    @work
    async def _open(self) -> None:
        try:
            self.finish(await AGENT_THREAD.run(open_session, self._request))
        except (InputError, OSError) as error:
            self.finish(error)
