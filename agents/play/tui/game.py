"""The full-screen game: which screen follows which."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from battleship_env import InputError

from ...analysis.partial_layout import PartialLayout
from .. import hints, messages
from ..options import GameOptions, first_fleet, open_session
from ..session import GameSession, NextAction
from ..threads import ADVICE_THREAD, AGENT_THREAD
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
        """Go from each game to a rematch, to the menu, or to a saved game."""
        asks, failure = not self.options.chooses_game, None
        has_menu = asks
        while True:
            if asks:
                self.options = await self.show(StartScreen(self.options, failure))
            try:
                session, placing = await self._open()
            except (InputError, OSError) as error:
                if not has_menu:
                    raise
                asks, failure = True, error
                self.options = replace(self.options, carry_on=False, resume=None)
                continue
            while (after := await self._play_game(session, placing)) == "rematch":
                job, placing = AGENT_THREAD.run(session.rematch), None
                session = await self.wait_for(job, messages.loading(session.names[1]))
            self.options = self.options.after(session)
            if isinstance(after, Path):
                self.options = self.options.resuming(after)
            has_menu, asks, failure = True, after == "menu", None

    async def _open(self) -> tuple[GameSession, PlacingScreen | None]:
        """Open the session. Where the rules are known without it, placing begins meanwhile."""
        options, placing = self.options, None
        if fleet := first_fleet(options):
            placing = PlacingScreen(*fleet, 0, options.two_names)
            await self.begin(placing)
            await placing.wait_for_refresh()  # loading would hold the first frame up
        job = AGENT_THREAD.run(open_session, options)
        if placing and placing.outcome:
            either: list[asyncio.Future[Any]] = [job, placing.outcome]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        session = await self.wait_for(job, messages.loading(options.opponent))
        session.deal_rng = fleet[1] if fleet else session.deal_rng  # or it would repeat a fleet
        return session, placing

    async def _play_game(
        self, session: GameSession, placing: PlacingScreen | None
    ) -> NextAction | Path:
        """Let each person place a fleet, behind a curtain if there are two, and then fight."""
        self.session, seated = session, 0
        self.set_timer(_HEAD_START, partial(ADVICE_THREAD.start, hints.prepare, session.rules))
        while (player := session.to_place) is not None:
            if player != seated:
                await self.show(HandoverScreen(session, player))
                seated = player
                continue
            if placing is None:
                rng, names = session.deal_rng, session.names if session.two_people else None
                dealt = PartialLayout.empty(session.rules).completed(rng)
                placing = PlacingScreen(
                    session.layouts[player].filled_from(dealt), rng, player, names
                )
                await self.begin(placing)
            placing.attach(session)
            assert placing.outcome is not None
            command, layout, placing = await placing.outcome, placing.fleet, None
            if command == "menu":
                return "menu"
            session.arrange(player, layout)
            if command == "ready":
                session.ready(player)
            else:
                session.unready(0)
        return await self.show(BattleScreen(session), typed_ahead=True)
