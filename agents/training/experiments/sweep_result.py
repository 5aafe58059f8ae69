"""What `sweep` returns or raises."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from battleship_env import InputError

from .comparison import Comparison
from .grid import Point
from .run_groups import read_group

_NUMBER = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?")


class SweepResult(Comparison):
    """A sweep's finished runs, grouped by labels such as `gamma=0.3`, as in a `Comparison`.

    Attributes:
        folder: The sweep's folder, which holds one run folder for each combination and seed.
    """

    def __init__(self, folder: Path, points: Sequence[Point]) -> None:
        self.folder, self._points = folder, {point.label: point for point in points}
        done = {p.label: [run for run in p.folders.values() if run.exists()] for p in points}
        super().__init__([read_group(label, runs) for label, runs in done.items() if runs])

    def to_csv(self) -> str:
        """Return the final figures, with a column for each swept key. One seed has no margins."""
        keys = next(iter(self._points.values())).values
        figures = ["mean_shots", "ci95", *["win_rate", "win_ci95"] * self.has_win_rates]
        figures += ["mean_return", "return_ci95"] * self.has_returns
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow([*map(csv_text, keys), "seeds", "games", *figures])
        for label, group in self.items():
            point, seeds, final = self._points[label], len(group.folders), group.final
            if seeds == 1:
                final = final._replace(ci95=None, win_ci95=None, return_ci95=None)  # type: ignore[arg-type]
            numbers = [seeds, point.config.eval_games, *(getattr(final, f) for f in figures)]
            writer.writerow([*map(csv_text, point.values.values()), *numbers])
        return text.getvalue()


class SweepError(InputError):
    """Some runs of a sweep failed. `result` holds the others, which are stored."""

    result: SweepResult


def csv_text(text: str) -> str:
    """Keep a spreadsheet from reading a user's text as a formula."""
    is_formula = text.startswith(tuple("=+-@\t\r")) and not _NUMBER.fullmatch(text)
    return "'" + text if is_formula else text
