"""Waiting for the opponent to load."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import LoadingIndicator, Static

from battleship_env import Rules

from .page import Page


class LoadingScreen(Page[None]):
    """Says what is being waited for, until it is replaced."""

    def __init__(self, what: str) -> None:
        super().__init__(Rules())
        self._what = what

    def compose_content(self) -> ComposeResult:
        """Yield a line and a sign of life."""
        with Vertical(classes="middle"):
            yield Static(self._what, markup=False)
            yield LoadingIndicator()

    def offers(self, action: str) -> bool:
        """Offer no help, since the rules may be a checkpoint's own."""
        return False
