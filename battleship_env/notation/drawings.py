"""Reading a fleet that is drawn as a grid, with a symbol for each cell."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from string import ascii_uppercase

import numpy as np

from ..errors import IllegalLayoutError
from ..formats.values import as_written
from ..rules import NO_SHAPES, Rules
from .cells import cell_name

SEARCH_BUDGET = 50_000  # ships tried in telling apart those that touch
_WATER = ("", ".", "~", "-", "_", "·", "0", "False", "None")
_RULED_LINE = re.compile(r"(?=.*[+|])(?=.*[-=]{2})[-=+|:\s]+")

Grid = list[list[str]]


def _split_row(line: str, cols: int) -> list[str]:
    """Cut a line into symbols, whether commas, tabs, bars, spaces or nothing lie between them."""
    line = line.strip(" ")
    if line.startswith("["):  # as JSON and NumPy write an array
        line = line.lstrip("[ ").rstrip("], ")
    if framed := re.fullmatch(r"(\w*) *\|(.*)\|", line):
        label, line = framed.groups()
        return ([label] if label else []) + _symbols(line, cols)
    return _symbols(line, cols)


def _symbols(line: str, cols: int) -> list[str]:
    if len(symbols := re.split(r"[,;\t|]", line)) >= max(cols, 2):
        return [symbol.strip().strip("\"'") for symbol in symbols]
    symbols = line.replace("|", " ").strip("\"',\t").split()
    if len(symbols) >= cols:
        return symbols
    is_labelled = len(symbols) == 2 and len(symbols[1]) == cols
    return [symbols[0], *symbols[1]] if is_labelled else list("".join(symbols))


def looks_like_row(line: str, rules: Rules) -> bool:
    """Return whether a line has enough symbols for a row, and few enough different ones."""
    symbols = _split_row(line, rules.cols)
    return 2 * len(symbols) > rules.cols and len(set(symbols)) <= len(rules.fleet) + 2


def is_whole_row(line: str, rules: Rules) -> bool:
    """Return whether a line has a symbol for every column, and water for several of them."""
    symbols = _split_row(line, rules.cols)
    return len(symbols) >= rules.cols and sum(symbol in _WATER for symbol in symbols) > 1


def _grid(lines: Sequence[str], rules: Rules) -> Grid:
    """Return the rows of symbols in a drawing, without blank lines, ruled lines or a caption."""
    lines = [line for line in lines if line.strip(" \u00a0") and not _RULED_LINE.fullmatch(line)]
    grid = [_split_row(line, rules.cols) for line in lines]
    for edge in (0, -1):
        while len(grid) > rules.rows and _is_caption(grid[edge], lines[edge], rules):
            del grid[edge], lines[edge]
    return grid


def _is_caption(symbols: list[str], line: str, rules: Rules) -> bool:
    has_word = re.search(r"([^\W\d])(?!\1)[^\W\d]", line)
    is_row = len(symbols) - rules.cols in (0, 1) and not re.search(r"[a-z]{2} \w|\w [a-z]{2}", line)
    return bool(has_word) and not is_row


def parse_drawing(lines: Sequence[str], rules: Rules) -> list[int]:
    """Return the positions of the fleet in a grid, or say why it has no meaning or several.

    Ships of one length are told apart by their initials, and otherwise taken in order of their
    symbols and then from the top left.
    """
    drawn = _ship_symbols(_board(_grid(lines, rules), rules), rules)
    readings = list(islice(_ExactCovers(drawn, rules).readings(), 2))
    if not readings:
        lengths, apart = "-".join(map(str, rules.lengths)), "" if rules.touching else "untouching "
        raise IllegalLayoutError(
            f"the drawing cannot be cut into {apart}straight ships of lengths {lengths}, "
            f"each drawn with one symbol; {NO_SHAPES}"
        )
    if len(readings) > 1:
        one, other = (
            ", ".join(_ends(run, rules) for run in these if run not in those)
            for these, those in (readings, readings[::-1])
        )
        raise IllegalLayoutError(
            f"the drawing is ambiguous: it has ships either at {one} or at {other}. "
            "Draw ships that touch with different letters"
        )
    runs = _in_fleet_order(readings[0], drawn, rules)
    return [run[0] + rules.cells * (run[-1] - run[0] >= rules.cols) for run in runs]


def _ends(run: range, rules: Rules) -> str:
    return "-".join(dict.fromkeys(cell_name(cell, rules) for cell in (run[0], run[-1])))


def _board(grid: Grid, rules: Rules) -> list[str]:
    """Return the symbol of each cell, which keeps the name that the drawing's labels give it."""
    across = down = None
    grid = [[str(as_written(symbol)) for symbol in row] for row in grid]
    for above, row in enumerate(grid[: max(len(grid) - rules.rows, 0)], 1):
        if across := _first_label([symbol for symbol in row if symbol], rules.cols):
            del grid[:above]
            break
    if all(all(row) or not any(row) for row in grid) and sum(map(any, grid)) == rules.rows:
        grid = list(filter(any, grid))  # water has a symbol here, so an empty row is only a gap
    # A spreadsheet may save empty rows and columns after the last that was used.
    while len(grid) > rules.rows and any(grid[0]) and not any(grid[-1]):
        del grid[-1]
    if len(grid) != rules.rows:
        hint = _labels_hint(rules) * (len(grid) == rules.rows + 1)
        raise IllegalLayoutError(f"the drawing has {len(grid)} rows, not {rules.rows}{hint}")
    is_wide = any(len(row) > rules.cols for row in grid)
    if is_wide and (down := _first_label([row[0] for row in grid if row], rules.rows)):
        grid = [row[1:] for row in grid]
    starts_at_edge = any(row[0] for row in grid if row)
    for number, row in enumerate(grid, 1):
        if len(row) != rules.cols and not (row[rules.cols :] == [""] and starts_at_edge):
            raise IllegalLayoutError(
                f"row {number} of the drawing has {len(row)} symbols, not {rules.cols}"
                + _labels_hint(rules) * (len(row) == rules.cols + 1)
            )
    symbols = np.array([row[: rules.cols] for row in grid], object)
    return list((symbols.T if _is_transposed(across, down, rules) else symbols).flat)


