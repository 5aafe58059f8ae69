"""A review as the command prints it. The figures of the whole game come last, to stay in view."""

from typing import TYPE_CHECKING

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship_env import Game, Rules

from ...support.results import Table
from ..heat import heat_text
from ..wording import possessive
from . import text
from .aim import Shot
from .analysis import PlayerReview
from .graph import graph

if TYPE_CHECKING:
    from .result import Review

_GRAPH_WIDTHS, _GRAPH_HEIGHT = (20, 79), 7


def print_review(review: "Review", *, every_map: bool) -> None:
    """Print each side's game, and then both together. An opponent's shots need `every_map`."""
    console, game = Console(), review.game
    for side in review.sides:
        if side.shots and (every_map or side is not review.opponent):
            _print_shots(console, game, side)
            _print_maps(console, game.rules, side, every_map)
        title = Text(f"{possessive(game, side.player)} game", "bold underline")
        console.print(title, text.headed(text.summary(game, side)), "", sep="\n")
    if review.course:
        width = sorted((*_GRAPH_WIDTHS, console.width))[1]
        title = Text(text.graph_title(game), "bold")
        console.print(title, graph(review.course, width, _GRAPH_HEIGHT), "", sep="\n")
    table = review.table()
    Table(table.title, table.header, table.rows).show()
    if story := review.story():
        console.print(text.headed(story))


def _print_shots(console: Console, game: Game, side: PlayerReview) -> None:
    header, rows = list(text.SHOT_HEADER), [list(text.shot_row(s, game.rules)) for s in side.shots]
    if game.rules.salvo:
        header.insert(1, "volley")
        for row, shot in zip(rows, side.shots, strict=True):
            is_first = shot.report.cell == next(iter(shot.volley.rivals))
            row.insert(1, f"{shot.volley.number}: {shot.volley.grade:4.0%}" * is_first)
    title = f"{possessive(game, side.player)} shots, and their chances of a hit"
    Table(title, header, rows, "\n".join(map(text.explained, side.poor_shots))).show()
    console.print()


def _print_maps(console: Console, rules: Rules, side: PlayerReview, every_map: bool) -> None:
    if mapped := side.per_volley if every_map else side.costliest:
        unit, best = ("volley", "expert's") if rules.salvo else ("shot", "the best cell")
        which = f"Each {unit}" if every_map else f"The costliest {unit}s"
        console.print(f"{which}, with chances in percent: > the {unit}, * {best}\n")
        console.print(Columns([_heat_map(shot, rules) for shot in mapped], padding=(1, 4)), "")


def _heat_map(shot: Shot, rules: Rules) -> Text:
    rivals = shot.volley.rivals
    pointers = dict.fromkeys(rivals.values(), "*") | dict.fromkeys(rivals, ">")
    number = "" if rules.salvo else f"#{shot.number} "
    grid = heat_text(shot.chances, shot.observation, pointers)
    return Text.assemble(f"{number}{text.comparison(shot, rules)}\n", grid)
