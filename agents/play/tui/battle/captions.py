"""The lines above and below the grids of a battle."""

from itertools import groupby

from battleship_env import Game, Outcome, cell_name

from ....analysis.notes import AGENT, people
from ....analysis.wording import answer, counted, possessive, verdict
from ... import messages
from ...session import GameSession
from .targeting import Targeting

_TYPED_SHOWN = 55


def banner(session: GameSession, shooter: int, notice: str) -> str:
    """Say whose turn it is and what has just sunk, or how the game ended; then any `notice`."""
    game = session.game
    if session.over:
        parts = [verdict(game)]
    elif session.agent_to_fire:
        parts = [*_sinkings(game), f"{session.names[AGENT]} is aiming…"]
    elif game.solo:
        parts = [f"Practice: shot {len(game.reports) + 1}"]
    else:
        turn = f"{possessive(game, shooter)} turn", session.turn_count
        parts = [*_sinkings(game), ", ".join(filter(None, turn))]
    return "  ".join([*parts, notice or messages.score(session)]).strip()


def prompt(session: GameSession, shooter: int, target: Targeting) -> str:
    """Show what is typed, waiting or marked, or else how to fire."""
    if session.over:
        return session.save_error or ""
    if target.typed:
        return f"Fire at: {target.typed.upper()[-_TYPED_SHOWN:]}▏"
    if target.waiting:
        return "Waiting for your turn: " + " ".join(entry.typed.upper() for entry in target.waiting)
    if session.save_error:
        return session.save_error
    if session.agent_to_fire:
        return ""
    if session.rules.has_volleys:
        cells = " ".join(cell_name(cell, session.rules) for cell in target.marked)
        if not cells:
            return f"Mark {counted(session.shots_left, 'cell')} to fire at: click or type each."
        return f"Marked {len(target.marked)} of {session.shots_left}: {cells}"
    return "Click a cell, or type one such as B4 and press Enter."


def _sinkings(game: Game) -> list[str]:
    """Word up to two sinkings: of the last turns that no longer stand under their grids."""
    if game.rules.has_volleys:
        return []
    turns = [list(turn) for _, turn in groupby(game.reports, lambda shot: shot.player)]
    recent = turns[-1:] if turns and turns[-1][0].player in people(game) else turns[-2:]
    sunk = [shot for turn in recent for shot in turn[:-1] if shot.outcome is Outcome.SUNK]
    return [answer(game, shot) for shot in sunk[-2:]]
