"""`evaluate`: the shots that agents need to sink the same fleets, with their intervals."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Annotated, Any

import numpy as np

from battleship_env import InputError, Rules, View
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import (
    MEMORY_TASKS,
    Between,
    MemoryTask,
    Player,
    RandomShooter,
    RulesLike,
    Seed,
    StrPath,
    checked,
    default_max_steps,
    describe_rules,
    task_name,
    unknown,
)

from ..loading import PlacementLike, load_placer
from ..support.plotting import Figure, save_if_asked
from ..support.results import MappingResult, Table
from ..support.terminal import progress_bar
from .chunks import Games, Series, chunk_sizes
from .control_variate import without_luck
from .few_games import with_pilot_weights
from .lineup import Agents, load_lineup, workers_for
from .plots import finishes_figure, misses_figure
from .seed_groups import seed_groups, training_config
from .solo import MAX_SHOTS, RepeatOptions, SoloResults, count_shots, evaluation_fleets, is_uniform
from .statistics import mean_and_margin, plus_minus
from .text_games import (
    is_text,
    nothing_finished,
    replay_calls,
    reply_rates,
    text_fleets,
    with_own_counts,
)


@dataclass(frozen=True, eq=False)
class Score:
    """One agent's figures. `docs/agents.md` defines them.

    Attributes:
        ci95: The half-width of the mean's 95% interval, which one series cannot give.
        adjusted_shots: An estimate of the same mean with most luck taken out, for uniform fleets.
        adjusted_ci95: The half-width of its 95% interval.
        shots: The shots of each game, one series after another.
        unfinished: The share of games that were stopped at the cap, which only repeats can reach.
        mean_return: The mean sum of a memory task's rewards, if the games were those of one.
        return_ci95: The half-width of its 95% interval.
        adjusted_per_game: Each game's shots without luck, whose mean is `adjusted_shots`.
        illegal_rate: For a language model, the share of its replies that named no open cell.
        random_shot_rate: The share of its shots that were fired at random after such replies.
        fleets: The numbers of the fleets that it finished, if a failed call cut any game short.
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
    unfinished: float = 0.0
    mean_return: float | None = None
    return_ci95: float | None = None
    adjusted_per_game: Floats | None = field(default=None, repr=False)
    illegal_rate: float | None = None
    random_shot_rate: float | None = None
    fleets: Ints | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls, games: SoloResults, rules: Rules, series: int, task: MemoryTask | None = None
    ) -> "Score":
        """Work the figures out from the games."""
        mean, margin = series_mean(games.shots, series)
        finishing = float(games.finishing_misses.mean())
        is_adjusted = (games.adjusted != games.shots).any()
        adjusted = series_mean(games.adjusted, series) if is_adjusted else (None, None)
        paid = series_mean(task.returns(games.shots, games.hits), series) if task else (None, None)
        return cls(
            mean,
            margin,
            median=float(np.median(games.shots)),
            p90=float(np.quantile(games.shots, 0.9, method="inverted_cdf")),
            hunting_misses=mean - float(games.hits.mean()) - finishing,
            finishing_misses=finishing,
            adjusted_shots=adjusted[0],
            adjusted_ci95=adjusted[1],
            shots=games.shots.astype(np.int64),
            unfinished=float((games.hits < sum(rules.lengths)).mean()),
            mean_return=paid[0],
            return_ci95=paid[1],
            adjusted_per_game=games.adjusted if is_adjusted else None,
        )

    @property
    def best_estimates(self) -> Floats | Ints:
        """Each game's shots, without luck where that is known."""
        return self.shots if self.adjusted_per_game is None else self.adjusted_per_game


@dataclass(frozen=True)
class SeedScore:
    """The mean over runs of one config. Its margins are over their seeds, on the same fleets."""

    runs: list[str]
    mean_shots: float
    ci95: float | None
    adjusted_shots: float | None
    adjusted_ci95: float | None
    mean_return: float | None
    return_ci95: float | None

    @classmethod
    def of(cls, runs: Mapping[str, Score]) -> "SeedScore":
        """Average the runs' means."""
        figures: list[Any] = []
        for figure in ("mean_shots", "adjusted_shots", "mean_return"):
            values = [getattr(score, figure) for score in runs.values()]
            figures += (None, None) if None in values else mean_and_margin(values)
        return cls(list(runs), *figures)


