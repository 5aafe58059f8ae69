"""The full-screen game: which screen follows which."""

import os
import sys
from dataclasses import replace
from typing import ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import Theme

from battleship_env.errors import InputError

from ..support.terminal import say
from . import words
from .opening import Request
from .screens.battle import BattleScreen, Sequel
from .screens.handover import HandoverScreen
from .screens.loading import LoadingScreen
from .screens.placing import PlacingScreen
from .screens.start import StartScreen
from .session import Session
from .threads import ADVICE_THREAD, AGENT_THREAD

_THEME = Theme(
    name="open-sea",
    primary="#2f81c4",
    accent="#ffd166",
    success="#2fbf71",
    error="#ff6b6b",
    foreground="#dce6f0",
    background="#08131f",
    surface="#0e1f2e",
    panel="#162e4a",
)


def play_full_screen(request: Request) -> None:
    """Play until the user quits, then say where the game is saved."""
    app = BattleshipApp(request)
    error = app.run()
    if app.session is not None and (farewell := words.farewell(app.session)):
        say(farewell)
    if error is not None:
        raise error
    if app.return_code:
        raise SystemExit(app.return_code)
    if AGENT_THREAD.busy or ADVICE_THREAD.busy:
        # Python would wait for an agent that is still loading or thinking. The game is saved.
        sys.stdout.flush()
        os._exit(0)


class BattleshipApp(App[Exception]):
    """Plays game after game. Its result is the error that ended it, if one did."""

    TITLE = "Battleship"
    CSS_PATH = "screens/styles.tcss"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", "Quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("q", "quit", show=False),
    ]

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.session: Session | None = None
        self.register_theme(_THEME)
        self.theme = _THEME.name

    def on_mount(self) -> None:
        """Start the flow."""
        self._play()

    @work
    async def _play(self) -> None:
        request = self.request
        try:
            self.session = await (self._open if request.chooses_game else self._choose)(request)
            while True:
                await self._place(self.session)
                if await self.push_screen_wait(BattleScreen(self.session)) is Sequel.REMATCH:
                    self.session = self.session.rematch()
                else:
                    self.session = await self._choose(Request(trust=request.trust))
        except (InputError, OSError) as error:
            self.exit(error)

    async def _open(self, request: Request) -> Session:
        opened = await self.push_screen_wait(LoadingScreen(request))
        if isinstance(opened, Exception):
            raise opened
        return opened

    async def _choose(self, request: Request) -> Session:
        """Offer the start screen until a choice can be played."""
        failure: Exception | None = None
        while True:
            request = await self.push_screen_wait(StartScreen(request, failure))
            try:
                return await self._open(request)
            except (InputError, OSError) as error:
                request, failure = replace(request, carry_on=False), error

    async def _place(self, session: Session) -> None:
        """Let each person place a fleet, behind a curtain whenever the keyboard changes hands."""
        seated = 0
        while (player := session.to_place) is not None:
            if player == seated:
                await self.push_screen_wait(PlacingScreen(session, player))
            else:
                await self.push_screen_wait(HandoverScreen(session, player))
                seated = player
