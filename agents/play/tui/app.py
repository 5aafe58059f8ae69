"""An app that shows one page after another, with no flash and no key lost between them."""

import asyncio
import warnings
from asyncio import Future
from pathlib import Path
from typing import Any

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.events import Event, Key
from textual.theme import Theme

from battleship_env import InputError, Rules

from .page import Page, Result
from .widgets.controls import command_keys, working

_THEME = Theme(
    name="open-sea",
    primary="#2f81c4",
    accent="#ffd166",
    success="#2fbf71",
    error="#ff6b6b",
    foreground="#dce6f0",
    background="#08131f",
    surface="#0e1f2e",
    panel="#162e4a",
)
_WARNING_TIME = 15  # seconds
_BRIEF_WAIT = 0.2  # seconds for which a loading screen would only be a flash


class LoadingScreen(Page[None]):
    """Says what is being waited for, until it is replaced."""

    HELP_LINES = ()  # the rules may yet turn out to be a checkpoint's own

    def __init__(self, what: str) -> None:
        super().__init__(Rules())
        self._what = what

    def compose_content(self) -> ComposeResult:
        yield working(self._what)


class PagedApp(App[Exception]):
    """Shows pages one after another. Its result is the error that ended it, if one did."""

    TITLE = "Battleship"
    CSS_PATH = Path(__file__).with_name("styles.tcss")
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    BINDINGS = [
        *command_keys("quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("q", "quit", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self._page: Page[Any] | None = None
        self._typed_ahead: list[Key] = []

    async def flow(self) -> None:
        """Show the pages. The app ends when this does."""
        raise NotImplementedError

    def take_terminal(self) -> None:
        """Run with warnings shown on the screen, and then raise any error that ended the app."""
        with warnings.catch_warnings():
            warnings.showwarning = self._show_warning
            error = self.run()
        if error is not None:
            raise error
        if self.return_code:
            raise SystemExit(self.return_code)

    @work
    async def on_mount(self) -> None:
        """Follow the flow."""
        try:
            await self.flow()
        except (InputError, OSError) as error:
            self.exit(error)
        else:
            self.exit()

    @property
    def between_pages(self) -> bool:
        """Whether one page is over and the next is not up yet."""
        return self._page is None or self._page.finished

    async def on_event(self, event: Event) -> None:
        """Give each key straight to the page, or keep it if it is typed ahead of the page."""
        if isinstance(event, Key) and not event.is_forwarded:
            if event.key.endswith("_lock"):  # the kitty protocol can send Caps Lock with a letter
                return
            if self.between_pages and (event.is_printable or event.key == "enter"):
                self._typed_ahead.append(event)
                return
            page = self.screen
            if isinstance(page, Page) and page.is_mounted and await page.take_key(event):
                return
        await super().on_event(event)

    async def show(self, page: Page[Result], *, typed_ahead: bool = False) -> Result:
        """Put a page in the place of the last, and return its result."""
        return await (await self.begin(page, typed_ahead=typed_ahead))

    async def begin(self, page: Page[Result], *, typed_ahead: bool = False) -> Future[Result]:
        """Put a page in the place of the last, and return the future of its result.

        With `typed_ahead`, it gets any text that was typed while it was on its way.
        """
        page.outcome = asyncio.get_running_loop().create_future()
        await self._put_up(page)
        while self._typed_ahead and self._typed_ahead[0].key == "enter":  # one too many, earlier
            del self._typed_ahead[0]
        while typed_ahead and self._typed_ahead:
            await page.take_key(self._typed_ahead.pop(0))
        self._typed_ahead.clear()
        self._page = page
        return page.outcome

    async def wait_for(self, job: Future[Result], what: str) -> Result:
        """Wait for a job, and say `what` it is unless it is over at once."""
        await asyncio.wait([job], timeout=_BRIEF_WAIT)
        if not job.done():
            await self._put_up(LoadingScreen(what))
        return await job

    def _show_warning(self, message: Warning | str, *_: object, **__: object) -> None:
        self.notify(str(message), severity="warning", timeout=_WARNING_TIME, markup=False)

    async def _put_up(self, page: Page[Any]) -> None:
        with self.batch_update():
            await (self.switch_screen if len(self.screen_stack) > 1 else self.push_screen)(page)
