"""What every screen shares: keys taken in order, the rules one key away, and room to show it."""

from asyncio import Future
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, TypeVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.events import Key, Mount, Resize
from textual.geometry import Size
from textual.screen import Screen
from textual.visual import VisualType
from textual.widgets import Footer, Input, Static

from battleship_env import InputError, Rules

from ..help import screen_help
from ..messages import refusal
from .widgets.controls import Dialog, command_keys, label
from .widgets.sizes import game_size

Result = TypeVar("Result")


class HelpScreen(Screen[None]):
    """Explains one rule set."""

    BINDINGS = [Binding("escape,question_mark,f1,enter,q", "close", "Back")]

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            for title, lines in screen_help(self._rules).items():
                points = Table.grid(padding=(0, 1))
                for line in lines:
                    points.add_row("-", Text(line))
                yield Static(Group(Text(title, "bold #ffd166"), points))
        yield Footer(compact=True)

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()


class Page(Screen[Result]):
    """A screen that takes no input while the terminal is too small to show it.

    Args:
        rules: The rules that the help explains.
        least_size: The smallest terminal to accept. The default will do for a whole game.

    Attributes:
        HELP_LINES: Shown as help in place of the rules. If empty, no help is offered.
        outcome: If set, `finish` puts its result here and leaves the page up until it is replaced.
        finished: Whether `finish` has been called.
    """

    BINDINGS = [*command_keys("help")]
    HELP_LINES: ClassVar[Sequence[str] | None] = None

    def __init__(self, rules: Rules, least_size: Size | None = None) -> None:
        super().__init__()
        self.rules, self._least_size = rules, least_size or game_size(rules)
        self.outcome: Future[Result] | None = None
        self.finished = False

    def compose(self) -> ComposeResult:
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

    def tell(self, message: str) -> None:
        """Show a message to the person."""
        self.write("message", message)

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Tell the person of an error in the block that is no fault of ours, and go on."""
        try:
            yield
        except (InputError, OSError) as error:
            self.tell(refusal(error))

    def run_command(self, command: str | None) -> None:
        """Obey a command that was typed or chosen in a dialog, whether or not its key is on."""
        if command == "quit":
            self.app.exit()
        elif command:
            getattr(self, f"action_{command}")()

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

    @on(Mount)
    def _size_first_frame(self) -> None:
        """Take the terminal's size before the first frame, which would otherwise be wrong."""
        self._take_size(self.app.size)

    def on_resize(self, event: Resize) -> None:
        self._take_size(event.size)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Switch the keys off while the page cannot be seen, and those that do not apply."""
        is_offered = self.HELP_LINES != () if action == "help" else self.offers(action)
        return self.takes_input and is_offered

    def offers(self, action: str) -> bool:
        """Return whether an action applies now."""
        return True

    def action_help(self) -> None:
        lines = self.HELP_LINES
        self.app.push_screen(Dialog(lines) if lines else HelpScreen(self.rules))

    def action_close(self: "Page[None]") -> None:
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
