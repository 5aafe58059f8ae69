"""A small box over a screen: some lines, and choices."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from .picker import Picker


class Dialog(ModalScreen[str]):
    """Leaves with the key of one of `choices`. The first is the one that changes nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Back")]

    def __init__(self, lines: Sequence[str], choices: Mapping[str, str]) -> None:
        super().__init__()
        self._lines, self._choices = lines, choices

    def compose(self) -> ComposeResult:
        """Yield the box."""
        with Vertical(classes="panel"):
            yield Static("\n".join(self._lines), markup=False)
            options = (Option(Text(label), key) for key, label in self._choices.items())
            yield Picker(*options, compact=True)

    def action_close(self) -> None:
        """Leave with the first choice."""
        self._leave(next(iter(self._choices)))

    @on(OptionList.OptionSelected)
    def _choose(self, event: OptionList.OptionSelected) -> None:
        self._leave(str(event.option_id))

    def _leave(self, choice: str) -> None:
        if self.is_active:
            self.dismiss(choice)
