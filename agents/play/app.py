"""The full-screen game: which screen follows which."""

from dataclasses import replace
from functools import partial

from textual import work

from battleship_env.errors import InputError

from ..support.terminal import say
from . import advice, words
from .opening import Request, open_session
from .screens.battle import BattleScreen
from .screens.handover import HandoverScreen
from .screens.paging import PagedApp
from .screens.placing import PlacingScreen
from .screens.start import StartScreen
from .session import Sequel, Session
from .threads import ADVICE_THREAD

_HEAD_START = 1  # seconds in which the first pages are drawn, before the solver is prepared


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


class BattleshipApp(PagedApp):
    """Plays game after game."""

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.session: Session | None = None

    def on_mount(self) -> None:
        """Start the flow."""
        self._play()

    @work
    async def _play(self) -> None:
        try:
            self.session = await (self._open if self.request.chooses_game else self._choose)()
            while True:
                if await self._play_game(self.session) is Sequel.REMATCH:
                    what = words.loading(self.session.names[1])
                    self.session = await self.wait_for(self.session.rematch, what)
                else:
                    self.request = self.request.after(self.session)
                    self.session = await self._choose()
        except (InputError, OSError) as error:
            self.exit(error)

    async def _open(self) -> Session:
        what = words.loading(self.request.opponent)
        return await self.wait_for(partial(open_session, self.request), what)

    async def _choose(self) -> Session:
        """Offer the menu until a choice can be played."""
        failure: Exception | None = None
        while True:
            self.request = await self.show(StartScreen(self.request, failure))
            try:
                return await self._open()
            except (InputError, OSError) as error:
                self.request, failure = replace(self.request, carry_on=False), error

    async def _play_game(self, session: Session) -> Sequel:
        """Let each person place a fleet, behind a curtain if there are two, and then fight."""
        self.set_timer(_HEAD_START, partial(ADVICE_THREAD.start, advice.prepare, session.rules))
        seated = 0
        while (player := session.to_place) is not None:
            if player != seated:
                await self.show(HandoverScreen(session, player))
                seated = player
            elif await self.show(PlacingScreen(session, player)) is Sequel.MENU:
                return Sequel.MENU
        return await self.show(BattleScreen(session), typed_ahead=True)
