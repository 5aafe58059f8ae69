"""Watching line by line, for any terminal, a pipe or a screen reader."""

import time
from contextlib import suppress

from rich.console import Group
from rich.text import Text

from ...analysis.heat_map import heat_grid
from ...analysis.watch.frames import Frame
from ...analysis.watch.result import Replay
from ...analysis.wording import possessive
from ...support.terminal import new_console
from ..commands import Stage, command_in
from . import boards
from .prompts import is_interactive, read_line

_PROMPT = "Enter steps on; or back, play, end, map, quit> "
_PAUSE = 0.5  # seconds between frames


def watch_line_by_line(replay: Replay, *, chances: bool) -> None:
    """Step through a game as a person asks or, in a pipe, print every frame."""
    printer = _Printer(replay, chances)
    printer.console.print(Text(replay.title(), "bold"), soft_wrap=True)
    if not is_interactive():
        for index in range(len(replay.frames)):
            printer.show(index)
        return
    printer.show(0)
    with suppress(EOFError):
        while printer.index < printer.last:
            printer.obey(read_line(_PROMPT))


class _Printer:
    def __init__(self, replay: Replay, chances: bool) -> None:
        self._replay, self._chances = replay, chances
        self.console, self.index, self.last = new_console(), 0, len(replay.frames) - 1

    def obey(self, line: str) -> None:
        match command_in(line or "next", Stage.WATCHING):
            case "next":
                self.show(self.index + 1)
            case "back":
                self.show(max(self.index - 1, 0))
            case "end":
                self.show(self.last)
            case "map":
                self._chances = not self._chances
                self.show(self.index)
            case "play":
                print("Ctrl+C pauses.")
                with suppress(KeyboardInterrupt):
                    while self.index < self.last:
                        time.sleep(_PAUSE)
                        self.show(self.index + 1)
            case _:
                print("Sorry, there is no such command.")

    def show(self, index: int) -> None:
        """Print a frame's grids, the shots that led to it, and what comes next."""
        replay, console, self.index = self._replay, self.console, index
        frame, before = replay.frames[index], replay.frames[max(index - 1, 0)]
        panels = [self._panel(frame, shooter) for shooter in replay.shooters]
        # A heat map's cells are half as wide again as a plain grid's.
        cols = replay.game.rules.cols * (2 if frame.turn is None else 3) // 2
        console.print("", boards.side_by_side(panels, cols, console.width))
        news = boards.turns(replay.game, frame.reports[len(before.reports) :])
        console.print(*news, Text(replay.caption(frame), "bold"), sep="\n", soft_wrap=True)

    def _panel(self, frame: Frame, shooter: int) -> Group:
        whose, view = possessive(self._replay.game, shooter), frame.targets[shooter]
        heat = self._replay.heat(frame, shooter, chances=self._chances)
        if heat is None:
            return boards.board_panel(f"{whose} shots", view)
        title = Text(f"{whose} {heat.title}", "bold")
        return Group(title, heat_grid(heat.values, view.states(), {}))