def _first_label(symbols: list[str], count: int) -> str | None:
    """Return `A`, `1` or `0` if the symbols count up from that, and otherwise None."""
    labels = [symbol.upper().rstrip(".:") for symbol in symbols]
    numbers = list(map(str, range(count + 1)))
    is_series = labels in (list(ascii_uppercase[:count]), numbers[1:], numbers[:-1])
    return labels[0] if is_series else None


def _is_transposed(across: str | None, down: str | None, rules: Rules) -> bool:
    """Return whether a drawing's rows are our columns, given the first label of each axis.

    Labels that name cells which the board lacks are refused. Two axes that count from 0 name no
    cells: they are an array's indices.
    """
    if down == "A" and across in ("1", None) and rules.rows == rules.cols:
        return True
    if down == "A" or (down == "0" and across != "0"):
        how = "lettered from A" if down == "A" else "numbered from 0"
        raise IllegalLayoutError(f"the drawing's rows are {how}{_labels_hint(rules)}")
    return False


def _labels_hint(rules: Rules) -> str:
    last = ascii_uppercase[rules.cols - 1]
    return f"; any labels must letter the columns A to {last} and number the rows 1 to {rules.rows}"


def _ship_symbols(board: list[str], rules: Rules) -> dict[int, str]:
    """Return the symbol on each cell that is not water."""
    needed, commonest = sum(rules.lengths), Counter(board).most_common(1)[0][0]
    usual, other = (
        {cell: symbol for cell, symbol in enumerate(board) if symbol not in water}
        for water in (_WATER, [commonest])
    )
    for drawn in (usual, other):
        if len(drawn) == needed:
            return drawn
    found = len(usual if len(usual) < len(board) else other)
    raise IllegalLayoutError(f"the fleet covers {needed} cells, but the drawing marks {found}")


class _ExactCovers:
    """Enumerates the exact covers of the marked cells by the fleet's ships, by backtracking."""

    def __init__(self, drawn: dict[int, str], rules: Rules) -> None:
        self._drawn, self._rules, self._tried = drawn, rules, 0

    def readings(self) -> Iterator[list[range]]:
        return self._cover(frozenset(self._drawn), Counter(self._rules.lengths))

    def _cover(self, cells: frozenset[int], lengths: Counter[int]) -> Iterator[list[range]]:
        if not cells:
            yield []
            return
        bow = min(cells)  # no ship can start above it or to its left
        for length in lengths:
            for run in self._runs(bow, length):
                self._tried += 1
                if self._tried > SEARCH_BUDGET:
                    raise IllegalLayoutError(
                        "too many ships touch to tell them apart; draw each with its own letter"
                    )
                if cells.issuperset(run) and self._is_ship(run):
                    for rest in self._cover(cells.difference(run), lengths - Counter([length])):
                        yield [run, *rest]

    def _runs(self, bow: int, length: int) -> Iterator[range]:
        cols = self._rules.cols
        if bow % cols + length <= cols:
            yield range(bow, bow + length)
        if length > 1:
            yield range(bow, bow + length * cols, cols)

    def _is_ship(self, run: range) -> bool:
        if len({self._drawn[cell] for cell in run}) > 1:
            return False
        if self._rules.touching:
            return True
        cols = self._rules.cols
        (top, left), (bottom, right) = divmod(run[0], cols), divmod(run[-1], cols)
        return len(run) == sum(
            row * cols + col in self._drawn
            for row in range(top - 1, bottom + 2)
            for col in range(max(left - 1, 0), min(right + 2, cols))
        )


def _in_fleet_order(runs: list[range], drawn: dict[int, str], rules: Rules) -> list[range]:
    left = sorted(runs, key=lambda run: (drawn[run[0]].zfill(3), run[0]))
    chosen: dict[int, range] = {}
    for by_initial in (True, False):
        for index, ship in enumerate(rules.fleet):
            for run in left:
                is_initial = ship.name.casefold().startswith(drawn[run[0]].casefold())
                if index not in chosen and len(run) == ship.length and is_initial >= by_initial:
                    chosen[index] = run
                    left.remove(run)
                    break
    return [chosen[index] for index in range(len(rules.fleet))]
