"""The full-screen game: which screen follows which."""

from dataclasses import replace
from functools import partial

from battleship_env import InputError

from .. import hints, messages
from ..options import GameOptions, open_session
from ..session import GameSession, NextAction
from ..threads import ADVICE_THREAD
from .app import PagedApp
from .battle.screen import BattleScreen
from .screens.handover import HandoverScreen
from .screens.placing import PlacingScreen
from .screens.start import StartScreen

_HEAD_START = 1  # seconds in which the first pages are drawn, before the solver is prepared


def play_full_screen(options: GameOptions) -> None:
    """Play until the user quits, then say where the game is saved."""
    app = BattleshipApp(options)
    try:
        app.take_terminal()
    finally:
        if app.session is not None:
            messages.say_farewell(app.session)


class BattleshipApp(PagedApp):
    """Plays game after game."""

    def __init__(self, options: GameOptions) -> None:
        super().__init__()
        self.options = options
        self.session: GameSession | None = None

    async def flow(self) -> None:
        """Go from each game to a rematch or to the menu."""
        self.session = await (self._open if self.options.chooses_game else self._choose)()
        while True:
            if await self._play_game(self.session) == "rematch":
                what = messages.loading(self.session.names[1])
                self.session = await self.wait_for(self.session.rematch, what)
            else:
                self.options = self.options.after(self.session)
                self.session = await self._choose()

    async def _open(self) -> GameSession:
        what = messages.loading(self.options.opponent)
        return await self.wait_for(partial(open_session, self.options), what)

    async def _choose(self) -> GameSession:
        """Offer the menu until a choice can be played."""
        failure: Exception | None = None
        while True:
            self.options = await self.show(StartScreen(self.options, failure))
            try:
                return await self._open()
            except (InputError, OSError) as error:
                self.options, failure = replace(self.options, carry_on=False), error

    async def _play_game(self, session: GameSession) -> NextAction:
        """Let each person place a fleet, behind a curtain if there are two, and then fight."""
        self.set_timer(_HEAD_START, partial(ADVICE_THREAD.start, hints.prepare, session.rules))
        seated = 0
        while (player := session.to_place) is not None:
            if player != seated:
                await self.show(HandoverScreen(session, player))
                seated = player
            elif await self.show(PlacingScreen(session, player)) == "menu":
                return "menu"
        return await self.show(BattleScreen(session), typed_ahead=True)
