"""`stats`, and what it returns."""

from dataclasses import asdict, dataclass
from typing import Any

from rich.text import Text

from battleship_env.internal import checked, describe_rules

from ...support.plotting import Figure, new_figure
from ...support.results import Result, Table
from ...support.terminal import new_console, progress_bar
from ..saves import saved_games
from ..wording import counted
from . import text
from .games import GameSummary, numbered, read_games
from .totals import Form, Pairing, Streaks, forms, pairings, streaks

_LISTED = 5


@dataclass(frozen=True, repr=False)
class Stats(Result):
    """The person's record.

    Attributes:
        games: Every game that came to battle, oldest first.
        left_out: Why each of the other files could not be read.
        pairings: Wins and losses by opponent and rules.
        streaks: Runs of wins and losses against agents.
        forms: The best game, the hit rates and the hiding places under each rule set.
    """

    games: list[GameSummary]
    left_out: list[str]
    pairings: list[Pairing]
    streaks: Streaks
    forms: list[Form]

    @classmethod
    def of(cls, games: list[GameSummary], left_out: list[str]) -> "Stats":
        """Add some games up."""
        return cls(games, left_out, pairings(games), streaks(games), forms(games))

    @checked
    def game(self, number: int) -> GameSummary:
        """Return the game that the list shows with this number."""
        return numbered(self.games, number)

    def table(self) -> Table:
        """Return the wins and losses. `show` prints the rest too."""
        rows = [text.pairing_row(pairing) for pairing in self.pairings]
        return Table("Your record", list(text.PAIRING_HEADER), rows, text.streak_line(self.streaks))

    @checked
    def show(self, *, every_game: bool = False) -> None:
        """Print the wins, the accuracy and the latest games, or every game and where you hide."""
        console = new_console(soft_wrap=True)
        if not self.games:
            console.print(Text(text.NO_GAMES))
            return
        listed = self.games if every_game else self.games[-_LISTED:]
        console.print(*map(Text, text.progress_lines(self.games)), sep="\n", end="\n\n")
        if self.pairings:
            self.table().show()
            console.print()
        for form in self.forms if every_game else self.forms[:1]:
            title = f"{describe_rules(form.rules)} rules, {counted(len(form.games), 'game')}"
            lines = Text.assemble((f"{title}. ", "bold"), " ".join(text.form_lines(form)))
            console.print(lines, end="\n\n", soft_wrap=False)
            if every_game:
                console.print(*text.hiding_map(form), sep="\n", end="\n\n")
        title = (
            "Games" if every_game else "The latest games; --all adds the rest, and where you hide"
        )
        footer = f"To go through one: battleship review {listed[-1].number}"
        Table(title, list(text.GAME_HEADER), list(map(text.game_row, listed)), footer).show()

    def to_data(self) -> dict[str, Any]:
        """Return the figures as lists and dicts."""
        return {
            "pairings": [
                vars(each) | {"rules": describe_rules(each.rules)} for each in self.pairings
            ],
            "streaks": asdict(self.streaks),
            "forms": [_form_data(form) for form in self.forms],
            "games": [_game_data(entry) for entry in self.games],
            "left_out": self.left_out,
        }

    def _figure(self) -> Figure:
        """Draw the accuracy of the games that are graded."""
        figure, graded = new_figure(7, 3.5), [g for g in self.games if g.accuracy is not None]
        axes = figure.subplots()
        axes.plot([g.number for g in graded], [100 * (g.accuracy or 0) for g in graded], "o-")
        axes.set(xlabel="game", ylabel="accuracy, %", ylim=(0, 101))
        axes.set_title("How close you came to the best shots")
        axes.locator_params("x", integer=True)
        return figure


@checked
def stats(*, progress: bool = False) -> Stats:
    """Add up the games that `battleship play` has saved. A damaged record is left out.

    Args:
        progress: Whether to draw a progress bar.
    """
    with progress_bar("Reading saved games", len(saved_games()), show=progress) as advance:
        return Stats.of(*read_games(advance))


def _form_data(form: Form) -> dict[str, Any]:
    return {
        "rules": describe_rules(form.rules),
        "games": len(form.games),
        "best_game": form.best and form.best.number,
        "hit_rates": list(form.hit_rates.values()),
        "rim_share": form.rim_share,
        "random_rim_share": form.random_rim_share,
        "hiding": form.hiding.round(4).tolist(),
    }


def _game_data(entry: GameSummary) -> dict[str, Any]:
    return {
        "number": entry.number,
        "file": str(entry.file),
        "date": entry.date,
        "player": entry.names[0],
        "opponent": entry.names[1],
        "rules": describe_rules(entry.rules),
        "result": entry.result,
        "shots": entry.shots,
        "hits": entry.hits,
        "helped": entry.helped,
        "accuracy": entry.accuracy,
    }
