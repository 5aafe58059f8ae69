"""What a game's notes say: who played it, who resigned, and which shots were helped.

The referee knows none of this, so a record stays valid without it. Notes are also open to users'
own data. Apart from `opponent`, one that is not in the form given here is taken to be theirs.

- `opponent`: the agent that is player 1. Without it, or with `human`, that is a second person.
- `watched`: the agent that is player 0, in a game that no person played.
- `names`: what two people are called.
- `resigned`: the player who gave up.
- `hints`, `heat_maps`: for each player, the numbers of the shots before which that help was shown.
- `learning`: true if the opponent adapts to the person's earlier games.
- `opponent_seed`: the source of chance of an opponent that remembers within the game.
- `drafts`: fleets that are half placed, or not legal yet.
"""

from itertools import groupby
from pathlib import Path
from typing import Literal, TypeGuard

from battleship_env import Game
from battleship_env.errors import InputError, quote
from battleship_env.reading import simplify

PERSON, AGENT = 0, 1  # the players, where a person meets an agent
HUMAN = "human"
UNNAMED = ("Player 1", "Player 2")
MAX_NAME_LENGTH = 20
_MAX_AGENT_LENGTH = 4096

Help = Literal["hints", "heat_maps"]


def opponent_of(game: Game) -> str:
    """Return the agent that plays as player 1, or `HUMAN`."""
    name = game.notes.get("opponent", HUMAN)
    if not _is_name(name, _MAX_AGENT_LENGTH):
        raise InputError(f"the record's opponent must be an agent's name, not {quote(name)}")
    return HUMAN if simplify(name) == HUMAN else name


def people(game: Game) -> tuple[int, ...]:
    """Return the players who are people."""
    if _is_name(game.notes.get("watched"), _MAX_AGENT_LENGTH):
        return ()
    return (0, 1) if opponent_of(game) == HUMAN else (0,)


def player_names(game: Game) -> tuple[str, str]:
    """Return what to call each player."""
    opponent = short_name(opponent_of(game))
    match people(game), game.notes.get("names"):
        case [], _:
            return short_name(game.notes["watched"]), opponent
        case [_], _:
            return "You", opponent
        case _, [one, other] if _is_name(one) and _is_name(other):
            return one, other
    return UNNAMED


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
        if not _is_name(name):
            raise InputError(
                f"a name is up to {MAX_NAME_LENGTH} printable characters, not {quote(name)}"
            )
    if one.casefold() == other.casefold():
        raise InputError(f"both players are called {quote(one)}; give them different names")
    return one, other


def possessive(game: Game, player: int) -> str:
    """Return `Your`, `Player 2's` or `density's`, to start a phrase."""
    return "Your" if people(game) == (player,) else f"{player_names(game)[player]}'s"


def doing(game: Game, player: int, verb: str) -> str:
    """Return `You fire` or `density fires`."""
    return f"{player_names(game)[player]} {verb}{'s' * (people(game) != (player,))}"


def winner_of(game: Game) -> int | None:
    """Return the player who sank the enemy fleet, or whose enemy resigned."""
    resigned = game.notes.get("resigned")
    if game.turn is not None and type(resigned) is int and resigned in (0, 1):
        return 1 - resigned
    return game.winner


def shots_fired(game: Game, player: int) -> int:
    """Return how many of a player's shots have been answered."""
    return sum(report.player == player for report in game.reports)


def verdict(game: Game) -> str:
    """Say who won, if anyone has."""
    if (winner := winner_of(game)) is None:
        return "The game is unfinished."
    if game.winner is None:
        return f"{doing(game, 1 - winner, 'resign')}. {doing(game, winner, 'win')}."
    shots = shots_fired(game, winner)
    return f"{doing(game, winner, 'win')} in {shots} shot{'s' * (shots != 1)}!"


def helped_shots(game: Game, player: int, kind: Help) -> list[int]:
    """Return the numbers, from 1, of a player's answered shots that followed some help."""
    shown, helped, fired = set(_shown_before(game, player, kind)), list[int](), 0
    for shooter, turn in groupby(report.player for report in game.reports):
        if shooter == player:
            numbers = range(fired + 1, (fired := fired + len(list(turn))) + 1)
            is_helped_volley = game.rules.salvo and numbers[0] in shown
            helped += [number for number in numbers if is_helped_volley or number in shown]
    return helped


def note_help(game: Game, player: int, kind: Help) -> None:
    """Record that a player has been shown some help with the next shot."""
    both = [set(_shown_before(game, each, kind)) for each in (0, 1)]
    both[player].add(shots_fired(game, player) + 1)
    game.notes[kind] = [sorted(numbers) for numbers in both]


def _shown_before(game: Game, player: int, kind: Help) -> list[int]:
    """Return the shots that the notes name. Under salvo, each is the first of its volley."""
    match game.notes.get(kind):
        case [list(), list()] as both:
            return [number for number in both[player] if type(number) is int]
    return []


def _is_name(name: object, limit: int = MAX_NAME_LENGTH) -> TypeGuard[str]:
    return isinstance(name, str) and 0 < len(name) <= limit and name.isprintable()
