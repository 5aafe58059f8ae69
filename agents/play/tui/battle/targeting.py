"""What a person has pointed at, typed and marked, before any of it is fired."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from battleship_env import InputError, Rules
from battleship_env.internal import parse_cells

_LONGEST_TYPED = 200  # enough for the largest volley


class Entry(NamedTuple):
    """A press of Enter or a click: the cells typed or clicked, if any, and where the cursor was."""

    typed: str
    cursor: int | None = None


@dataclass
class Targeting:
    """One person's cursor, half-typed line, marked volley, and entries that wait for the turn."""

    rules: Rules
    cursor: int | None = None
    typed: str = ""
    marked: list[int] = field(default_factory=list)
    waiting: deque[Entry] = field(default_factory=deque)

    def pointed_at(self) -> list[int]:
        """Return the cells that are typed so far, or else the cursor's."""
        if self.typed:
            with suppress(InputError):
                return parse_cells(self.typed, self.rules)
        return [] if self.cursor is None else [self.cursor]

    def move(self, down: int, right: int) -> None:
        """Move the cursor, which first appears in the middle."""
        rules = self.rules
        row, col = (rules.rows - 1) // 2, (rules.cols - 1) // 2
        if self.cursor is not None:
            row, col = self.cursor // rules.cols + down, self.cursor % rules.cols + right
        self.cursor = row % rules.rows * rules.cols + col % rules.cols
        self.typed = ""

    def write(self, characters: str) -> None:
        """Add to the line being typed."""
        self.typed = (self.typed + characters).lstrip()[:_LONGEST_TYPED]

    def erase(self) -> None:
        """Take back a character, a waiting entry, the cursor's mark or else the last mark."""
        if self.typed:
            self.typed = self.typed[:-1]
        elif self.waiting:
            self.waiting.pop()
        elif self.marked:
            self.marked.remove(self.cursor if self.cursor in self.marked else self.marked[-1])

    def toggle(self, cell: int, volley: int) -> None:
        """Mark or unmark a cell, in a volley of so many shots."""
        if cell in self.marked:
            self.marked.remove(cell)
        elif len(self.marked) < volley:
            self.marked.append(cell)
        else:
            raise InputError("the volley is full; fire it, or unmark a cell")

    def add(self, cells: list[int], volley: int) -> None:
        """Mark all of several cells, or none if the volley has no room for them."""
        new, room = [cell for cell in cells if cell not in self.marked], volley - len(self.marked)
        if len(new) > room:
            raise InputError(f"that is {len(new)} more cells, but the volley has room for {room}")
        self.marked += new
