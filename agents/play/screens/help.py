"""The rules, hunting tips and controls."""

from typing import ClassVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static

from battleship_env import Rules
from battleship_env.rules import describe_rules

from .. import words

_CONTROLS = (
    "Placing: drag a ship to move it and click to turn it, or use Tab, the arrows and Space.",
    "Firing: click a cell, or reach it with the arrows or type its name, then press Enter.",
    "A volley: mark cells the same way; again, or Backspace, unmarks. Enter fires it when full. "
    "Or type it on one line.",
    "m maps the chance of a ship in percent, o the opponent's aim from 0 to 99; t gives a hint. "
    "Where that letter is also a column, press Enter after it.",
    "Page Up and Page Down scroll the calls. Esc lets you resign or go to the menu.",
    "● miss   X hit   # sunk   ~ known water   ? marked   ! illegal   ( ) last shot",
)


class HelpScreen(Screen[None]):
    """Explains one rule set."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,f1,enter,q", "close", "Back"),
    ]

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules

    def compose(self) -> ComposeResult:
        """Lay the sections out, to scroll where they do not fit."""
        sections = {
            f"Rules: {describe_rules(self._rules)}": words.explain(self._rules),
            "Hunting tips": words.tips(self._rules),
            "Controls": [*_CONTROLS, *words.marks(self._rules)],
        }
        with VerticalScroll():
            for title, lines in sections.items():
                points = Table.grid(padding=(0, 1))
                for line in lines:
                    points.add_row("-", Text(line))
                yield Static(Group(Text(title, "bold #ffd166"), points))
        yield Footer(compact=True)

    def action_close(self) -> None:
        """Go back to the game."""
        if self.is_active:
            self.dismiss()
