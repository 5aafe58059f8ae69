"""The flow of one game between people and agents, apart from how it is shown."""

import warnings
from concurrent.futures import Future
from contextlib import suppress
from copy import deepcopy
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Literal

import numpy as np

from battleship_env import Game, InputError, Plane, Report, Rules, cell_name
from battleship_env.arrays import Bytes
from battleship_env.internal import (
    Player,
    Runner,
    calls_of,
    info_state_of,
    located,
    parse_cells,
    placements,
    record_of,
)

from ..analysis import notes, saves
from ..analysis.board_view import BoardView
from ..analysis.notes import AGENT
from ..analysis.partial_layout import PartialLayout
from . import hints
from .commands import Stage
from .learning import lessons_of, past_games
from .threads import ADVICE_THREAD

NextAction = Literal["rematch", "menu"]  # the command that leaves a game


class GameSession:
    """Takes a game from placing to its end, and saves it after every move.

    Making one can take seconds, and so can `agent_call`.

    Args:
        game: A new or resumed game, whose notes name the opponent.
        opponent: The agent that is player 1, before it has met anyone. None means a second person
            or, in a one-player game, practice.
        path: Where to save the game.
        rng: The source of random fleets, of the agent's chance, and of a rematch's.
        first: Who was chosen to fire first, in this game and its rematches. None draws lots.
        learn: Whether an agent that can adapt is shown the person's finished games.
        earlier: The games that each player won before this one, if it is a rematch.

    Attributes:
        layouts: Each player's fleet as it stands.
        two_people: Whether both players are people.
        deal_rng: The source of people's random fleets.
        learns: Whether the opponent adapts to the person.
        history: The games that it has been shown.
        adapted: The opponent as it plays this game, after `history`.
        save_error: Why the last move could not be saved, if it could not. Play goes on regardless.
        remarks: Anything that the person should be told as the game opens.
    """

    def __init__(
        self,
        game: Game,
        opponent: Player | None,
        path: Path,
        rng: np.random.Generator,
        first: int | None,
        learn: bool,
        earlier: tuple[int, int] = (0, 0),
    ) -> None:
        self.game, self.rules, self.opponent, self.path = game, game.rules, opponent, path
        self.names, self.people = notes.player_names(game), notes.people(game)
        self.two_people = len(self.people) == 2
        self.layouts = _stored_layouts(game)
        self._hint: tuple[list[int], Future[int]] | None = None
        agent_rng, self._rematch_rng, self.deal_rng = streams(rng, self.two_people)
        self.save_error: str | None = None
        self.remarks: list[str] = []
        self._first, self._earlier = first, earlier
        self.learns = learn and opponent is not None and opponent.adapts
        self.history = past_games(self.rules) if self.learns else []
        if self.learns:
            game.notes["learning"] = True
        if opponent is not None:
            self.adapted = opponent.after(self.history)
            self._seat_agent(agent_rng)
        if self.learns:
            notes.note_memory(game, self.history, lessons_of(self.adapted))
        for player in (0, 1) if game.solo else ():
            if not game.is_ready(player):
                self._set_layout(player, PartialLayout.empty(self.rules).completed(agent_rng))
                game.ready(player)

    @property
    def stage(self) -> Stage:
        """Which commands apply now."""
        if self.over:
            return Stage.OVER
        return Stage.BATTLE if self.to_place is None else Stage.PLACING

    @property
    def to_place(self) -> int | None:
        """The person who is to place a fleet now, or None once firing has started."""
        return next((player for player in self.people if not self.game.is_ready(player)), None)

    @property
    def over(self) -> bool:
        """Whether a fleet is sunk, or someone has resigned."""
        return notes.winner_of(self.game) is not None

    @property
    def agent_to_fire(self) -> bool:
        """Whether the game waits for the agent."""
        return self.opponent is not None and self.game.turn == AGENT and not self.over

    @property
    def shots_left(self) -> int:
        """The shots still to call before an answer comes: one, except in a volley."""
        turn = self.game.turn
        return 0 if turn is None else int(self.game.observation(turn)[Plane.SHOTS_LEFT].sum())

    @property
    def turn_count(self) -> str:
        """Which shot of its turn is next, where several are answered one by one."""
        shots, turn = self.rules.shots_per_turn, self.game.turn
        if not shots or self.rules.has_volleys or self.game.solo or turn is None:
            return ""
        return f"shot {notes.shots_fired(self.game, turn) % shots + 1} of {shots}"

    @property
    def marked(self) -> list[int]:
        """The cells that the shooter has marked for a volley, but not called."""
        with suppress(InputError):
            if isinstance(line := self.game.notes.get("marked"), str):
                return self.read_calls(line)
        return []

    @marked.setter
    def marked(self, cells: list[int]) -> None:
        line = " ".join(cell_name(cell, self.rules) for cell in cells)
        if line != self.game.notes.pop("marked", "") or line:
            self.game.notes |= {"marked": line} if line else {}
            self._save()

    @property
    def score(self) -> tuple[int, int]:
        """The games that each player has won in this run of rematches."""
        winner = notes.winner_of(self.game)
        return self._earlier[0] + (winner == 0), self._earlier[1] + (winner == 1)

    def view(self, owner: int, viewer: int | None) -> BoardView:
        """Return `owner`'s grid as `viewer` may see it. None stands for anyone in the room."""
        ships = (
            self.layouts[owner] if owner == viewer or self.over else PartialLayout.empty(self.rules)
        )
        newest_first = dropwhile(lambda shot: shot.player == owner, reversed(self.game.reports))
        latest = tuple(takewhile(lambda shot: shot.player != owner, newest_first))
        latest = latest[: self.rules.max_volley] if self.game.solo else latest
        return BoardView(self.game.observation(1 - owner), ships, latest[::-1])

    def expert_view(self, expert: Game) -> BoardView:
        """Return the practice fleet as the expert's game against it has left it."""
        return BoardView(expert.observation(0), self.layouts[1])

    def times_seen(self, layout: PartialLayout) -> int:
        """Count the games shown to the opponent in which the person's ships covered these cells."""
        if not self.history or layout.unplaced():
            return 0
        layouts = np.array([layout.positions, *(game.enemy_layout for game in self.history)])
        own, *earlier = placements(self.rules).occupancy(layouts)
        return sum(np.array_equal(own, cells) for cells in earlier)

    def arrange(self, player: int, layout: PartialLayout) -> None:
        """Move a person's ships, even to where they cannot stay."""
        self._set_layout(player, layout)
        self._save()

    def ready(self, player: int) -> None:
        """Mark a fleet ready, or say what is wrong with it."""
        self.game.place(player, self.layouts[player].finished())
        self.game.ready(player)
        self._save()

    def unready(self, player: int) -> None:
        """Take ready back."""
        self.game.unready(player)
        self._save()

    def read_calls(self, line: str) -> list[int]:
        """Return the cells on a line, or refuse them all if they cannot all be called now."""
        cells = parse_cells(line, self.rules)
        if len(cells) > (left := self.shots_left):
            room = "fire at one cell at a time" if left == 1 else f"this volley has room for {left}"
            raise InputError(f"that is {len(cells)} cells; {room}")
        self.preview(cells)
        return cells

    def preview(self, cells: list[int]) -> Game:
        """Refuse cells that cannot be called, or return a copy of the game with them called.

        A call that would bring answers is left out of the copy.
        """
        trial, game = deepcopy(self.game), deepcopy(self.game)
        for cell in cells:
            if not trial.fire(cell):
                game.fire(cell)
        return game

    def fire(self, cell: int) -> list[Report]:
        """Call a cell for whoever has the turn, and return the answers that it brings."""
        reports = self.game.fire(cell)
        if self._hint is not None:
            self._hint[1].cancel()
            self._hint = None
        self.game.notes.pop("marked", None)
        self._save()
        return reports

    def agent_call(self) -> int:
        """Return the agent's next call, which must then be fired."""
        return self._runner.call(info_state_of(self.game, AGENT), self._agent_rng)

    def agent_observation(self) -> Bytes:
        """Return a copy of what the agent is shown now, as a batch of one."""
        return self.adapted.observe(info_state_of(self.game, AGENT))

    def hint(self, marked: list[int]) -> Future[int]:
        """Begin to ask the expert for the call that follows `marked`, unless that has begun."""
        if self._hint is None or self._hint[0] != marked or self._hint[1].cancelled():
            self._hint = list(marked), ADVICE_THREAD.start(hints.hint, self.preview(marked))
        return self._hint[1]

    def prepare_hint(self) -> None:
        """Have the hint ready while the person thinks, once that takes no compiling."""
        if hints.is_prepared() and self.stage is Stage.BATTLE and not self.agent_to_fire:
            self.hint([])

    def note_help(self, player: int, kind: notes.Help) -> None:
        """Record that a person has been shown a hint or a heat map."""
        notes.note_help(self.game, player, kind)
        self._save()

    def resign(self, player: int) -> None:
        """End the battle in the other player's favour."""
        self.game.notes["resigned"] = player
        self._save()

    def rematch(self) -> "GameSession":
        """Start a new game between the same players, saved in the data folder. It can be slow."""
        rng, path = self._rematch_rng, saves.new_game_path()
        solo = self.game.solo
        game = Game(self.rules, int(rng.integers(2**63)), 0 if solo else self._first, solo=solo)
        kept = ("opponent", "level", "names")
        game.notes = {key: self.game.notes[key] for key in kept if key in self.game.notes}
        return GameSession(game, self.opponent, path, rng, self._first, self.learns, self.score)

    def _seat_agent(self, rng: np.random.Generator) -> None:
        """Bring the agent up to this point of the game, and have it hide its fleet."""
        game, agent, self._agent_rng = self.game, self.adapted, rng
        if not agent.is_costly:  # a shot in a spare game loads the kernels before the first move
            spare, warm_up = hints.spare_game(self.rules), np.random.default_rng(0)
            Runner.resume(agent, (), warm_up).call(info_state_of(spare, 0), warm_up)
        if agent.has_state:  # its seed is kept, so that resuming rebuilds that very state
            if (seed := notes.notes_of(game).opponent_seed) is None:
                seed = game.notes["opponent_seed"] = int(rng.integers(2**32))
            self._agent_rng = np.random.default_rng(seed)
        self._runner = Runner.resume(agent, calls_of(game, AGENT), self._agent_rng)
        if not game.is_ready(AGENT):
            self._set_layout(AGENT, PartialLayout.of(self.rules, agent.deal(1, rng)[0]))
            game.ready(AGENT)

    def _set_layout(self, player: int, layout: PartialLayout) -> None:
        """Give a legal fleet to the referee. Keep any other in the notes, so that it is saved."""
        if layout.problem() is None:
            self.game.place(player, layout.finished())
        self.layouts[player] = layout
        drafts = [fleet.names() if fleet.problem() else [] for fleet in self.layouts]
        self.game.notes.pop("drafts", None)
        if any(map(any, drafts)):
            self.game.notes["drafts"] = [names if any(names) else None for names in drafts]

    def _save(self) -> None:
        try:
            self._write()
        except OSError as error:
            self.save_error = f"The game is not being saved: {error}"
        else:
            self.save_error = None
            with suppress(OSError):  # the game itself is safe, and can be resumed by its name
                saves.remember(self.path)

    def _write(self) -> None:
        """Write the record: to a new file, if another window has changed this game's."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.game.save(self.path)
        except FileExistsError as error:
            self.path = saves.new_game_path()
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.game.save(self.path)
            warnings.warn(f"{error}, so this game goes on in {self.path}", stacklevel=1)


def streams(rng: np.random.Generator, two_people: bool) -> list[np.random.Generator]:
    """Return the generators of the agent, of a rematch and of people's fleets.

    Their order is fixed, since it decides the game that a seed stands for.
    """
    return [rng, *rng.spawn(2)] if two_people else rng.spawn(3)


def favourite(rules: Rules) -> PartialLayout:
    """Return the person's favourite fleet."""
    return PartialLayout.from_names(rules, saves.favourite(rules))


def keep_favourite(layout: PartialLayout) -> None:
    """Make a fleet the person's favourite."""
    try:
        saves.keep_favourite(layout.finished(), layout.rules)
    except OSError as error:
        raise InputError(f"the fleet cannot be kept: {error}") from None


def _stored_layouts(game: Game) -> list[PartialLayout]:
    noted = game.notes.get("drafts", [None, None])
    if not (isinstance(noted, list) and len(noted) == 2):
        raise InputError("the record's drafts must have one entry for each of two players")
    layouts = []
    for player, placed in enumerate(record_of(game).layouts):
        names = placed if game.is_ready(player) else noted[player] or placed
        names = names or [None] * len(game.rules.fleet)
        with located(f"the record's draft of player {player}"):
            layouts.append(PartialLayout.from_names(game.rules, names))
    return layouts
