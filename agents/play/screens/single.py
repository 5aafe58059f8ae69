"""An app for a command that has one page."""

from textual import work

from .page import Page
from .paging import PagedApp


class SinglePageApp(PagedApp):
    """Shows a page until it finishes or the user quits."""

    def __init__(self, page: Page[None]) -> None:
        super().__init__()
        self._only = page

    def on_mount(self) -> None:
        """Put the page up."""
        self._show()

    @work
    async def _show(self) -> None:
        await self.show(self._only, typed_ahead=True)
        self.exit()


def show_page(page: Page[None]) -> None:
    """Give the terminal to a page for as long as it lasts."""
    app = SinglePageApp(page)
    app.run()
    if app.return_code:
        raise SystemExit(app.return_code)
