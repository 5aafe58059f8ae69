"""The flow of one game between people and agents, apart from how it is shown."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from battleship_env import Game, IllegalLayoutError, Plane, Report, Rules, Shooter
from battleship_env.arrays import Bytes
from battleship_env.boards import ask, refuse_closed
from battleship_env.errors import InputError
from battleship_env.game import record_of
from battleship_env.placers import as_placer, draw_layouts, placer_of

from . import saves
from .drafts import Draft
from .notes import opponent_of, people, player_names

AGENT = 1


@dataclass(frozen=True)
class Waters:
    """One player's grid, holding no more than its viewer may know.

    Attributes:
        observation: What the enemy has learnt of it.
        ships: The fleet, with no ship placed where it is hidden from the viewer.
        latest: The cells of the enemy's last turn.
    """

    observation: Bytes
    ships: Draft
    latest: tuple[int, ...] = ()

    def is_afloat(self, ship: int) -> bool:
        """Return whether a ship has yet to be sunk."""
        return bool(self.observation[Plane.AFLOAT].flat[ship])


class Session:
    """Takes a game from placing to its end, and saves it after every move.

    Args:
        game: A new or resumed game, whose notes name the opponent.
        agent: The shooter that plays as player 1, or None for a second person.
        path: Where to save the game.
        rng: The source of the agent's chance and of random fleets.

    Attributes:
        save_error: Why the last move could not be saved, if it could not. Play goes on regardless.
    """

    def __init__(
        self, game: Game, agent: Shooter | None, path: Path, rng: np.random.Generator
    ) -> None:
        self.game, self.rules, self.agent, self.path = game, game.rules, agent, path
        self.names, self.people = player_names(game), people(game)
        self.save_error: str | None = None
        # Separate streams, so that dealing again does not change the agent's play.
        self._agent_rng, self._deal_rng = rng.spawn(2)
        self._drafts = _stored_drafts(game)
        if agent is not None and not game.is_ready(AGENT):
            layout = draw_layouts(placer_of(agent, self.rules), self.rules, 1, self._agent_rng)[0]
            self._set_draft(AGENT, Draft(self.rules, tuple(layout.tolist())))
            game.ready(AGENT)

    @property
    def to_place(self) -> int | None:
        """The person who is to place a fleet now, or None once firing has started."""
        return next((player for player in self.people if not self.game.is_ready(player)), None)

    @property
    def agent_to_fire(self) -> bool:
        """Whether the game waits for the agent."""
        return self.agent is not None and self.game.turn == AGENT

    @property
    def shots_left(self) -> int:
        """The shots still to call before an answer comes: one, except in a volley."""
        turn = self.game.turn
        return 0 if turn is None else int(self.game.observation(turn)[Plane.SHOTS_LEFT].sum())

    def waters(self, owner: int, viewer: int | None) -> Waters:
        """Return `owner`'s grid as `viewer` may see it. None stands for anyone in the room."""
        visible = owner == viewer or self.game.winner is not None
        ships = self._drafts[owner] if visible else Draft.empty(self.rules)
        newest_first = list(reversed(self.game.reports))
        while newest_first and newest_first[0].player == owner:
            del newest_first[0]
        latest = tuple(shot.cell for shot in takewhile(lambda r: r.player != owner, newest_first))
        return Waters(self.game.observation(1 - owner), ships, latest)

    def draft(self, player: int) -> Draft:
        """Return a person's fleet as it stands."""
        return self._drafts[player]

    def random_draft(self) -> Draft:
        """Deal a legal fleet."""
        layout = draw_layouts(as_placer("uniform", self.rules), self.rules, 1, self._deal_rng)[0]
        return Draft(self.rules, tuple(layout.tolist()))

    def arrange(self, player: int, draft: Draft) -> None:
        """Move a person's ships, even to where they cannot stay."""
        self._set_draft(player, draft)
        self._save()

    def ready(self, player: int) -> None:
        """Mark a fleet ready, or say what is wrong with it."""
        if problem := self._drafts[player].problem():
            raise IllegalLayoutError(problem)
        self._set_draft(player, self._drafts[player])
        self.game.ready(player)
        self._save()

    def unready(self, player: int) -> None:
        """Take ready back."""
        self.game.unready(player)
        self._save()

    def fire(self, cell: int | str) -> list[Report]:
        """Call a cell for whoever has the turn, and return the answers that it brings."""
        reports = self.game.fire(cell)
        self._save()
        return reports

    def rehearse(self, cells: list[int]) -> Bytes:
        """Refuse cells that cannot be called, or return what the shooter would see on calling them.

        Nothing is fired, and a call that would bring answers is left out of the view.
        """
        game, shooter = deepcopy(self.game), self.game.turn or 0
        view = game.observation(shooter)
        for cell in cells:
            if not game.fire(cell):
                view = game.observation(shooter)
        return view

    def agent_shot(self) -> int:
        """Return the agent's next call. This may take time, and changes nothing in the game."""
        assert self.agent is not None
        observation = self.game.observation(AGENT)
        return shots_of(self.agent, self.names[AGENT], self.rules, observation, self._agent_rng)[0]

    def rematch(self) -> "Session":
        """Start a new game between the same players, to be saved in the data folder."""
        game = Game(self.rules, int(self._agent_rng.integers(2**63)))
        game.notes["opponent"] = opponent_of(self.game)
        return Session(game, self.agent, saves.new_game_path(), self._agent_rng)

    def _set_draft(self, player: int, draft: Draft) -> None:
        """Give a legal fleet to the referee. Keep any other in the notes, so that it is saved."""
        if draft.problem() is None:
            self.game.place(player, [name for name in draft.names() if name])
        self._drafts[player] = draft
        unsettled = [
            each.names() if each.problem() and any(each.names()) else None for each in self._drafts
        ]
        self.game.notes.pop("drafts", None)
        if any(unsettled):
            self.game.notes["drafts"] = unsettled

    def _save(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.game.save(self.path)
        except OSError as error:
            self.save_error = f"The game is not being saved: {error}"
        else:
            self.save_error = None
            with suppress(OSError):  # the game itself is safe, and can be resumed by its name
                saves.remember(self.path)


def shots_of(
    shooter: Shooter,
    name: str,
    rules: Rules,
    observation: Bytes,
    rng: np.random.Generator,
    times: int = 1,
) -> list[int]:
    """Return a shooter's answers to one observation, or say how it broke the rules."""
    cells = ask(shooter, np.repeat(observation[None], times, axis=0), rng, rules, name)
    refuse_closed(cells, observation[Plane.OPEN].ravel()[cells] == 0, rules, name)
    return [int(cell) for cell in cells]


def _stored_drafts(game: Game) -> list[Draft]:
    noted = game.notes.get("drafts", [None, None])
    if not (isinstance(noted, list) and len(noted) == 2):
        raise InputError("the record's drafts must have one entry for each of two players")
    drafts = []
    for player, layout in enumerate(record_of(game).layouts):
        names = layout if game.is_ready(player) else noted[player] or layout
        try:
            drafts.append(Draft.from_names(game.rules, names or [None] * len(game.rules.fleet)))
        except InputError as error:
            raise InputError(f"the record's draft of player {player}: {error}") from None
    return drafts
