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

from ..help import screen_help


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
        with VerticalScroll():
            for title, lines in screen_help(self._rules).items():
                points = Table.grid(padding=(0, 1))
                for line in lines:
                    points.add_row("-", Text(line))
                yield Static(Group(Text(title, "bold #ffd166"), points))
        yield Footer(compact=True)

    def action_close(self) -> None:
        """Go back to the game."""
        if self.is_active:
            self.dismiss()
