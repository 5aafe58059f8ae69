"""The lines above and below the grids of a battle."""

from battleship_env import cell_name

from ....analysis.notes import AGENT
from ....analysis.wording import counted, possessive, verdict
from ... import messages
from ...session import GameSession
from .targeting import Targeting

_TYPED_SHOWN = 55


def banner(session: GameSession, shooter: int, notice: str) -> str:
    """Say whose turn it is or how the game ended, and then any `notice`, or else the score."""
    game = session.game
    if session.over:
        state = verdict(game)
    elif session.agent_to_fire:
        state = f"{session.names[AGENT]} is aiming…"
    elif game.solo:
        state = f"Practice: shot {len(game.reports) + 1}"
    else:
        state = ", ".join(filter(None, (f"{possessive(game, shooter)} turn", session.turn_count)))
    return f"{state}  {notice or messages.score(session)}".strip()


def prompt(session: GameSession, shooter: int, target: Targeting) -> str:
    """Show what is typed, waiting or marked, or else how to fire."""
    if session.over:
        return session.save_error or ""
    if target.typed:
        return f"Fire at: {target.typed.upper()[-_TYPED_SHOWN:]}▏"
    if target.waiting:
        return "Waiting for your turn: " + " ".join(entry.typed.upper() for entry in target.waiting)
    if session.save_error or session.agent_to_fire:
        return session.save_error or ""
    if session.rules.has_volleys:
        cells = " ".join(cell_name(cell, session.rules) for cell in target.marked)
        if not cells:
            return f"Mark {counted(session.shots_left, 'cell')} to fire at: click or type each."
        return f"Marked {len(target.marked)} of {session.shots_left}: {cells}"
    return "Click a cell, or type one such as B4 and press Enter."
