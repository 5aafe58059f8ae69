"""An app for a command that has one page."""

from .app import PagedApp
from .page import Page


class SinglePageApp(PagedApp):
    """Shows a page until it finishes or the user quits."""

    def __init__(self, page: Page[None]) -> None:
        super().__init__()
        self._only = page

    async def flow(self) -> None:
        """Show the page."""
        await self.show(self._only, typed_ahead=True)


def show_page(page: Page[None]) -> None:
    """Give the terminal to a page for as long as it lasts."""
    SinglePageApp(page).take_terminal()
