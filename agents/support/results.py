"""What the result of every library function can do."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, ClassVar, TypeVar

from rich import box, table
from rich.console import Console
from rich.text import Text

from battleship_env.internal import StrPath, checked

from .plotting import Figure, save_if_asked
from .terminal import new_console, printable

Entry = TypeVar("Entry")

_WIDE = 10_000  # a table in a pipe or a file is never wrapped
_PLAIN_HEAD = box.Box(str(box.SIMPLE_HEAD).replace("─", "-"), ascii=True)


@dataclass(frozen=True)
class Table:
    """A titled table, with names in its first column. Its text is never read as markup."""

    title: str
    header: list[str]
    rows: list[list[str]]
    footer: str = ""

    def show(self, console: Console | None = None) -> None:
        """Print the table, wrapped to the terminal if there is one."""
        console = console or new_console(width=None if Console().is_terminal else _WIDE)
        is_drawn = console.is_terminal and not console.options.ascii_only
        grid = table.Table(
            box=box.SIMPLE_HEAD if is_drawn else _PLAIN_HEAD, show_edge=False, pad_edge=False
        )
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
        return printable(text.getvalue().rstrip("\n"))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        lines = line("th", self.header) + "".join(line("td", row) for row in self.rows)
        footer = f"<p>{escape(self.footer)}</p>" if self.footer else ""
        return f"<p>{escape(self.title)}</p><table>{lines}</table>{footer}"


class Result(ABC):
    """Prints as its command's table, shows as one in a notebook, and gives its command's JSON."""

    _json_indent: ClassVar[int | None] = 2  # None gives one line, for results with long arrays

    @abstractmethod
    def table(self) -> Table:
        """Return the table that the command prints."""

    @abstractmethod
    def to_data(self) -> Any:
        """Return the figures as lists and dicts."""

    @abstractmethod
    def _figure(self) -> Figure:
        """Draw the result."""

    def show(self) -> None:
        """Print what the command prints."""
        self.table().show()

    @checked
    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> Figure:
        """Return the result as a Matplotlib figure, and save that if given a path."""
        return save_if_asked(self._figure(), path, overwrite)

    def to_json(self) -> str:
        """Return what the command prints with `--json`."""
        return json.dumps(self.to_data(), indent=self._json_indent)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


class MappingResult(Result, Mapping[str, Entry]):
    """A result that is also a read-only mapping, with an entry for each row of its table."""

    @abstractmethod
    def _entries(self) -> Mapping[str, Entry]:
        """Return the entries by name."""

    def __getitem__(self, name: str) -> Entry:
        return self._entries()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())
