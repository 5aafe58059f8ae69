"""Grids, fleets and calls as the line-by-line game prints them."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Group
from rich.table import Table
from rich.text import Text

from battleship_env import Game, Outcome, Report
from battleship_env.rendering import Mark, as_text, marks

from . import words
from .notes import doing
from .waters import Waters, ship_marks

LEGEND = "~ not fired at   • miss   X hit   # ship   - known water   ? called"
_COLOURS = {
    "~": "blue",
    "-": "cyan",
    "•": "bold bright_white",
    "[A-Za-z]": "bold red",
    r"\?": "yellow",
}
_OUTCOME_STYLES = {Outcome.MISS: "", Outcome.HIT: "red", Outcome.SUNK: "bold red"}
_MOST_FLEET_LINES, _FLEET_WIDTH, _GAP = 6, 37, 6


def side_by_side(sides: Sequence[Group], cols: int, width: int) -> Table:
    """Set grids of `cols` columns next to each other or, without room, one below the other."""
    table = Table.grid(padding=(0, _GAP))
    if len(sides) * (2 * cols + 2 + _GAP) - _GAP <= width:
        table.add_row(*sides)
    else:
        for side in sides:
            table.add_row(side)
    return table


def side(title: str, waters: Waters, *, placing: bool = False) -> Group:
    """Return a grid between its title and its fleet."""
    return Group(Text(title, "bold"), _grid(waters), _fleet(waters, placing=placing))


def turns(game: Game, reports: Sequence[Report]) -> list[Text]:
    """Return the calls and their answers, a turn to a line."""
    lines = []
    for player, turn in groupby(reports, lambda report: report.player):
        calls = [Text(words.call(game, shot), _OUTCOME_STYLES[shot.outcome]) for shot in turn]
        lines.append(Text.assemble(f"{doing(game, player, 'fire')} at ", Text("  ").join(calls)))
    return lines


def _grid(waters: Waters) -> Text:
    grid = marks(waters.observation)
    for ship in range(len(waters.ships.positions)):
        for cell in waters.ships.cells(ship):
            if grid.flat[cell] != Mark.HIT:
                grid.flat[cell] = Mark.SHIP
    letters, *lines = as_text([grid]).splitlines()
    rows, cols = [list(line) for line in lines], grid.shape[1]
    for cell, mark in waters.named_hits().items():
        rows[cell // cols][3 + 2 * (cell % cols)] = mark
    text = Text("\n".join(map("".join, rows)))
    for symbol, style in _COLOURS.items():
        text.highlight_regex(symbol, style)
    return Text.assemble(letters, "\n", text)


def _fleet(waters: Waters, *, placing: bool) -> Table:
    """List the ships one to a line or, where that would push the grid off the screen, in a run."""
    rules, table = waters.ships.rules, Table.grid(padding=(0, 1))
    labels = [ship.name for ship in rules.fleet]
    if rules.named_hits and not placing:
        labels = [f"{mark} {name}" for mark, name in zip(ship_marks(rules), labels, strict=True)]
    if len(labels) > _MOST_FLEET_LINES and not placing:
        table.add_column(width=_FLEET_WIDTH)
        for state, afloat, style in (("Afloat", True, ""), ("Sunk", False, "red")):
            listed = ", ".join(
                f"{label} ({rules.lengths[ship]}{_damage(waters, ship)})"
                for ship, label in enumerate(labels)
                if waters.is_afloat(ship) == afloat
            )
            table.add_row(Text(f"{state}: {listed or 'none'}", style))
        return table
    for ship, (label, where) in enumerate(zip(labels, waters.ships.names(), strict=True)):
        afloat = waters.is_afloat(ship)
        state = f"afloat{_damage(waters, ship)}" if afloat else "sunk"
        state = (where or "not placed") if placing else state
        table.add_row(Text(label), str(rules.lengths[ship]), state, style="" if afloat else "red")
    return table


def _damage(waters: Waters, ship: int) -> str:
    hits = waters.damage(ship) if waters.is_afloat(ship) else 0
    return f", {words.counted(hits, 'hit')}" if hits else ""
