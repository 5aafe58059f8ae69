"""What a person has pointed at, typed and marked, before any of it is fired."""

from dataclasses import dataclass, field

from battleship_env import Rules
from battleship_env.errors import InputError

_LONGEST_TYPED = 12


@dataclass
class Aim:
    """One person's cursor, half-typed cell and marked volley."""

    rules: Rules
    cursor: int | None = None
    typed: str = ""
    marked: list[int] = field(default_factory=list)

    def move(self, down: int, right: int) -> None:
        """Move the cursor, which first appears in the middle."""
        rules = self.rules
        row, col = (rules.rows - 1) // 2, (rules.cols - 1) // 2
        if self.cursor is not None:
            row, col = self.cursor // rules.cols + down, self.cursor % rules.cols + right
        self.cursor = row % rules.rows * rules.cols + col % rules.cols
        self.typed = ""

    def write(self, character: str) -> None:
        """Add to the cell being typed."""
        self.typed = (self.typed + character).lstrip()[:_LONGEST_TYPED]

    def erase(self) -> None:
        """Take back a character, or else the mark under the cursor, or else the last mark."""
        if self.typed:
            self.typed = self.typed[:-1]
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
