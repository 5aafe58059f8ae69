"""The full-screen game: which screen follows which."""

from dataclasses import replace
from functools import partial

from battleship_env.errors import InputError

from ...support.terminal import say
from .. import hints as advice
from .. import messages as words
from ..options import GameOptions, open_session
from ..session import GameSession, NextAction
from ..threads import ADVICE_THREAD
from .app import PagedApp
from .screens.battle import BattleScreen
from .screens.handover import HandoverScreen
from .screens.placing import PlacingScreen
from .screens.start import StartScreen

_HEAD_START = 1  # seconds in which the first pages are drawn, before the solver is prepared


def play_full_screen(request: GameOptions) -> None:
    """Play until the user quits, then say where the game is saved."""
    app = BattleshipApp(request)
    try:
        app.take_terminal()
    finally:
        if app.session is not None and (farewell := words.farewell(app.session)):
            say(farewell)


class BattleshipApp(PagedApp):
    """Plays game after game."""

    def __init__(self, request: GameOptions) -> None:
        super().__init__()
        self.request = request
        self.session: GameSession | None = None

    async def flow(self) -> None:
        """Go from each game to a rematch or to the menu."""
        self.session = await (self._open if self.request.chooses_game else self._choose)()
        while True:
            if await self._play_game(self.session) is NextAction.REMATCH:
                what = words.loading(self.session.names[1])
                self.session = await self.wait_for(self.session.rematch, what)
            else:
                self.request = self.request.after(self.session)
                self.session = await self._choose()

    async def _open(self) -> GameSession:
        what = words.loading(self.request.opponent)
        return await self.wait_for(partial(open_session, self.request), what)

    async def _choose(self) -> GameSession:
        """Offer the menu until a choice can be played."""
        failure: Exception | None = None
        while True:
            self.request = await self.show(StartScreen(self.request, failure))
            try:
                return await self._open()
            except (InputError, OSError) as error:
                self.request, failure = replace(self.request, carry_on=False), error

    async def _play_game(self, session: GameSession) -> NextAction:
        """Let each person place a fleet, behind a curtain if there are two, and then fight."""
        self.set_timer(_HEAD_START, partial(ADVICE_THREAD.start, advice.prepare, session.rules))
        seated = 0
        while (player := session.to_place) is not None:
            if player != seated:
                await self.show(HandoverScreen(session, player))
                seated = player
            elif await self.show(PlacingScreen(session, player)) is NextAction.MENU:
                return NextAction.MENU
        return await self.show(BattleScreen(session), typed_ahead=True)
