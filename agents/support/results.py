"""What the result of every library function can do."""

import io
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from typing import Any

from rich import box, table
from rich.console import Console
from rich.text import Text

_WIDE = 10_000  # a table in a pipe or a file is never wrapped


@dataclass(frozen=True)
class Table:
    """A titled table, with names in its first column. Its text is never read as markup."""

    title: str
    header: list[str]
    rows: list[list[str]]
    footer: str = ""

    def show(self, console: Console | None = None) -> None:
        """Print the table, wrapped to the terminal if there is one."""
        console = console or (Console() if Console().is_terminal else Console(width=_WIDE))
        grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, name in enumerate(self.header):
            grid.add_column(Text(name), justify="right" if index else "left", overflow="fold")
        for row in self.rows:
            grid.add_row(*map(Text, row))
        console.print(Text(self.title), soft_wrap=True)
        console.print(grid)
        if self.footer:
            console.print(Text(self.footer), soft_wrap=True)

    def __str__(self) -> str:
        text = io.StringIO()
        self.show(Console(file=text, width=_WIDE, force_terminal=False, force_jupyter=False))
        return text.getvalue().rstrip("\n")

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        lines = line("th", self.header) + "".join(line("td", row) for row in self.rows)
        footer = f"<p>{escape(self.footer)}</p>" if self.footer else ""
        return f"<p>{escape(self.title)}</p><table>{lines}</table>{footer}"


class Result(ABC):
    """Prints as its command's table, shows as one in a notebook, and gives its command's JSON."""

    @abstractmethod
    def table(self) -> Table:
        """Return the table that the command prints."""

    @abstractmethod
    def to_data(self) -> Any:
        """Return the figures as lists and dicts."""

    def to_json(self) -> str:
        """Return what the command prints with `--json`."""
        return json.dumps(self.to_data(), indent=2)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
