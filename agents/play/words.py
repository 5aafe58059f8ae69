"""What both forms of the game say: the calls, the rules and the tips."""

import shlex
from itertools import groupby

from battleship_env import Outcome, Report, Rules, cell_name

from . import saves
from .session import Session


def answer(session: Session, report: Report) -> str:
    """Word the answer to a shot, naming the ship where the rules do."""
    if report.outcome is Outcome.MISS:
        return "Miss."
    if report.outcome is Outcome.HIT:
        return f"Hit. {report.ship}." if report.ship else "Hit."
    if report.player in session.people:
        return f"You sank my {report.ship}!"
    return f"It sank your {report.ship}!"


def call(session: Session, report: Report) -> str:
    """Word a shot and its answer: `B4: Hit. Submarine.`."""
    return f"{cell_name(report.cell, session.rules)}: {answer(session, report)}"


def sinkings(session: Session) -> list[str]:
    """Word the sinkings of the last turn and, if that was an agent's, of the turn before."""
    turns = [list(turn) for _, turn in groupby(session.game.reports, lambda shot: shot.player)]
    recent = turns[-1:] if turns and turns[-1][0].player in session.people else turns[-2:]
    return [
        answer(session, shot) for turn in recent for shot in turn if shot.outcome is Outcome.SUNK
    ]


def explain(rules: Rules) -> list[str]:
    """Spell out a rule set, a sentence to a rule."""
    if rules.salvo:
        turn = "A turn is a volley: one shot for each of your ships afloat, answered together."
    elif rules.extra_shot:
        turn = "You keep firing until you miss."
    else:
        turn = "A turn is one shot, hit or miss."
    return [
        f"Each player hides the same fleet on a {rules.rows}×{rules.cols} grid, across or down.",
        "Ships may touch, but not overlap."
        if rules.touching
        else "Ships may not touch, even at corners, so the water around a sunk ship is marked.",
        turn,
        "Every hit names its ship." if rules.named_hits else "A ship is named only when it sinks.",
        "The first to sink the whole enemy fleet wins.",
    ]


def tips(rules: Rules) -> list[str]:
    """Return the hunting tips that hold under a rule set."""
    wanted = {
        "Ships fit in more ways near the middle, but people love the edges.": rules.touching,
        "Ships that may not touch find most room along the edges.": not rules.touching,
        "Hunt on one checkerboard colour: any ship of two cells or more is on it.": True,
        "Skip gaps that are too small for any ship still afloat.": True,
        "After a hit, try the side with most room. After two, follow the line.": True,
        "Count your hits when a ship sinks: any left over are a neighbour's.": rules.touching,
        "The cells at the corners of a hit are always water.": not rules.touching,
        "Spread a hunting volley out, so that no two shots seek the same ship.": rules.salvo,
    }
    return [tip for tip, holds in wanted.items() if holds]


def refusal(reason: object) -> str:
    """Word an error for the player, without touching the names in it."""
    return f"Sorry, {reason}" + ("" if str(reason).endswith("?") else ".")


def farewell(session: Session) -> str | None:
    """Say where the game is saved and what can be done with it."""
    if session.save_error or not session.path.exists():
        return session.save_error
    name = shlex.quote(str(session.path))
    is_last = saves.is_last(session.path)
    if session.game.winner is None:
        command = "battleship play " + ("--continue" if is_last else f"--resume {name}")
        return f"Saved as {name}\nTo carry on: {command}"
    command = "battleship review" + ("" if is_last else f" {name}")
    return f"Saved as {name}\nTo see how you did: {command}"
