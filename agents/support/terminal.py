"""Printing under any encoding, and messages and progress on standard error."""

import codecs
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, Any, cast

from rich import progress
from rich.console import Console
from rich.text import Text

STAND_INS = "battleship-stand-ins"
"""The name of an error handler for `encode`, which writes our symbols in ASCII and others as ?."""

_ASCII = dict(zip("•·×…─▁▂▃▄▅▆▇█", "o.x.-_.:-=+*#", strict=True)) | {"±": "+-"}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _ASCII.get(error.object[error.start], "?"), error.start + 1


codecs.register_error(STAND_INS, _stand_in)


def printable(text: str) -> str:
    """Return text with a stand-in for each character that standard output cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, STAND_INS).decode(encoding)


class _PrintableStdout:
    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stdout, name)


def new_console(**options: Any) -> Console:
    """Return a Rich console on standard output, which prints under any encoding."""
    return Console(file=cast(IO[str], _PrintableStdout()), **options)


def say(message: str) -> None:
    """Print a message on standard error. It is never read as markup."""
    Console(stderr=True).print(Text(message), soft_wrap=True)


def shell_command(*words: str | os.PathLike[str]) -> str:
    """Join words into a command, or quote one path, so that it can be pasted into the user's shell.

    Windows gets double quotes, which cmd and PowerShell both read.
    """
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(os.fspath(word)) for word in words)


def _quote_for_windows(word: str) -> str:
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Backslashes are literal, except that those before a quotation mark are read in pairs.
    escaped = re.sub(r'(\\*)"', r'\1\1\\"', word)
    return '"' + re.sub(r"(\\+)\Z", r"\1\1", escaped) + '"'


class Progress:
    """Call it with the amount just done. `note` sets the text beside the bar."""

    def __init__(self, bar: progress.Progress) -> None:
        self._bar, self._task = bar, bar.tasks[0]

    def __call__(self, amount: int) -> None:
        """Advance the bar."""
        self._bar.advance(self._task.id, amount)

    def note(self, text: str) -> None:
        """Show `text` beside the bar, or as a line of its own where no bar can be drawn."""
        self._bar.update(self._task.id, note=text)
        if not (self._bar.console.is_terminal or self._bar.disable):
            say(f"{self._task.description} {self._task.percentage:3.0f}%  {text}")


@contextmanager
def progress_bar(
    description: str, total: int, *, done: int = 0, show: bool = True
) -> Iterator[Progress]:
    """Draw a progress bar on standard error for as long as the block runs."""
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        disable=not show,
    )
    bar.add_task(description, total=total, completed=done, note="")
    with bar if show and bar.console.is_terminal else nullcontext():
        yield Progress(bar)
