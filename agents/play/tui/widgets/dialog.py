"""A list to choose from, and a small box that holds one over a screen."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option


class Picker(OptionList):
    """Points at the highlighted option, so that it shows without colour. Each is one line."""

    def render_line(self, y: int) -> Strip:
        """Draw a line, after a pointer or a space."""
        line = super().render_line(y)
        pointer = "> " if self.scroll_offset.y + y == self.highlighted else "  "
        style = next(iter(line), Segment("")).style
        return Strip([Segment(pointer, style), *line]).crop(0, line.cell_length)


class Dialog(ModalScreen[str]):
    """Shows some lines, and leaves with the key of one of `choices`, or "" for the way `back`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "Back")]

    def __init__(
        self, lines: Sequence[str], choices: Mapping[str, str] | None = None, back: str = "Back"
    ) -> None:
        super().__init__()
        self._lines, self._choices = lines, {"": back, **(choices or {})}

    def compose(self) -> ComposeResult:
        """Yield the box."""
        with Vertical(classes="panel"):
            yield Static("\n".join(self._lines), markup=False)
            yield Picker(*(Option(Text(label)) for label in self._choices.values()), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        """Leave with what was chosen."""
        self.action_leave(list(self._choices)[event.option_index])

    def action_leave(self, choice: str = "") -> None:
        """Leave, once."""
        if self.is_active:
            self.dismiss(choice)
