"""What both front ends say about a session: the pairing, the score, learning and saving."""

from itertools import groupby

from battleship_env import Game, Outcome, cell_name
from battleship_env.rules import describe_rules

from ..analysis import saves
from ..analysis.notes import people
from ..analysis.wording import answer
from ..support.terminal import shell_command
from .learning import lessons_of
from .session import GameSession

FORGOTTEN = "Opponents have forgotten your games so far. The games are still saved."


def sinkings(game: Game) -> list[str]:
    """Word the sinkings of the last turn and, if that was an agent's, of the turn before."""
    turns = [list(turn) for _, turn in groupby(game.reports, lambda shot: shot.player)]
    recent = turns[-1:] if turns and turns[-1][0].player in people(game) else turns[-2:]
    return [answer(game, shot) for turn in recent for shot in turn if shot.outcome is Outcome.SUNK]


def pairing(session: GameSession) -> str:
    """Say who plays whom under which rules, and the score."""
    one, other = session.names
    return f"{describe_rules(session.rules)} rules: {one} against {other}. {score(session)}".strip()


def score(session: GameSession) -> str:
    """Give the games won in this run of rematches, once there are any."""
    (one, other), (won, lost) = session.names, session.score
    return f"Score: {one} {won}, {other} {lost}." if won or lost else ""


def learning(session: GameSession) -> str:
    """Say that the opponent learns from the person, if it does."""
    if not session.learns:
        return ""
    if games := len(session.history):
        last = "game" if games == 1 else f"{games} games"
        return f"{session.names[1]} has learnt from your last {last} under these rules."
    return f"{session.names[1]} will learn from the games that you finish under these rules."


def lessons(session: GameSession) -> list[str]:
    """Word what the opponent has noticed. This can take a moment."""
    if not (session.opponent and session.learns):
        return [f"{session.names[1]} is not learning from your games."]
    if noticed := lessons_of(session.opponent):
        return [f"{session.names[1]} has noticed:", *(f"- {lesson}" for lesson in noticed)]
    return [f"{session.names[1]} has noticed no habit of yours so far."]


def hint(session: GameSession, cell: int) -> str:
    """Give the expert's choice."""
    return f"The expert would fire at {cell_name(cell, session.rules)}."


def loading(opponent: str | None) -> str:
    """Say what the start of a game is waiting for."""
    return f"Loading {opponent or 'the opponent'}; the first game also compiles its code"


def refusal(reason: object) -> str:
    """Word an error for the player, without touching the names in it."""
    return f"Sorry, {reason}" + ("" if str(reason).endswith("?") else ".")


def farewell(session: GameSession) -> str | None:
    """Say where the game is saved and what can be done with it."""
    if session.save_error or not session.path.exists():
        return session.save_error
    name, is_last = shell_command(session.path), saves.is_last(session.path)
    if not session.over:
        command = "battleship play " + ("--continue" if is_last else f"--resume {name}")
        return f"Saved as {name}\nTo carry on: {command}"
    command = "battleship review" + ("" if is_last else f" {name}")
    return f"Saved as {name}\nTo see how you did: {command}"
