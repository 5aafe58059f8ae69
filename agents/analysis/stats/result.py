"""`stats`, and what it returns."""

from dataclasses import asdict, dataclass
from typing import Any

from rich.text import Text

from battleship_env import InputError
from battleship_env.internal import checked, describe_rules

from ...support.plotting import Figure, as_label, new_figure
from ...support.results import Result, Table
from ...support.terminal import new_console, progress_bar
from ..saves import saved_games
from ..wording import counted
from . import text
from .games import GameSummary, read_entries
from .totals import Form, Pairing, Streaks, forms, pairings, streaks

_LISTED = 10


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
        if not 1 <= number <= len(self.games):
            raise InputError(f"there is no game {number}; the record has {len(self.games):,}")
        return self.games[number - 1]

    def table(self) -> Table:
        """Return the wins and losses. `show` prints the rest too."""
        rows = [text.pairing_row(pairing) for pairing in self.pairings]
        return Table("Your record", list(text.PAIRING_HEADER), rows, text.streak_line(self.streaks))

    @checked
    def show(self, *, every_game: bool = False) -> None:
        """Print the whole record, with the latest games or with all."""
        console = new_console(soft_wrap=True)
        if not self.games:
            console.print(Text(text.NO_GAMES))
            return
        if self.pairings:
            self.table().show()
            console.print()
        for form in self.forms:
            title = f"{describe_rules(form.rules)} rules, {counted(len(form.games), 'game')}"
            console.print(Text(title, "bold"), *map(Text, text.form_lines(form)), sep="\n")
            console.print(Text("Where you hide, in percent of games:"))
            console.print(text.hiding_map(form), end="\n\n")
        listed = self.games if every_game else self.games[-_LISTED:]
        title = "Games" if len(listed) == len(self.games) else "The latest games; --all lists all"
        footer = f"To go through one: battleship stats --review {listed[-1].number}"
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
        """Draw the hit rate game by game."""
        figure = new_figure(7, 3.5)
        axes = figure.subplots()
        for form in self.forms:
            numbers, rates = list(form.hit_rates), list(form.hit_rates.values())
            axes.plot(numbers, rates, "o-", label=as_label(describe_rules(form.rules)))
        axes.set(xlabel="game", ylabel="share of shots that hit", ylim=(0, 1))
        axes.locator_params("x", integer=True)
        if self.forms:
            axes.legend(frameon=False)
        return figure


@checked
def stats(*, progress: bool = False) -> Stats:
    """Add up the games that `battleship play` has saved. A damaged record is left out.

    Args:
        progress: Whether to draw a progress bar.
    """
    files = saved_games()
    with progress_bar("Reading saved games", len(files), show=progress) as advance:
        return Stats.of(*read_entries(files, advance))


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
    }
