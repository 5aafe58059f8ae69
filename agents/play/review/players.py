"""Who played a recorded game.

Player 0 is always a person. `Game.notes["opponent"]` names player 1: an agent, or `human`, which
is also what a record without that note is taken to mean.
"""

from pathlib import Path

from battleship_env import Game
from battleship_env.errors import InputError, quote
from battleship_env.reading import simplify

HUMAN = "human"
_MAX_NAME_LENGTH = 4096


def opponent_of(game: Game) -> str:
    """Return the agent that plays as player 1, or `HUMAN`."""
    name = game.notes.get("opponent", HUMAN)
    if not (isinstance(name, str) and 0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(f"the record's opponent must be an agent's name, not {quote(name)}")
    return HUMAN if simplify(name) == HUMAN else name


def people(game: Game) -> tuple[int, ...]:
    """Return the players who are people."""
    return (0, 1) if opponent_of(game) == HUMAN else (0,)


def player_names(game: Game) -> tuple[str, str]:
    """Return what to call each player."""
    opponent = opponent_of(game)
    if opponent == HUMAN:
        return "Player 1", "Player 2"
    return "You", Path(opponent).name if Path(opponent).is_absolute() else opponent


def possessive(game: Game, player: int) -> str:
    """Return `Your`, `Player 2's` or `density's`, to start a phrase."""
    return "Your" if people(game) == (player,) else f"{player_names(game)[player]}'s"


def verdict(game: Game) -> str:
    """Say who won, if anyone has."""
    if game.winner is None:
        return "The game is unfinished."
    shots = sum(report.player == game.winner for report in game.reports)
    wins = "win" if people(game) == (game.winner,) else "wins"
    return f"{player_names(game)[game.winner]} {wins} in {shots} shot{'s' * (shots != 1)}!"
