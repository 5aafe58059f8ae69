"""`evaluate`: the shots that agents need to sink the same fleets, with their intervals."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.files import StrPath
from battleship_env.rules import RulesLike, describe_rules

from ..loading import PlacementLike, load_placer
from ..support.plotting import finish
from ..support.results import Result, Table
from ..support.terminal import progress_bar
from .chunks import chunk_sizes
from .lineup import Agents, load_lineup, workers_for
from .plots import finishes_figure, misses_figure
from .solo import SoloResults, count_shots
from .statistics import mean_and_margin, plus_minus

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Score:
    """One agent's figures. `docs/agents.md` defines them.

    Attributes:
        ci95: The half-width of the mean's 95% interval, which one series cannot give.
        adjusted_shots: An estimate of the same mean with most luck taken out, for uniform fleets.
        adjusted_ci95: The half-width of its 95% interval.
        shots: The shots of each game, one series after another.
    """

    mean_shots: float
    ci95: float | None
    median: float
    p90: float
    hunting_misses: float
    finishing_misses: float
    adjusted_shots: float | None
    adjusted_ci95: float | None
    shots: Ints = field(repr=False)

    @classmethod
    def of(cls, games: SoloResults, rules: Rules, series: int) -> "Score":
        """Work the figures out from the games."""
        mean, margin = series_mean(games.shots, series)
        finishing = float(games.finishing_misses.mean())
        is_adjusted = (games.adjusted != games.shots).any()
        adjusted = series_mean(games.adjusted, series) if is_adjusted else (None, None)
        return cls(
            mean,
            margin,
            median=float(np.median(games.shots)),
            p90=float(np.quantile(games.shots, 0.9, method="inverted_cdf")),
            hunting_misses=mean - sum(rules.lengths) - finishing,
            finishing_misses=finishing,
            adjusted_shots=adjusted[0],
            adjusted_ci95=adjusted[1],
            shots=games.shots.astype(np.int64),
        )


def series_mean(values: Ints | Floats, series: int) -> tuple[float, float | None]:
    """Return the mean and its margin. Games of a series depend on each other, so it is the unit."""
    return float(values.mean()), mean_and_margin(values.reshape(-1, series).mean(axis=1))[1]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result, Mapping[str, Score]):
    """The result of `evaluate`: a mapping from each agent's name to its `Score`."""

    scores: dict[str, Score]
    rules: Rules
    placement: str
    series: int
    seed: int

    def __getitem__(self, name: str) -> Score:
        return self.scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def difference(self, agent: str, other: str) -> tuple[float, float | None]:
        """Return how many more shots `agent` needs than `other`, and the 95% margin of that."""
        return series_mean(self[agent].shots - self[other].shots, self.series)

    def to_data(self, *, per_game: bool = False) -> list[dict[str, Any]]:
        """Return each agent's figures, and with `per_game` the shots of each game."""
        terms = {"rules": describe_rules(self.rules), "placement": self.placement}
        rows = []
        for name, score in self.items():
            row = {"agent": name, "games": len(score.shots), **vars(score)}
            shots = row.pop("shots")
            for label, other in self._references().items():
                row[f"behind_{label}"], row[f"behind_{label}_ci95"] = self.difference(name, other)
            row |= terms | {"series": self.series, "seed": self.seed}
            rows.append(row | {"shots": shots.tolist()} if per_game else row)
        return rows

    def to_json(self, *, per_game: bool = False) -> str:
        """Return what the command prints with `--json`, or with `--per-game`."""
        return json.dumps(self.to_data(per_game=per_game), indent=None if per_game else 2)

    def table(self) -> Table:
        """Return the figures, best agent first."""
        # One column will do where `expert` is the best.
        references = {name: label for label, name in self._references().items()}
        is_adjusted = any(score.adjusted_shots for score in self.values())
        header = ["agent", "mean shots", *["without luck"] * is_adjusted, "median", "90%"]
        header += [f"behind {label}" for label in references.values()]
        rows = []
        for name, score in sorted(self.items(), key=lambda entry: entry[1].mean_shots):
            row = [name, plus_minus(score.mean_shots, score.ci95)]
            if is_adjusted:
                adjusted = score.adjusted_shots
                row.append(plus_minus(adjusted, score.adjusted_ci95) if adjusted else "")
            row += [f"{score.median:g}", f"{score.p90:g}"]
            for other in references:
                row.append("" if other == name else plus_minus(*self.difference(name, other), "+"))
            rows.append(row)
        return Table(f"Shots to sink the fleet: {self._title()}, with 95% intervals", header, rows)

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the share of games finished by each shot, and save that if given a path."""
        shots = {name: score.shots for name, score in self.items()}
        return finish(finishes_figure(shots, self._title()), path, overwrite)

    def plot_misses(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the misses spent hunting for ships and finishing them."""
        misses = {name: (s.hunting_misses, s.finishing_misses) for name, s in self.items()}
        return finish(misses_figure(misses, self._title()), path, overwrite)

    def _references(self) -> dict[str, str]:
        best = {"best": min(self, key=lambda name: self[name].mean_shots)}
        return best | {"expert": "expert"} if "expert" in self else best

    def _title(self) -> str:
        games = len(next(iter(self.values())).shots)
        series = f" in series of {self.series:,}" if self.series > 1 else ""
        return f"{describe_rules(self.rules)}, {games:,} {self.placement} fleets{series}"


def evaluate(
    agents: Agents,
    rules: RulesLike | None = None,
    *,
    games: int = 2000,
    placement: PlacementLike = "uniform",
    series: int = 1,
    seed: int = 0,
    trust: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Count the shots that agents need to sink the same fleets.

    Args:
        agents: One agent, a list, or a mapping from names to agents. Each is anything that `load`
            takes.
        rules: A preset's name, a `Rules`, a mapping of its fields or a file. The default is those
            of the first agent that has its own, or else classic.
        games: The number of fleets, rounded up to whole series.
        placement: How the fleets are hidden: a style's name, a placer, an agent that has one, a
            file that holds one layout, or `module:factory`.
        series: Games come in series of this many, and agents remember within a series.
        seed: The same seed gives the same figures, with any number of workers.
        trust: Allows files that can run code, as in `load`.
        workers: The number of local processes. The default is to play in this one.
        scheduler: The address of a Dask scheduler to play on instead.
        progress: Draw a progress bar on standard error.
    """
    total = sum(chunk_sizes(games, series))
    chosen, players = load_lineup(agents, rules, trust)
    placer = load_placer(placement, chosen, trust=trust)
    with (
        workers_for(players | {"the placer": placer}, workers, scheduler) as executor,
        progress_bar("Playing", total, show=progress) as advance,
    ):
        results = count_shots(
            players, chosen, placer, games, seed, series=series, executor=executor, advance=advance
        )
    scores = {name: Score.of(each, chosen, series) for name, each in results.items()}
    is_named = isinstance(placement, str | os.PathLike)
    label = str(placement) if is_named else type(placement).__name__
    return Evaluation(scores, chosen, label, int(series), int(seed))
