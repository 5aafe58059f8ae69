"""Keys and buttons, made from the table of commands."""

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Button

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


class ActionButton(Button, can_focus=False):
    """A one-line button that runs an action of its screen, and leaves the keyboard alone.

    Without a `label`, the action is a command of the game and has its label.
    """

    def __init__(self, action: str, label: str | None = None, *, primary: bool = False) -> None:
        text = Content(commands_of()[action].label if label is None else label)
        super().__init__(text, id=action, action=f"screen.{action}", compact=True)
        self.variant = "primary" if primary else "default"
        self.active_effect_duration = 0
