"""What a game's notes say: who played it, who resigned, and which shots were helped.

The referee knows none of this, so a record stays valid without it.
"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

import pydantic
from pydantic import AfterValidator, Field, OnErrorOmit, StrictBool, StrictInt, StrictStr

from battleship_env import Game, InputError, PastGame
from battleship_env.internal import layout_names, quote, simplify

PERSON, AGENT = 0, 1  # the players, where a person meets an agent
HUMAN, PRACTICE = "human", "a hidden fleet"  # the opponents that are no agent
UNNAMED = ("Player 1", "Player 2")
MAX_NAME_LENGTH = 20

Help = Literal["hints", "heat_maps"]


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("a name must be printable")
    return name


_AgentName = Annotated[StrictStr, Field(min_length=1, max_length=4096), AfterValidator(_printable)]
_Name = Annotated[_AgentName, Field(max_length=MAX_NAME_LENGTH)]
_ShotNumbers = tuple[OnErrorOmit[StrictInt], ...]


class MemoryNote(pydantic.BaseModel):
    """The person's earlier fleets that an opponent was shown, oldest first, and its conclusions."""

    fleets: Annotated[list[list[StrictStr]], Field(max_length=100)]
    lessons: list[OnErrorOmit[_AgentName]] = []


class Notes(pydantic.BaseModel, frozen=True):
    """The notes that we read. Users keep their own data there too, under any key.

    So a note of the wrong form is taken to be theirs, and has its default. Only a wrong `opponent`
    is refused.

    Attributes:
        opponent: The agent that is player 1, or `HUMAN` for a second person.
        level: What the person chose it as, such as `hard`.
        watched: The agent that is player 0, in a game that no person played.
        names: What two people are called.
        resigned: The player who gave up.
        hints: For each player, the numbers of the shots before which a hint was shown. Under
            salvo, each is the first of its volley.
        heat_maps: The same for the heat map.
        learning: Whether the opponent adapts to the person's earlier games.
        memory: What it knew of them as the game began.
        opponent_seed: The seed of an opponent that has a state.
    """

    opponent: _AgentName = HUMAN
    level: _Name | None = None
    watched: _AgentName | None = None
    names: tuple[_Name, _Name] = UNNAMED
    resigned: Annotated[StrictInt, Field(ge=0, le=1)] | None = None
    hints: tuple[_ShotNumbers, _ShotNumbers] = ((), ())
    heat_maps: tuple[_ShotNumbers, _ShotNumbers] = ((), ())
    learning: StrictBool = False
    memory: MemoryNote | None = None
    opponent_seed: Annotated[StrictInt, Field(ge=0)] | None = None


def notes_of(game: Game) -> Notes:
    """Return a game's notes, checked."""
    try:
        return Notes.model_validate(game.notes)
    except pydantic.ValidationError as error:
        foreign = {each["loc"][0] for each in error.errors()}
    if "opponent" in foreign:
        name = quote(game.notes["opponent"])
        raise InputError(f"the record's opponent must be an agent's name, not {name}")
    return Notes.model_validate({k: note for k, note in game.notes.items() if k not in foreign})


def opponent_of(game: Game) -> str:
    """Return the agent that plays as player 1, or `HUMAN`."""
    name = notes_of(game).opponent
    return HUMAN if simplify(name) == HUMAN else name


def people(game: Game) -> tuple[int, ...]:
    """Return the players who are people."""
    if notes_of(game).watched:
        return ()
    return (0, 1) if opponent_of(game) == HUMAN else (0,)


def player_names(game: Game) -> tuple[str, str]:
    """Return what to call each player."""
    notes, opponent = notes_of(game), short_name(opponent_of(game))
    if notes.watched:
        return short_name(notes.watched), opponent
    return notes.names if len(people(game)) == 2 else ("You", notes.level or opponent)


def short_name(agent: str) -> str:
    """Leave out the folders of an agent that is known by its path."""
    return Path(agent).name if Path(agent).is_absolute() else agent


def two_names(given: tuple[str, ...]) -> tuple[str, str]:
    """Check up to two people's names, and fill in those that are missing or blank."""
    if len(given) > 2:
        raise InputError(f"a game has two players, but {len(given)} names were given")
    typed = [" ".join(name.split()) for name in (*given, "", "")]
    one, other = (name or unnamed for name, unnamed in zip(typed, UNNAMED, strict=False))
    for name in (one, other):
        if len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(
                f"a name is up to {MAX_NAME_LENGTH} printable characters, not {quote(name)}"
            )
    if one.casefold() == other.casefold():
        raise InputError(f"both players are called {quote(one)}; give them different names")
    return one, other


def winner_of(game: Game) -> int | None:
    """Return the player who sank the enemy fleet, or whose enemy resigned."""
    resigned = notes_of(game).resigned
    return game.winner if game.turn is None or resigned is None else 1 - resigned


def shots_fired(game: Game, player: int) -> int:
    """Return how many of a player's shots have been answered."""
    return sum(report.player == player for report in game.reports)


def helped_shots(game: Game, player: int, kind: Help) -> list[int]:
    """Return the numbers, from 1, of a player's answered shots that followed some help."""
    shown, helped, fired = set(getattr(notes_of(game), kind)[player]), list[int](), 0
    for shooter, turn in groupby(report.player for report in game.reports):
        if shooter == player:
            numbers = range(fired + 1, (fired := fired + len(list(turn))) + 1)
            size = game.rules.max_volley  # where nobody fires back, volley follows volley
            helped += [n for n in numbers if shown & {n, n - (n - numbers[0]) % size}]
    return helped


def note_memory(game: Game, history: Sequence[PastGame], lessons: Sequence[str]) -> None:
    """Record what the opponent knows of the person, so that the review can allow for it."""
    fleets = [layout_names(past.enemy_layout, game.rules) for past in history]
    game.notes["memory"] = {"fleets": fleets, "lessons": list(lessons)}


def note_help(game: Game, player: int, kind: Help) -> None:
    """Record that a player has been shown some help with the next shot."""
    both = [set(numbers) for numbers in getattr(notes_of(game), kind)]
    both[player].add(shots_fired(game, player) + 1)
    game.notes[kind] = [sorted(numbers) for numbers in both]
