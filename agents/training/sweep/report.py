"""A sweep's results: a ranked table, a CSV file and a plot."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from battleship_env.files import write_atomically

from ...arena.statistics import mean_and_margin, plus_minus
from ...support.terminal import print_table
from ..curves import plot_curves
from ..run_folder import RESUME, folder_of
from ..state import Score, read_history
from .grid import Point

_MAX_CURVES = 10
_NUMBER = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class _Result:
    point: Point
    seeds: int
    curve: list[Score]
    mean: float
    margin: float | None


def _over_seeds(point: Point) -> _Result | None:
    states = [folder_of(config) / RESUME for config in point.configs]
    curves = [read_history(state).curve for state in states if state.exists()]
    if not curves:
        return None
    curve = []
    for scores in zip(*curves, strict=False):
        mean, margin = mean_and_margin([score.mean_shots for score in scores])
        curve.append(Score(scores[0].steps, mean, scores[0].ci95 if margin is None else margin))
    # The last score, since the best of several is flattered by luck.
    return _Result(point, len(curves), curve, *mean_and_margin([c[-1].mean_shots for c in curves]))


def csv_text(text: str) -> str:
    """Keep a spreadsheet from reading a user's text as a formula."""
    return (
        "'" + text if text.startswith(tuple("=+-@\t\r")) and not _NUMBER.fullmatch(text) else text
    )


def report(root: Path, points: Sequence[Point]) -> None:
    """Print the finished points, best first, and write `results.csv` and `curves.png`."""
    results = sorted(filter(None, map(_over_seeds, points)), key=lambda result: result.mean)
    if not results:
        return
    games = "/".join(sorted({f"{point.configs[0].eval_games:,}" for point in points}))
    print_table(
        f"Final mean shots on {games} held-out fleets a run, with 95% intervals over seeds",
        ["values", "seeds", "mean shots"],
        [[r.point.label, str(r.seeds), plus_minus(r.mean, r.margin)] for r in results],
    )
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*map(csv_text, points[0].values), "seeds", "games", "mean_shots", "ci95"])
    for r in results:
        values = map(csv_text, r.point.values.values())
        writer.writerow([*values, r.seeds, r.point.configs[0].eval_games, r.mean, r.margin])
    write_atomically(root / "results.csv", text.getvalue())
    shown = {result.point.label: result.curve for result in results[:_MAX_CURVES]}
    title = "means over seeds" + (f", best {len(shown)}" if len(shown) < len(results) else "")
    plot_curves(shown, title, root / "curves.png")