def series_mean(values: Ints | Floats, series: int) -> tuple[float, float | None]:
    """Return the mean and its margin. Games of a series depend on each other, so it is the unit."""
    return float(values.mean()), mean_and_margin(values.reshape(-1, series).mean(axis=1))[1]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(MappingResult[Score]):
    """The result of `evaluate`: a mapping from each agent's name to its `Score`.

    Attributes:
        over_seeds: By a label, the mean of each config that came with several seeds.
        kept_mask: Whether agents were given a mask that `task` or `repeats` would have withheld.
    """

    scores: dict[str, Score]
    rules: Rules
    placement: str
    series: int
    seed: int
    max_shots: int | None = None
    task: str | None = None
    over_seeds: dict[str, SeedScore] = field(default_factory=dict)
    kept_mask: bool = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"over_seeds": {}} | state)

    def _entries(self) -> Mapping[str, Score]:
        return self.scores

    def difference(self, agent: str, other: str) -> tuple[float, float | None]:
        """Return how many more shots `agent` needs than `other`, and the 95% margin of that."""
        return self._paired(agent, other, attrgetter("shots"))

    def adjusted_difference(self, agent: str, other: str) -> tuple[float, float | None]:
        """Return `difference` without luck. An agent with no such estimate counts as it played."""
        return self._paired(agent, other, attrgetter("best_estimates"))

    def to_data(self, *, per_game: bool = False) -> list[dict[str, Any]]:
        """Return each agent's figures, and with `per_game` those of each game."""
        terms: dict[str, Any] = {"rules": describe_rules(self.rules), "placement": self.placement}
        terms |= {"max_shots": self.max_shots, "task": self.task, **self._floors()}
        terms |= {"series": self.series, "seed": self.seed, "kept_mask": self.kept_mask}
        plain, adjusted = self._references(attrgetter("mean_shots")), self._references(_estimate)
        rows = []
        for name, score in self.items():
            row = {"agent": name, "games": len(score.shots), **vars(score)}
            games = {key: row.pop(key, None) for key in ("shots", "adjusted_per_game", "fleets")}
            for key, other in plain.items():
                row[f"behind_{key}"], row[f"behind_{key}_ci95"] = self.difference(name, other)
            for key, other in adjusted.items():
                behind = self.adjusted_difference(name, other) if self._adjusted else (None, None)
                row[f"adjusted_behind_{key}"], row[f"adjusted_behind_{key}_ci95"] = behind
            for label, group in self.over_seeds.items():
                row |= {"over_seeds": {"label": label, **vars(group)}} if name in group.runs else {}
            row |= terms | {key: np.array(each).tolist() for key, each in games.items() if per_game}
            rows.append(row)
        return rows

    def to_json(self, *, per_game: bool = False) -> str:
        """Return what the command prints with `--json`, or with `--per-game`."""
        return json.dumps(self.to_data(per_game=per_game), indent=None if per_game else 2)

    def table(self) -> Table:
        """Return the figures, best agent first. Ranks and differences are without luck."""
        if self.task:
            return self._returns_table()
        # One column will do where `expert` is the best.
        references = {name: label for label, name in self._references(_estimate).items()}
        has_models = any(score.illegal_rate is not None for score in self.values())
        header = ["agent", "mean shots", *["without luck"] * self._adjusted, "median", "90%"]
        header += ["unfinished"] * bool(self.max_shots)
        header += ["games", "illegal replies", "random shots"] * has_models
        header += [f"behind {label}" for label in references.values()]
        rows = []
        for name, score in self._ranked(_estimate):
            row = [name, plus_minus(score.mean_shots, score.ci95)]
            if self._adjusted:
                adjusted = score.adjusted_shots
                row.append(plus_minus(adjusted, score.adjusted_ci95) if adjusted else "")
            if isinstance(score, Score):
                row += [f"{score.median:g}", f"{score.p90:g}"]
                row += [f"{score.unfinished:.1%}"] * bool(self.max_shots)
                if has_models:
                    rates = score.illegal_rate, score.random_shot_rate
                    row += [
                        f"{len(score.shots):,}",
                        *("" if r is None else f"{r:.1%}" for r in rates),
                    ]
                for other in references:
                    behind = plus_minus(*self.adjusted_difference(name, other), "+")
                    row.append("" if other == name else behind)
            rows.append(row + [""] * (len(header) - len(row)))
        title = f"Shots to sink the fleet: {self._title()}, with 95% intervals"
        is_ranked = self._adjusted and len(self) > 1
        return Table(title, header, rows, "Ranks and differences are without luck." * is_ranked)

    def _figure(self) -> Figure:
        """Draw the share of games finished by each shot."""
        return finishes_figure({name: score.shots for name, score in self.items()}, self._title())

    @checked
    def plot_misses(self, path: StrPath | None = None, *, overwrite: bool = False) -> Figure:
        """Draw the misses spent hunting for ships and finishing them."""
        misses = {name: (s.hunting_misses, s.finishing_misses) for name, s in self.items()}
        return save_if_asked(misses_figure(misses, self._title()), path, overwrite)

    def _returns_table(self) -> Table:
        # Three decimals suit POPGym's returns, which lie between -1 and 1.
        rows = [
            [
                name,
                plus_minus(score.mean_return or 0, score.return_ci95, digits=3),
                plus_minus(score.mean_shots, score.ci95),
                f"{score.unfinished:.1%}" if isinstance(score, Score) else "",
            ]
            for name, score in self._ranked(lambda score: -(score.mean_return or 0))
        ]
        floors = {name: format(value, "z.3f") for name, value in self._floors().items()}
        footer = (
            f"Random fire returns {floors['floor_with_repeats']} with repeats, and "
            f"{floors['floor_without_repeats']} without."
        )
        header = ["agent", "return", "mean shots", "unfinished"]
        return Table(f"Returns on {self._title()}, with 95% intervals", header, rows, footer)

    def _floors(self) -> dict[str, float]:
        if self.task is None:
            return {}
        task = MEMORY_TASKS[self.task]
        return {
            "floor_with_repeats": task.random_return(repeats=True),
            "floor_without_repeats": task.random_return(repeats=False),
        }

    @property
    def _adjusted(self) -> bool:
        return any(score.adjusted_shots for score in self.values())

    def _paired(
        self, agent: str, other: str, values: Callable[[Score], Any]
    ) -> tuple[float, float | None]:
        """Return the mean difference over the fleets that both finished, and its margin."""
        for name in (agent, other):
            if name not in self:
                raise InputError(unknown("agent", name, self))
        one, two = self[agent], self[other]
        if one.fleets is None and two.fleets is None:
            return series_mean(values(one) - values(two), self.series)
        fleets = [np.arange(len(s.shots)) if s.fleets is None else s.fleets for s in (one, two)]
        both, first, second = np.intersect1d(fleets[0], fleets[1], return_indices=True)
        gaps = values(one)[first] - values(two)[second]
        return mean_and_margin(gaps) if len(both) else (_estimate(one) - _estimate(two), None)

    def _ranked(self, key: Callable[[Any], float]) -> list[tuple[str, Score | SeedScore]]:
        """Return the table's rows: the means over seeds, and then the agents, each lowest first."""
        groups = {f"{label}, over {len(s.runs)} seeds": s for label, s in self.over_seeds.items()}
        parts: list[Mapping[str, Score | SeedScore]] = [groups, self]
        return [row for part in parts for row in sorted(part.items(), key=lambda r: key(r[1]))]

    def _references(self, key: Callable[[Score], float]) -> dict[str, str]:
        best = {"best": min(self, key=lambda name: key(self[name]))}
        return best | {"expert": "expert"} if "expert" in self else best

    def _title(self) -> str:
        games = max(len(score.shots) for score in self.values())
        series = f" in series of {self.series:,}" if self.series > 1 else ""
        cap = f", repeats counted up to {self.max_shots:,} shots" if self.max_shots else ""
        mask = ", with the mask kept" * self.kept_mask
        game = self.task or describe_rules(self.rules)
        return f"{game}, {games:,} {self.placement} fleets{series}{cap}{mask}"


