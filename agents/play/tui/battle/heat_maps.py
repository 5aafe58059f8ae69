"""The heat maps that can be laid over the grids of a battle."""

from collections.abc import AsyncIterator

from battleship_env import InputError
from battleship_env.arrays import Floats

from ....analysis.heat_map import scaled_scores
from ....analysis.notes import PERSON
from ... import hints
from ...session import GameSession
from ...threads import ADVICE_THREAD, AGENT_THREAD


class HeatMaps:
    """Which maps are switched on, and those worked out for this turn.

    Attributes:
        odds: Whether to show the chance of a ship on the grid that the shooter fires at.
        aim: Whether to show the opponent's aim on the shooter's own grid.
        maps: The maps that are ready, by the owner of the grid.
    """

    def __init__(self, session: GameSession) -> None:
        self._session = session
        self.odds = self.aim = False
        self.maps: dict[int, Floats] = {}

    def wanted(self, shooter: int) -> list[int]:
        """Return the owners of the grids that are to have a map."""
        return [] if self._session.over else [1 - shooter] * self.odds + [shooter] * self.aim

    def title(self, owner: int) -> str:
        """Say what a grid's map shows, or what it is waiting for."""
        if self._shows_aim(owner):
            return "higher: likelier to fire there" if owner in self.maps else "working it out…"
        if owner in self.maps:
            return "chance of a ship, %"
        return "working it out…" if hints.is_prepared() else "compiling the solver…"

    async def work_out(self, shooter: int) -> AsyncIterator[None]:
        """Make the maps that are missing, and yield after each."""
        session = self._session
        for owner in self.wanted(shooter) if session.game.turn == shooter else ():
            if owner not in self.maps:
                self.maps[owner] = await self._map(owner)
                if owner != shooter:
                    session.note_help(shooter, "heat_maps")
                yield

    async def _map(self, owner: int) -> Floats:
        session, known = self._session, self._session.game.observation(1 - owner)
        if not self._shows_aim(owner):
            return await ADVICE_THREAD.run(hints.odds, known, session.rules)
        try:
            shown = session.agent_observation()
            return scaled_scores(await AGENT_THREAD.run(session.adapted.cell_scores, shown), known)
        except InputError:
            self.aim = False
            raise

    def _shows_aim(self, owner: int) -> bool:
        return self._session.opponent is not None and owner == PERSON
