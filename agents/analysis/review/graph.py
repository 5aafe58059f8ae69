"""The chance of winning as a graph made of characters."""

import numpy as np
from rich.text import Text

from .timeline import Moment

_BLOCKS = " ▁▂▃▄▅▆▇█"
_BASE, _AHEAD = "#2f81c4", "#2fbf71"
_MARGIN = 5  # the percentages
_TICK_STEPS, _TICK_ROOM = (1, 2, 5, 10, 20, 50, 100, 200), 7


def graph(course: list[Moment], width: int, height: int) -> Text:
    """Draw player 0's chance as bars, over a line that numbers that player's shots.

    An odd `height`, which includes neither that line nor a title, puts 50% mid-row.
    """
    columns = width - _MARGIN
    shown = [course[i] for i in np.linspace(0, len(course) - 1, columns).round().astype(int)]
    labels, eighths = {height - 1: "100%", height // 2: "50%", 0: "0%"}, len(_BLOCKS) - 1
    text = Text(no_wrap=True)
    for row in reversed(range(height)):
        text.append(f"{labels.get(row, ''):>{_MARGIN - 1}} ")
        for moment in shown:
            fill = min(round((moment.chance * height - row) * eighths), eighths)
            if fill > 0:
                text.append(_BLOCKS[fill], _AHEAD if row > height // 2 else _BASE)
            else:
                text.append("·" if row == height // 2 else " ", "dim")
        text.append("\n")
    return text.append(f"{'shot':<{_MARGIN}}{_ticks([moment.shots[0] for moment in shown])}")


def _ticks(shots: list[int]) -> str:
    """Write the count of shots at the columns where it reaches or passes a round number."""
    step = next((s for s in _TICK_STEPS if shots[-1] * _TICK_ROOM <= s * len(shots)), shots[-1])
    line = ""
    for number in range(0, shots[-1] + 1, step):
        column = int(np.searchsorted(shots, number))
        if len(line) <= column <= len(shots) - len(str(shots[column])):
            line = f"{line:<{column}}{shots[column]} "
    return line.rstrip()
