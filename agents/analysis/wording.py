"""A player's words for who does what in a game: shots, answers and the result."""

from collections import Counter
from collections.abc import Sequence

from battleship_env import Game, Outcome, Report, cell_name
from battleship_env.internal import describe_rules

from .notes import people, player_names, shots_fired, winner_of


def counted(number: int, noun: str, plural: str = "s") -> str:
    """Return `1 game` or `2 games`."""
    return f"{number:,} {noun}{plural * (number != 1)}"


def possessive(game: Game, player: int) -> str:
    """Return `Your`, `Player 2's` or `density's`, to start a phrase."""
    return "Your" if people(game) == (player,) else f"{player_names(game)[player]}'s"


def doing(game: Game, player: int, verb: str) -> str:
    """Return `You fire` or `density fires`."""
    return f"{player_names(game)[player]} {verb}{'s' * (people(game) != (player,))}"


def matchup(game: Game) -> str:
    """Say who plays whom, under which rules."""
    return "{} against {}, {} rules".format(*player_names(game), describe_rules(game.rules))


def verdict(game: Game) -> str:
    """Say who won, if anyone has."""
    if (winner := winner_of(game)) is None:
        return "The game is unfinished."
    if game.winner is None:
        return f"{doing(game, 1 - winner, 'resign')}. {doing(game, winner, 'win')}."
    what = f"{doing(game, 0, 'sink')} the fleet" if game.solo else doing(game, winner, "win")
    return f"{what} in {counted(shots_fired(game, winner), 'shot')}!"


def answer(game: Game, report: Report) -> str:
    """Word the answer to a shot, naming the ship where the rules do."""
    if report.outcome is Outcome.MISS:
        return "Miss."
    if report.outcome is Outcome.HIT:
        return f"Hit. {report.ship}." if report.ship else "Hit."
    ends = [cell_name(cell, game.rules) for cell in (*report.cells[:1], *report.cells[1:][-1:])]
    ship = (report.ship or "ship") + f" at {'-'.join(ends)}" * bool(ends)
    if report.player in people(game):
        return f"You sank {'my' if report.ship else 'a'} {ship}!"
    if people(game):
        return f"It sank {'your' if report.ship else 'a'} {ship}!"
    return f"Sunk. {ship}!" if report.ship else "Sunk!"


def call(game: Game, report: Report) -> str:
    """Word a shot and its answer: `B4: Hit. Submarine.`."""
    return f"{cell_name(report.cell, game.rules)}: {answer(game, report)}"


def last_answer(game: Game, turn: Sequence[Report]) -> tuple[str, Outcome]:
    """Word the newest answer of a turn, or a whole volley's, and give its weightiest outcome."""
    if not game.rules.has_volleys or len(turn) == 1:
        return call(game, turn[-1]), turn[-1].outcome
    counts = Counter(report.outcome for report in turn)
    sunk = ", ".join(report.ship or "a ship" for report in turn if report.outcome is Outcome.SUNK)
    hits = counted(len(turn) - counts[Outcome.MISS], "hit")
    if sunk:
        return f"{hits}. Sunk: {sunk}!", Outcome.SUNK
    misses = counted(counts[Outcome.MISS], "miss", "es")
    return f"{hits}, {misses}.", Outcome.HIT if counts[Outcome.HIT] else Outcome.MISS
