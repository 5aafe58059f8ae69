"""What every screen shares: the rules one key away, and a notice when there is no room."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.events import Resize
from textual.geometry import Size
from textual.screen import Screen
from textual.widgets import Button, Footer, Static

from battleship_env import Rules

from .help import HelpScreen

Result = TypeVar("Result")
STANDARD_SIZE = Size(80, 24)


class Control(Button, can_focus=False):
    """A one-line button that runs an action of its screen, and leaves the keyboard alone."""

    def __init__(self, label: str, action: str, *, primary: bool = False) -> None:
        super().__init__(label, id=action, action=f"screen.{action}", compact=True)
        self.variant = "primary" if primary else "default"
        self.active_effect_duration = 0


class Page(Screen[Result]):
    """A screen that takes no input while the terminal is too small to show it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1", "help", "Help")]

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.rules = rules
        self._finished = False

    def compose(self) -> ComposeResult:
        """Wrap the content, so that the notice can take its place."""
        with Vertical(id="content"):
            yield from self.compose_content()
            yield Footer(compact=True)
        yield Static(id="too-small")

    def compose_content(self) -> ComposeResult:
        """Yield the page's widgets."""
        raise NotImplementedError

    def least_size(self) -> Size:
        """Return the smallest terminal that shows the page."""
        return STANDARD_SIZE

    def fit(self, size: Size) -> None:
        """Make use of a terminal that is large enough."""

    @property
    def attentive(self) -> bool:
        """Whether input should count."""
        return not (self._finished or self.has_class("cramped"))

    def finish(self, result: Result) -> None:
        """Leave the page, once, however fast the keys come."""
        if not self._finished:
            self._finished = True
            self.dismiss(result)

    def on_resize(self, event: Resize) -> None:
        """Show the page or the notice."""
        size, least = event.size, self.least_size()
        cramped = size.width < least.width or size.height < least.height
        self.set_class(cramped, "cramped")
        self.query_one("#too-small", Static).update(
            f"The terminal is too small: {size.width}×{size.height}.\n"
            f"Enlarge it to {least.width}×{least.height}, or quit with Ctrl+C and use --plain."
        )
        self.fit(size)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Switch the keys off while the page cannot be seen, and those that do not apply."""
        return self.attentive and self.offers(action)

    def offers(self, action: str) -> bool:
        """Return whether an action applies now."""
        return True

    def action_help(self) -> None:
        """Show the rules and the tips."""
        self.app.push_screen(HelpScreen(self.rules))
