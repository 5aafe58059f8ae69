"""Grids, fleets and calls as the line-by-line game prints them."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Group
from rich.table import Table
from rich.text import Text

from battleship_env import Game, Outcome, Report
from battleship_env.internal import SYMBOLS, grid_text

from ...analysis.board_view import BoardView, ship_letters
from ...analysis.wording import call, counted, doing

_COLOURS = {
    "~": "blue",
    "-": "cyan",
    "•": "bold bright_white",
    "[A-Za-z]": "bold red",
    r"\?": "yellow",
}
_OUTCOME_STYLES = {Outcome.MISS: "", Outcome.HIT: "red", Outcome.SUNK: "bold red"}
_MOST_FLEET_LINES, _FLEET_WIDTH, _GAP = 6, 37, 6


def side_by_side(panels: Sequence[Group], cols: int, width: int) -> Table:
    """Set the panels of grids of `cols` columns next to each other, if there is room."""
    table = Table.grid(padding=(0, _GAP))
    if len(panels) * (2 * cols + 2 + _GAP) - _GAP <= width:
        table.add_row(*panels)
    else:
        for panel in panels:
            table.add_row(panel)
    return table


def board_panel(title: str, view: BoardView, *, placing: bool = False) -> Group:
    """Return a grid between its title and its fleet."""
    title = ", ".join(filter(None, (title, view.tally())))
    return Group(Text(title, "bold"), _grid(view), _fleet(view, placing=placing))


def turns(game: Game, reports: Sequence[Report]) -> list[Text]:
    """Return the calls and their answers, a turn to a line."""
    lines = []
    for player, turn in groupby(reports, lambda report: report.player):
        calls = [Text(call(game, shot), _OUTCOME_STYLES[shot.outcome]) for shot in turn]
        lines.append(Text.assemble(f"{doing(game, player, 'fire')} at ", Text("  ").join(calls)))
    return lines


def _grid(view: BoardView) -> Text:
    symbols = SYMBOLS[view.states()]
    for cell, letter in view.named_hits().items():
        symbols.flat[cell] = letter
    header, rows = grid_text(symbols).split("\n", 1)
    text = Text(rows)
    for symbol, style in _COLOURS.items():
        text.highlight_regex(symbol, style)
    return Text.assemble(header, "\n", text)


def _fleet(view: BoardView, *, placing: bool) -> Table:
    """List the ships one to a line or, where that would push the grid off the screen, in a run."""
    rules, table = view.ships.rules, Table.grid(padding=(0, 1))
    labels = [ship.name for ship in rules.fleet]
    if rules.named_hits and not placing:
        labels = [" ".join(pair) for pair in zip(ship_letters(rules), labels, strict=True)]
    if len(labels) > _MOST_FLEET_LINES and not placing:
        table.add_column(width=_FLEET_WIDTH)
        unsunk = "Afloat" if rules.names_sinkings else "Ships"
        for state, afloat, style in ((unsunk, True, ""), ("Sunk", False, "red")):
            listed = ", ".join(
                f"{label} ({rules.lengths[ship]}{_damage(view, ship)})"
                for ship, label in enumerate(labels)
                if view.is_afloat(ship) == afloat
            )
            table.add_row(Text(f"{state}: {listed or 'none'}", style))
        return table
    for ship, (label, where) in enumerate(zip(labels, view.ships.names(), strict=True)):
        afloat = view.is_afloat(ship)
        state = f"afloat{_damage(view, ship)}" if afloat else "sunk"
        state = state if where or rules.names_sinkings else ""  # nobody has said
        state = (where or "not placed") if placing else state
        table.add_row(Text(label), str(rules.lengths[ship]), state, style="" if afloat else "red")
    return table


def _damage(view: BoardView, ship: int) -> str:
    hits = view.damage(ship) if view.is_afloat(ship) else 0
    return f", {counted(hits, 'hit')}" if hits else ""
