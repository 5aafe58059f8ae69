"""A list to choose from, whose choice shows without colour."""

from rich.segment import Segment
from textual.strip import Strip
from textual.widgets import OptionList


class Picker(OptionList):
    """Points at the highlighted option. Each option is one line."""

    def render_line(self, y: int) -> Strip:
        """Draw a line, after a pointer or a space."""
        line = super().render_line(y)
        pointer = "> " if self.scroll_offset.y + y == self.highlighted else "  "
        style = next(iter(line), Segment("")).style
        return Strip([Segment(pointer, style), *line]).crop(0, line.cell_length)
