"""What both forms of the game say: the calls, the score, the rules and the tips."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from battleship_env import Game, Outcome, Report, Rules, cell_name
from battleship_env.rules import describe_rules

from ..support.terminal import shell_command
from . import saves
from .notes import people
from .session import Session
from .waters import ship_marks

FORGOTTEN = "Opponents have forgotten your games so far. The games are still saved."


def counted(number: int, noun: str, plural: str = "s") -> str:
    """Return `1 game` or `2 games`."""
    return f"{number:,} {noun}{plural * (number != 1)}"


def answer(game: Game, report: Report) -> str:
    """Word the answer to a shot, naming the ship where the rules do."""
    if report.outcome is Outcome.MISS:
        return "Miss."
    if report.outcome is Outcome.HIT:
        return f"Hit. {report.ship}." if report.ship else "Hit."
    if report.player in people(game):
        return f"You sank my {report.ship}!"
    return f"It sank your {report.ship}!" if people(game) else f"Sunk. {report.ship}!"


def call(game: Game, report: Report) -> str:
    """Word a shot and its answer: `B4: Hit. Submarine.`."""
    return f"{cell_name(report.cell, game.rules)}: {answer(game, report)}"


def last_answer(game: Game, turn: Sequence[Report]) -> tuple[str, Outcome]:
    """Word the newest answer of a turn, or a whole volley's, and give its weightiest outcome."""
    if not game.rules.salvo or len(turn) == 1:
        return call(game, turn[-1]), turn[-1].outcome
    counts = Counter(report.outcome for report in turn)
    sunk = ", ".join(str(report.ship) for report in turn if report.outcome is Outcome.SUNK)
    hits = counted(len(turn) - counts[Outcome.MISS], "hit")
    if sunk:
        return f"{hits}. Sunk: {sunk}!", Outcome.SUNK
    misses = counted(counts[Outcome.MISS], "miss", "es")
    return f"{hits}, {misses}.", Outcome.HIT if counts[Outcome.HIT] else Outcome.MISS


def sinkings(game: Game) -> list[str]:
    """Word the sinkings of the last turn and, if that was an agent's, of the turn before."""
    turns = [list(turn) for _, turn in groupby(game.reports, lambda shot: shot.player)]
    recent = turns[-1:] if turns and turns[-1][0].player in people(game) else turns[-2:]
    return [answer(game, shot) for turn in recent for shot in turn if shot.outcome is Outcome.SUNK]


def pairing(session: Session) -> str:
    """Say who plays whom, under which rules."""
    one, other = session.names
    return f"{describe_rules(session.rules)} rules: {one} against {other}."


def score(session: Session) -> str:
    """Give the games won in this run of rematches, once there are any."""
    (one, other), (won, lost) = session.names, session.score
    return f"Score: {one} {won}, {other} {lost}." if won or lost else ""


def learning(session: Session) -> str:
    """Say that the opponent learns from the person, if it does."""
    if not (session.opponent and session.opponent.learns):
        return ""
    if games := session.opponent.games_learnt:
        last = "game" if games == 1 else f"{games} games"
        return f"{session.names[1]} has learnt from your last {last} under these rules."
    return f"{session.names[1]} will learn from the games that you finish under these rules."


def lessons(session: Session) -> list[str]:
    """Word what the opponent has noticed. This can take a moment."""
    if not (session.opponent and session.opponent.learns):
        return [f"{session.names[1]} is not learning from your games."]
    if noticed := session.opponent.lessons():
        return [f"{session.names[1]} has noticed:", *(f"- {lesson}" for lesson in noticed)]
    return [f"{session.names[1]} has noticed no habit of yours so far."]


def loading(opponent: str | None) -> str:
    """Say what the start of a game is waiting for."""
    return f"Loading {opponent or 'the opponent'}; the first game also compiles its code"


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


def marks(rules: Rules) -> list[str]:
    """Explain the letters that named hits leave on the grid, if there are any."""
    ships = zip(ship_marks(rules), rules.fleet, strict=True)
    key = ", ".join(f"{mark} {ship.name}" for mark, ship in ships)
    return [f"A hit shows its ship's letter: {key}."] * rules.named_hits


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
    name, is_last = shell_command(session.path), saves.is_last(session.path)
    if not session.over:
        command = "battleship play " + ("--continue" if is_last else f"--resume {name}")
        return f"Saved as {name}\nTo carry on: {command}"
    command = "battleship review" + ("" if is_last else f" {name}")
    return f"Saved as {name}\nTo see how you did: {command}"
