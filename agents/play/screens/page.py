"""What every screen shares: keys taken in order, the rules one key away, and room to show it."""

from asyncio import Future
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.events import Key, Resize
from textual.geometry import Size
from textual.screen import Screen
from textual.widgets import Button, Footer, Input, Static

from battleship_env import Rules

from .help import HelpScreen
from .sizes import game_size

Result = TypeVar("Result")


class Control(Button, can_focus=False):
    """A one-line button that runs an action of its screen, and leaves the keyboard alone."""

    def __init__(self, label: str, action: str, *, primary: bool = False) -> None:
        super().__init__(Content(label), id=action, action=f"screen.{action}", compact=True)
        self.variant = "primary" if primary else "default"
        self.active_effect_duration = 0


class Page(Screen[Result]):
    """A screen that takes no input while the terminal is too small to show it.

    Attributes:
        outcome: If set, `finish` puts its result here and leaves the page up until it is replaced.
        finished: Whether `finish` has been called.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1", "help", "Help")]

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.rules = rules
        self.outcome: Future[Result] | None = None
        self.finished = False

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
        """Return the smallest terminal to accept: by default, one that will do for a whole game."""
        return game_size(self.rules)

    def fit(self, size: Size) -> None:
        """Make use of a terminal that is large enough."""

    @property
    def attentive(self) -> bool:
        """Whether input should count."""
        return not (self.finished or self.has_class("cramped"))

    def finish(self, result: Result) -> None:
        """Leave the page, once, however fast the keys come."""
        if not self.finished:
            self.finished = True
            if self.outcome is None:
                self.dismiss(result)
            else:
                self.outcome.set_result(result)

    async def take_key(self, event: Key) -> bool:
        """Act on a key at once, and return whether it meant anything.

        Textual passes keys through several queues, where Enter can overtake the letters before it.
        """
        if event.character and event.is_printable and isinstance(field := self.focused, Input):
            field.replace(event.character, *field.selection)
            return True
        bound = self.active_bindings.get(event.key)
        return bound is not None and await self.app.run_action(bound.binding.action, bound.node)

    def on_mount(self) -> None:
        """Take the terminal's size before the first frame, which would otherwise be wrong."""
        self._take_size(self.app.size)

    def on_resize(self, event: Resize) -> None:
        """Follow the terminal's size."""
        self._take_size(event.size)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Switch the keys off while the page cannot be seen, and those that do not apply."""
        return self.attentive and self.offers(action)

    def offers(self, action: str) -> bool:
        """Return whether an action applies now."""
        return True

    def action_help(self) -> None:
        """Show the rules and the tips."""
        self.app.push_screen(HelpScreen(self.rules))

    def _take_size(self, size: Size) -> None:
        """Show the page or the notice."""
        least = self.least_size()
        cramped = size.width < least.width or size.height < least.height
        if cramped != self.has_class("cramped"):
            self.set_class(cramped, "cramped")
            self.refresh_bindings()
        self.query_one("#too-small", Static).update(
            f"The terminal is too small: {size.width}×{size.height}.\n"
            f"Enlarge it to {least.width}×{least.height}, or quit with Ctrl+C and use --plain."
        )
        self.fit(size)
