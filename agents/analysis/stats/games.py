"""The saved games, each reduced to a line of the record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from battleship_env import Game, InputError, Outcome, Rules
from battleship_env.arrays import Ints
from battleship_env.internal import parse_layout, record_of

from .. import notes
from ..notes import PERSON
from ..saves import Saved


@dataclass(frozen=True, eq=False)
class GameSummary:
    """One saved game, from the side of player 0.

    Attributes:
        number: Its place among the games, from 1 for the oldest.
        file: Where it is saved.
        date: Its day, as `2026-12-25`.
        names: What the players are called.
        against_agent: Whether the opponent was an agent rather than a second person.
        rules: Its rules.
        winner: The player who won, or None if it is unfinished.
        resigned: Whether the loser resigned.
        shots: The answered shots.
        hits: Those that struck a ship.
        helped: The shots that followed a hint or a heat map.
        layout: The fleet's positions, or None while the game is unfinished.
    """

    number: int
    file: Path
    date: str
    names: tuple[str, str]
    against_agent: bool
    rules: Rules
    winner: int | None
    resigned: bool
    shots: int
    hits: int
    helped: int
    layout: Ints | None

    @property
    def result(self) -> str:
        """`won`, `lost`, `resigned` or `unfinished`."""
        if self.winner is None:
            return "unfinished"
        return "won" if self.winner == PERSON else "resigned" if self.resigned else "lost"

    @property
    def hit_rate(self) -> float | None:
        """The share of the shots that hit, or None with no shots."""
        return self.hits / self.shots if self.shots else None


def read_entries(
    files: Sequence[Saved], advance: Callable[[int], None]
) -> tuple[list[GameSummary], list[str]]:
    """Return the games in which people came to battle, and why other files could not be read."""
    entries, left_out = list[GameSummary](), []
    for saved in files:
        try:
            game = Game.load(saved.file)
            if notes.people(game) and (game.reports or notes.winner_of(game) is not None):
                entries.append(_entry(len(entries) + 1, saved, game))
        except (InputError, OSError) as error:
            left_out.append(
                str(error) if str(saved.file) in str(error) else f"{saved.file}: {error}"
            )
        advance(1)
    return entries, left_out


def _entry(number: int, saved: Saved, game: Game) -> GameSummary:
    winner, layout = notes.winner_of(game), record_of(game).layouts[PERSON] or []
    outcomes = [report.outcome for report in game.reports if report.player == PERSON]
    hints, maps = (notes.helped_shots(game, PERSON, kind) for kind in ("hints", "heat_maps"))
    return GameSummary(
        number=number,
        file=saved.file,
        date=saved.stamp[: len("2026-12-25")],
        names=notes.player_names(game),
        against_agent=len(notes.people(game)) == 1,
        rules=game.rules,
        winner=winner,
        resigned=winner != game.winner,
        shots=len(outcomes),
        hits=len(outcomes) - outcomes.count(Outcome.MISS),
        helped=len({*hints, *maps}),
        layout=None if winner is None else parse_layout(layout, game.rules),
    )
