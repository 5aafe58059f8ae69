"""One side's shots, as the command prints them."""

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship_env import Game, Rules
from battleship_env.notation.board import cell_states

from ...support.results import Table
from ..heat_map import heat_grid
from ..wording import possessive
from . import text
from .players import PlayerReview
from .shots import Shot


def print_shots(console: Console, game: Game, side: PlayerReview, *, every_map: bool) -> None:
    """Print a table of the shots, and the heat maps of all of them or of the costliest."""
    rules = game.rules
    header, rows = list(text.SHOT_HEADER), [list(text.shot_row(s, rules)) for s in side.shots]
    if rules.has_volleys:
        header.insert(1, "volley")
        for row, shot in zip(rows, side.shots, strict=True):
            is_first = shot.report.cell == next(iter(shot.volley.rivals))
            row.insert(1, f"{shot.volley.number}: {shot.volley.grade:4.0%}" * is_first)
    title = f"{possessive(game, side.player)} shots, and their chances of a hit"
    Table(title, header, rows, "\n".join(map(text.explained, side.poor_shots))).show()
    console.print()
    if mapped := side.per_volley if every_map else side.costliest:
        unit, best = ("volley", "expert's") if rules.has_volleys else ("shot", "the best cell")
        which = f"Each {unit}" if every_map else f"The costliest {unit}s"
        console.print(f"{which}, with chances in percent: > the {unit}, * {best}\n")
        console.print(Columns([_heat_map(shot, rules) for shot in mapped], padding=(1, 4)), "")


def _heat_map(shot: Shot, rules: Rules) -> Text:
    rivals = shot.volley.rivals
    pointers = dict.fromkeys(rivals.values(), "*") | dict.fromkeys(rivals, ">")
    number = "" if rules.has_volleys else f"#{shot.number} "
    grid = heat_grid(shot.chances, cell_states(shot.observation, rules), pointers)
    return Text.assemble(f"{number}{text.comparison(shot, rules)}\n", grid)