def _estimate(score: Score | SeedScore) -> float:
    return score.adjusted_shots or score.mean_shots


@checked
def evaluate(
    agents: Agents,
    rules: RulesLike | None = None,
    *,
    games: Games = 2000,
    placement: PlacementLike = "uniform",
    series: Series = 1,
    repeats: bool = False,
    max_shots: Annotated[int, Between(1, MAX_SHOTS)] | None = None,
    task: str | None = None,
    keep_mask: bool = False,
    seed: Seed = 0,
    trust: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Count the shots that agents need to sink the same fleets.

    Args:
        agents: One agent, a list, or a mapping from names to agents. Each is anything that `load`
            takes, or a sweep's folder. Runs of one config also get an interval over their seeds.
        rules: A preset's name, a `Rules`, a mapping of its fields or a file. The default is those
            of the first agent that has its own, or else classic.
        games: The number of fleets, rounded up to whole series.
        placement: How the fleets are hidden: a style's name, a placer, an agent that has one, a
            file that holds one layout, or `module:factory`.
        series: Games come in series of this many, and agents remember within a series.
        repeats: Count a shot at a closed cell as a shot, where it would otherwise be refused. An
            agent with state is then given masks that allow every cell.
        max_shots: With `repeats`, the shots after which a game is stopped. The default is twice
            the cells plus the ships, as in the environments.
        task: A memory task: `popgym-easy`, `popgym-medium`, `popgym-hard`, `pobax`, or its id. It
            sets the rules, the cap and the mask, counts repeats, and adds the task's returns. The
            agents must have the `hit-only` view, and `reference` is the one to compare with.
        keep_mask: With `task` or `repeats`, still tell agents which cells are open. On a task that
            has no mask, the returns are then not comparable with published ones.
        seed: The same seed gives the same figures, with any number of workers.
        trust: Allows files that can run code, as in `load`.
        workers: The number of local processes. The default is to play in this one.
        scheduler: The address of a Dask scheduler to play on instead.
        progress: Draw a progress bar on standard error.
    """
    total = sum(chunk_sizes(games, series))
    task = None if task is None else task_name(task)
    published = MEMORY_TASKS[task] if task else None
    if published and (rules is not None or max_shots is not None):
        raise InputError(f"{task} has its own rules and cap, so give neither rules nor max_shots")
    chosen, players = load_lineup(
        agents, published.rules if published else rules, trust, sweeps=True
    )
    terms = _task_options(published, players) if published else _repeats(repeats, max_shots, chosen)
    kept_mask = False
    if terms and not terms.show_mask:
        terms, kept_mask = terms._replace(show_mask=keep_mask), keep_mask
        _note_lost_masks({} if keep_mask else players)
    placer = load_placer(placement, chosen, trust=trust)
    models = {name: with_own_counts(each) for name, each in players.items() if is_text(each)}
    others = {name: player for name, player in players.items() if name not in models}
    with (
        workers_for(others | {"the placer": placer}, workers, scheduler) as executor,
        progress_bar("Playing", total * (len(models) + bool(others)), show=progress) as advance,
    ):
        adjust = with_pilot_weights if models else without_luck
        play = partial(count_shots, series=series, repeats=terms, adjust=adjust, advance=advance)
        results = play(others, chosen, placer, games, seed, executor=executor) if others else {}
        found = {name: Score.of(each, chosen, series, published) for name, each in results.items()}
        for name, model in models.items():
            layouts = evaluation_fleets(placer, chosen, games, seed, series)
            if calls := text_fleets(model, layouts, seed, advance):
                found[name] = model_score(calls, model.counts, layouts, chosen, is_uniform(placer))
    if not (scores := {name: found[name] for name in players if name in found}):
        raise nothing_finished(models)
    is_named = isinstance(placement, str | os.PathLike)
    label = str(placement) if is_named else type(placement).__name__
    cap = terms.max_shots if terms else None
    over_seeds = {
        group: SeedScore.of({name: scores[name] for name in names})
        for group, names in seed_groups(players).items()
    }
    return Evaluation(scores, chosen, label, series, seed, cap, task, over_seeds, kept_mask)


def model_score(
    calls: Mapping[int, list[int]], counts: Counter[str], layouts: Ints, rules: Rules, uniform: bool
) -> Score:
    """Return a language model's figures, from the cells that it called in the games numbered."""
    fleets = np.array(list(calls))
    score = Score.of(replay_calls(calls, layouts, rules, uniform), rules, 1)
    rates: dict[str, Any] = reply_rates(counts)
    return replace(score, fleets=fleets if len(fleets) < len(layouts) else None, **rates)


def _note_lost_masks(players: Mapping[str, Player]) -> None:
    for name, player in players.items():
        if training_config(player).get("use_mask"):
            warnings.warn(
                f"{name} was trained with a mask of the open cells, which these games withhold, so "
                "it will repeat its shots. To keep the mask, pass --keep-mask or keep_mask=True",
                stacklevel=1,
            )


def _repeats(repeats: bool, max_shots: int | None, rules: Rules) -> RepeatOptions | None:
    if max_shots is None:
        return RepeatOptions(default_max_steps(rules)) if repeats else None
    if not repeats:
        raise InputError("max_shots needs repeats: without them every game is played to its end")
    return RepeatOptions(max_shots)


def _task_options(task: MemoryTask, players: Mapping[str, Player]) -> RepeatOptions:
    for name, player in players.items():
        # `random` reads nothing but where it has fired, and so is the floor without repeats.
        if player.observation_view is not View.HIT_ONLY and type(player.agent) is not RandomShooter:
            raise InputError(
                f"{name} has the {player.observation_view} view, which announces sinkings, but "
                "the task shows only hits. To count its shots on the same board, give the task's "
                "rules in place of the task"
            )
    return RepeatOptions(task.max_steps, task.show_mask)
