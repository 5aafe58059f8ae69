"""What both front ends say about a session: the pairing, the score, learning and saving."""

from collections.abc import Collection

from battleship_env import Game, cell_name
from battleship_env.internal import describe_rules

from ..analysis import saves
from ..analysis.partial_layout import PartialLayout
from ..analysis.wording import counted, possessive
from ..support.terminal import say, shell_command
from .learning import lessons_of, past_games
from .session import GameSession

FORGOTTEN = "Opponents have forgotten your games so far. The games are still saved."
RESIGNING = "Give this game up? That cannot be undone."


def pairing(session: GameSession) -> str:
    """Say who plays whom under which rules, and the score."""
    one, other = session.names
    who = "practice, with nobody firing back" if session.game.solo else f"{one} against {other}"
    return f"{describe_rules(session.rules)} rules: {who}. {score(session)}".strip()


def score(session: GameSession) -> str:
    """Give the games won in this run of rematches, once there are any."""
    (one, other), (won, lost) = session.names, session.score
    return f"Score: {one} {won}, {other} {lost}." if (won or lost) and not session.game.solo else ""


def learning(session: GameSession) -> str:
    """Say that the opponent learns from the person, if it does."""
    if not session.learns:
        return ""
    if games := len(session.history):
        last = "game" if games == 1 else f"{games} games"
        return f"{session.names[1]} has learnt from your last {last} under these rules."
    return f"{session.names[1]} will learn from the games that you finish under these rules."


def seen_before(session: GameSession, layout: PartialLayout) -> str:
    """Warn of a fleet that the opponent has been shown, if this is one."""
    if not (times := session.times_seen(layout)):
        return ""
    games = counted(times, "game")
    return f"Careful: {session.names[1]} has seen this fleet in {games}, and remembers it."


def fleet_title(game: Game, owner: int) -> str:
    """Name a grid by its owner or, where only one player fires, by that player."""
    return f"{possessive(game, 0)} shots" if game.solo else f"{possessive(game, owner)} fleet"


def retry_task(game: Game, number: int, cells: Collection[int]) -> str:
    """Ask for a shot again, or for the whole volley of `cells` that it was part of."""
    names = " ".join(cell_name(cell, game.rules) for cell in cells)
    what = f"the volley of shot {number}" if len(cells) > 1 else f"shot {number}"
    return f"Try {what} again. It was {names}."


def lessons(session: GameSession) -> list[str]:
    """Word what the opponent has noticed. This can take a moment."""
    if not (session.opponent and session.learns):
        return [f"{session.names[1]} is not learning from your games."]
    if noticed := lessons_of(session.opponent.after(past_games(session.rules))):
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


def say_farewell(session: GameSession) -> None:
    """Print where the game is saved and what can be done with it, on standard error."""
    if session.save_error:
        say(session.save_error)
    elif session.path.exists():
        name, is_last = shell_command(session.path), saves.is_last(session.path)
        resume = "To carry on: battleship play " + ("--continue" if is_last else f"--resume {name}")
        review = "To see how you did: battleship review" + ("" if is_last else f" {name}")
        say(f"Saved as {name}\n{review if session.over else resume}")
