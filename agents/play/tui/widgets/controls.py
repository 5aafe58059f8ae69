"""The small parts of screens: keys and buttons from the table of commands, lists and dialogs."""

from collections.abc import Mapping, Sequence

from rich.segment import Segment
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Button, LoadingIndicator, OptionList, Static

from ...commands import Stage, commands_of

PAGE_KEYS = [
    Binding("pageup", "scroll_logs(-1)", show=False),
    Binding("pagedown", "scroll_logs(1)", show=False),
]


def command_keys(*names: str, stage: Stage | None = None, show: bool = True) -> list[Binding]:
    """Bind some commands' keys. The footer shows those that have a label."""
    commands = (commands_of(stage)[name] for name in names)
    return [Binding(c.key, c.name, c.label, show=show and bool(c.label)) for c in commands]


def arrow_keys(label: str) -> list[Binding]:
    """Bind the four arrows to `action_move(down, right)`."""
    return [
        Binding("up", "move(-1, 0)", label, key_display="↑↓←→"),
        Binding("down", "move(1, 0)", show=False),
        Binding("left", "move(0, -1)", show=False),
        Binding("right", "move(0, 1)", show=False),
    ]


def label(name: str, text: str = "") -> Static:
    """Return a place for text, with the id `name`. Users' text is never read as markup."""
    return Static(text, id=name, markup=False)


def working(what: str, indicator: Widget | None = None) -> Vertical:
    """Return a line that says what is being waited for, over a sign of life."""
    sign = LoadingIndicator() if indicator is None else indicator
    return Vertical(label("what", what), sign, classes="middle", id="working")


class ActionButton(Button, can_focus=False):
    """A one-line button that runs an action of its screen, and leaves the keyboard alone.

    Without a `label`, the action is a command of the game and has its label.
    """

    def __init__(self, action: str, label: str | None = None, *, primary: bool = False) -> None:
        text = Content(commands_of()[action].label if label is None else label)
        super().__init__(text, id=action, action=f"screen.{action}", compact=True)
        self.variant = "primary" if primary else "default"
        self.active_effect_duration = 0


class Picker(OptionList):
    """Points at the highlighted option, so that it shows without colour. Each is one line."""

    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        pointer = "> " if self.scroll_offset.y + y == self.highlighted else "  "
        style = next(iter(line), Segment("")).style
        return Strip([Segment(pointer, style), *line]).crop(0, line.cell_length)


class Dialog(ModalScreen[str]):
    """Shows some lines, and leaves with the key of one of `choices`, or "" for the way `back`."""

    BINDINGS = [Binding("escape", "leave", "Back")]

    def __init__(
        self, lines: Sequence[str], choices: Mapping[str, str] | None = None, back: str = "Back"
    ) -> None:
        super().__init__()
        self._lines, self._choices = lines, {"": back, **(choices or {})}

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel"):
            yield Static("\n".join(self._lines), markup=False)
            yield Picker(*map(Text, self._choices.values()), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_leave(list(self._choices)[event.option_index])

    def action_leave(self, choice: str = "") -> None:
        if self.is_active:
            self.dismiss(choice)
