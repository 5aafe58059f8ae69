"""The lines above and below the grids of a battle."""

from itertools import groupby

from battleship_env import Game, Outcome, cell_name

from ....analysis.notes import AGENT, people
from ....analysis.wording import answer, last_answer, possessive, verdict
from ... import messages
from ...session import GameSession
from .targeting import Targeting

_TYPED_SHOWN = 55


def banner(session: GameSession, shooter: int) -> str:
    """Say whose turn it is and what has just sunk, or how the game ended, and the score."""
    if session.over:
        parts = [verdict(session.game)]
    elif session.agent_to_fire:
        parts = [*_sinkings(session.game), f"{session.names[AGENT]} is aiming…"]
    else:
        parts = [*_sinkings(session.game), f"{possessive(session.game, shooter)} turn"]
    return "  ".join([*parts, messages.score(session)]).strip()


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


def _sinkings(game: Game) -> list[str]:
    """Word up to two sinkings: of the last turn and, if that was an agent's, of the one before."""
    turns = [list(turn) for _, turn in groupby(game.reports, lambda shot: shot.player)]
    recent = turns[-1:] if turns and turns[-1][0].player in people(game) else turns[-2:]
    sunk = [shot for turn in recent for shot in turn if shot.outcome is Outcome.SUNK]
    return [answer(game, shot) for shot in sunk[-2:]]
