"""What every screen shares: keys taken in order, the rules one key away, and room to show it."""

from asyncio import Future
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.events import Key, Resize
from textual.geometry import Size
from textual.screen import Screen
from textual.visual import VisualType
from textual.widget import Widget
from textual.widgets import Footer, Input, LoadingIndicator, Static

from battleship_env import Rules

from .help import HelpScreen
from .widgets.controls import command_keys
from .widgets.sizes import game_size

Result = TypeVar("Result")


def label(name: str, text: str = "") -> Static:
    """Return a place for text, with the id `name`. Users' text is never read as markup."""
    return Static(text, id=name, markup=False)


def working(what: str, indicator: Widget | None = None) -> Vertical:
    """Return a line that says what is being waited for, over a sign of life."""
    sign = LoadingIndicator() if indicator is None else indicator
    return Vertical(label("what", what), sign, classes="middle", id="working")


class Page(Screen[Result]):
    """A screen that takes no input while the terminal is too small to show it.

    Args:
        rules: The rules that the help explains.
        least_size: The smallest terminal to accept. The default will do for a whole game.

    Attributes:
        outcome: If set, `finish` puts its result here and leaves the page up until it is replaced.
        finished: Whether `finish` has been called.
    """

    BINDINGS: ClassVar[list[BindingType]] = [*command_keys("help")]

    def __init__(self, rules: Rules, least_size: Size | None = None) -> None:
        super().__init__()
        self.rules, self._least_size = rules, least_size or game_size(rules)
        self.outcome: Future[Result] | None = None
        self.finished = False

    def compose(self) -> ComposeResult:
        """Wrap the content, so that the notice can take its place."""
        with Vertical(id="content"):
            yield from self.compose_content()
            yield Footer(compact=True)
        yield label("too-small")

    def compose_content(self) -> ComposeResult:
        """Yield the page's widgets."""
        raise NotImplementedError

    def fit(self, size: Size) -> None:
        """Make use of a terminal that is large enough."""

    def write(self, name: str, content: VisualType, *, layout: bool = True) -> None:
        """Change what a `label` shows."""
        self.query_one(f"#{name}", Static).update(content, layout=layout)

    @property
    def takes_input(self) -> bool:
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
        return self.takes_input and self.offers(action)

    def offers(self, action: str) -> bool:
        """Return whether an action applies now."""
        return True

    def action_help(self) -> None:
        """Show the rules and the tips."""
        self.app.push_screen(HelpScreen(self.rules))

    def action_close(self: "Page[None]") -> None:
        """Leave a page that has no result."""
        self.finish(None)

    def _take_size(self, size: Size) -> None:
        """Show the page or the notice."""
        least = self._least_size
        cramped = size.width < least.width or size.height < least.height
        if cramped != self.has_class("cramped"):
            self.set_class(cramped, "cramped")
            self.refresh_bindings()
        self.write(
            "too-small",
            f"The terminal is too small: {size.width}×{size.height}.\n"
            f"Enlarge it to {least.width}×{least.height}, or quit with Ctrl+C and use --plain.",
        )
        self.fit(size)
