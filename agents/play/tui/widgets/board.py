"""The widget that draws one grid and tells which cell the mouse is on."""

from string import ascii_uppercase

from rich.segment import Segment
from textual.events import MouseEvent
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from battleship_env import Rules

from ....analysis.board_view import BoardView
from .tiles import Overlay, Tile, draw, tiles_of

_CELL_SIZES = (Size(7, 3), Size(6, 2), Size(4, 2), Size(3, 1))
_MARGIN = Size(3, 1)  # the numbers and the letters
_LEAST_PANEL_LINES = 11
LEFT_BUTTON = 1


def board_size(rules: Rules, cell: Size = _CELL_SIZES[-1]) -> Size:
    """Return the room that a grid takes, by default at its smallest."""
    return Size(rules.cols * cell.width, rules.rows * cell.height) + _MARGIN


class BoardWidget(Widget):
    """A grid of tiles, with lettered columns and numbered rows."""

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.rules = rules
        self._tiles: list[Tile] = []
        self.fit(board_size(rules))

    def show(self, view: BoardView, overlay: Overlay) -> None:
        """Draw a board, unless it looks as it did."""
        if self._tiles != (tiles := tiles_of(view, overlay)):
            self._tiles = tiles
            self.refresh()

    def fit(self, room: Size, beside: Widget | None = None) -> Size:
        """Take the largest cells for which there is room, and return the size that results.

        A panel `beside` the grid's own gets a height to match.
        """
        self._cell: Size
        for self._cell in _CELL_SIZES:
            size = board_size(self.rules, self._cell)
            if size.width <= room.width and size.height <= room.height:
                break
        self.styles.width, self.styles.height = size
        if beside is not None:
            beside.styles.height = max(size.height, _LEAST_PANEL_LINES) + 2
        return size

    def point(self, event: MouseEvent) -> tuple[int, int]:
        """Return the row and column under the mouse, even where these are off the grid."""
        x, y = event.screen_offset - self.region.offset - _MARGIN
        return y // self._cell.height, x // self._cell.width

    def cell_at(self, event: MouseEvent) -> int | None:
        """Return the cell under the mouse, if there is one."""
        row, col = self.point(event)
        inside = 0 <= row < self.rules.rows and 0 <= col < self.rules.cols
        return row * self.rules.cols + col if inside else None

    def render_line(self, y: int) -> Strip:
        """Draw the letters, or one line through a row of tiles."""
        (width, height), cols = self._cell, self.rules.cols
        if y == 0:
            letters = "".join(f"{letter:^{width}}" for letter in ascii_uppercase[:cols])
            return Strip([Segment(" " * _MARGIN.width + letters, self.rich_style)])
        row, line = divmod(y - _MARGIN.height, height)
        number = str(row + 1) if line == (height - 1) // 2 else ""
        segments = [Segment(f"{number:>2} ", self.rich_style)]
        for tile in self._tiles[row * cols : (row + 1) * cols]:
            segments += draw(tile, width, height, line)
        return Strip(segments)
