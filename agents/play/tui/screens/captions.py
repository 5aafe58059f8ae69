"""The lines above and below the grids of a battle."""

from battleship_env import cell_name

from ....analysis.notes import AGENT
from ....analysis.wording import last_answer, possessive, verdict
from ... import messages as words
from ...session import GameSession
from .targeting import Targeting

_TYPED_SHOWN = 55


def banner(session: GameSession, shooter: int) -> str:
    """Say whose turn it is and what has just sunk, or how the game ended, and the score."""
    if session.over:
        parts = [verdict(session.game)]
    elif session.agent_to_fire:
        parts = [*words.sinkings(session.game)[-2:], f"{session.names[AGENT]} is aiming…"]
    else:
        parts = [*words.sinkings(session.game)[-2:], f"{possessive(session.game, shooter)} turn"]
    return "  ".join([*parts, words.score(session)]).strip()


def prompt(session: GameSession, shooter: int, target: Targeting) -> str:
    """Show what is typed, waiting or marked, or else the last answer and how to fire."""
    if session.over:
        return session.save_error or "Both fleets are revealed."
    if target.typed:
        return f"Fire at: {target.typed.upper()[-_TYPED_SHOWN:]}▏"
    if target.waiting:
        return "Waiting for your turn: " + " ".join(entry.typed.upper() for entry in target.waiting)
    if session.save_error:
        return session.save_error
    turn = session.view(1 - shooter, None).latest
    heard = last_answer(session.game, turn)[0] if turn and session.opponent else ""
    if session.agent_to_fire:
        return heard
    if session.rules.has_volleys:
        cells = " ".join(cell_name(cell, session.rules) for cell in target.marked)
        return f"Mark your volley, {len(target.marked)} of {session.shots_left}: {cells}"
    if heard:
        return f"{heard}  Click or type your next shot."
    return "Click a cell, or type one such as B4 and press Enter."
