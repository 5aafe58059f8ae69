"""Messages and progress on standard error. Users' text is never markup."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console
from rich.text import Text


def say(message: str) -> None:
    """Print a message on standard error."""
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

    def __init__(self, bar: progress.Progress, task: progress.TaskID) -> None:
        self._bar, self._task = bar, task

    def __call__(self, amount: int) -> None:
        """Advance the bar."""
        self._bar.advance(self._task, amount)

    def note(self, text: str) -> None:
        """Show `text` beside the bar, or as a line of its own where no bar can be drawn."""
        self._bar.update(self._task, note=text)
        if not (self._bar.console.is_terminal or self._bar.disable):
            task = self._bar.tasks[0]
            say(f"{task.description} {task.percentage:3.0f}%  {text}")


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
    task = bar.add_task(description, total=total, completed=done, note="")
    if show and bar.console.is_terminal:
        with bar:
            yield Progress(bar, task)
    else:
        yield Progress(bar, task)
