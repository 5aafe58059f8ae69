"""`compare`: the learning curves of existing runs, side by side."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from operator import attrgetter
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from battleship_env import InputError
from battleship_env.internal import StrPath, checked, quote, user_path

from ...evaluation.seed_groups import INCIDENTAL_KEYS
from ...evaluation.statistics import plus_minus
from ...support.plotting import Figure
from ...support.results import MappingResult, Table
from ..config import Config
from ..config.settings import RUN_CONFIG, read_settings
from .outside import is_outside
from .plots import draw_rankings
from .run_groups import RunGroup, label_of, read_group, task_marks, value_text

_MAX_KEYS_IN_LABEL = 3
_RANKED_APART = "Scores on different games do not compare, so each heading has its own ranking."
_OUTSIDE = "Curves from other programs are taken to be measured on the same games as ours."
_ONE_SEED = "With one seed, the interval is over games and leaves out the luck of training."


@runtime_checkable
class _HasFolder(Protocol):
    folder: Path


RunLike = StrPath | _HasFolder
Runs = RunLike | Iterable[RunLike]


class Comparison(MappingResult[RunGroup]):
    """Groups of runs by their labels, best first among those measured on the same games."""

    def __init__(self, groups: Sequence[RunGroup]) -> None:
        self._groups = {g.label: g for ranking in _rankings(groups).values() for g in ranking}

    def _entries(self) -> Mapping[str, RunGroup]:
        return self._groups

    @property
    def has_win_rates(self) -> bool:
        """Whether any group was measured in duels."""
        return any(group.final.win_rate is not None for group in self.values())

    @property
    def has_returns(self) -> bool:
        """Whether any group was measured on a memory task."""
        return any(group.final.mean_return is not None for group in self.values())

    def table(self) -> Table:
        """Return the table that the command prints."""
        header = ["runs", "seeds", "steps", "return", "mean shots", "win rate"]
        shown = [True, True, True, self.has_returns, True, self.has_win_rates]
        rows, rankings = [], _rankings(self.values())
        apart = len(rankings) > 1
        for games, ranking in rankings.items():
            rows += [[f"{games}:", "", "", "", "", ""]] * apart
            rows += [["  " * apart + group.label, *_cells(group)] for group in ranking]
        notes = [_RANKED_APART] * apart
        notes += [_ONE_SEED] * any(len(group.folders) == 1 for group in self.values())
        notes += [_OUTSIDE] * (
            len({group.measured_on for group in self.values()}) > 1 and not apart
        )
        for task in dict.fromkeys(group.task for group in self.values() if group.task):
            marks = (
                f"{name}: {plus_minus(*mark, digits=3)}" for name, mark in task_marks(task).items()
            )
            notes.append(f"Returns on {task}. {'; '.join(marks)}.")
        header, *rows = (list(compress(row, shown)) for row in (header, *rows))
        title = "Final scores on held-out games, with 95% intervals over seeds"
        return Table(title, header, rows, " ".join(notes))

    def to_data(self) -> list[dict[str, Any]]:
        """Return each group's final figures, its mean curve and its runs' own curves."""
        return [group.to_data() for group in self.values()]

    def _figure(self) -> Figure:
        return draw_rankings(_rankings(self.values()))


def _rankings(groups: Collection[RunGroup]) -> dict[str, list[RunGroup]]:
    """Rank the groups for each `measured_on`: by return or win rate if all have one, else by shots.

    Outside curves join the others' ranking if there is just one.
    """
    known = {group.measured_on for group in groups} - {""}
    outside = known.pop() if len(known) == 1 else "games that are not stated"
    rankings: dict[str, list[RunGroup]] = {}
    for group in groups:
        rankings.setdefault(group.measured_on or outside, []).append(group)
    for ranking in rankings.values():
        ranking.sort(key=lambda group: group.final.mean_shots)
        for figure in ("final.win_rate", "final.mean_return"):
            if None not in map(attrgetter(figure), ranking):
                ranking.sort(key=attrgetter(figure), reverse=True)
    return rankings


def _cells(group: RunGroup) -> list[str]:
    score = group.final
    paid = (
        ""
        if score.mean_return is None
        else plus_minus(score.mean_return, score.return_ci95, digits=3)
    )
    wins = "" if score.win_rate is None else f"{score.win_rate:.1%}"
    wins += "" if score.win_ci95 is None else f" ± {score.win_ci95:.1%}"
    shots = plus_minus(score.mean_shots, score.ci95)
    return [str(len(group.folders)), f"{score.steps:,}", paid, shots, wins]


@checked
def compare(runs: Runs | Mapping[str, Runs]) -> Comparison:
    """Read existing runs' learning curves, and average those that differ only in their seed.

    Args:
        runs: Run folders, folders of runs such as a sweep's, or results of `train` and `sweep`.
            Another program's TensorBoard folder is a run too, if it logs `eval/mean_shots`.
            A mapping from labels to any of these chooses the groups and their names itself.
    """
    if isinstance(runs, Mapping) and not isinstance(runs, _HasFolder):
        groups = {str(label): _run_folders(each) for label, each in runs.items()}
        if len(groups) < len(runs):
            raise InputError(f"labels must differ as text, unlike {quote(list(runs))}")
    else:
        groups = _group_by_config(_run_folders(runs))
    if not (groups and all(groups.values())):
        raise InputError("give at least one run to compare, and at least one for each label")
    return Comparison([read_group(label, folders) for label, folders in groups.items()])


def _run_folders(runs: Runs) -> list[Path]:
    """Return the run folders that `runs` names or holds, each once."""
    is_one = isinstance(runs, str | _HasFolder) or not isinstance(runs, Iterable)
    found: dict[Path, Path] = {}
    for run in [runs] if is_one else runs:  # type: ignore[union-attr]
        source = run.folder if isinstance(run, _HasFolder) else run
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"a run is a folder or the result of train or sweep, not {quote(run)}")
        for folder in _runs_in(user_path(source)):
            found.setdefault(folder.resolve(), folder)
    return list(found.values())


def _runs_in(folder: Path) -> list[Path]:
    def is_run(path: Path) -> bool:
        return (path / RUN_CONFIG).is_file() or is_outside(path)

    if is_run(folder):
        return [folder]
    if not folder.is_dir():
        raise InputError(f"there is no run folder at {folder}")
    if not (runs := [run for run in sorted(folder.glob("[!.]*")) if is_run(run)]):
        raise InputError(f"{folder} is not a run folder, and holds none")
    return runs


def _group_by_config(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """Group our runs by their configs, and outside curves by their paths up to the seed."""
    groups: dict[tuple[object, int], list[Path]] = {}
    settings: dict[tuple[object, int], dict[str, str]] = {}
    outside: dict[str, list[Path]] = {}
    seen: Counter[tuple[object, int]] = Counter()
    for folder in folders:
        if is_outside(folder):
            outside.setdefault(_without_seed(folder), []).append(folder)
            continue
        config = read_settings(folder).validate()
        texts = _texts(config)
        experiment = frozenset(texts.items())
        # A seed that comes again is no new sample. It starts a group, as after a change of code.
        key = experiment, seen[experiment, config.seed]
        seen[experiment, config.seed] += 1
        settings[key] = texts
        groups.setdefault(key, []).append(folder)
    members = list(groups.values())
    ours = dict(zip(_labels(list(settings.values()), members), members, strict=True))
    return ours | {label + " (outside)" * (label in ours): runs for label, runs in outside.items()}


def _without_seed(folder: Path) -> str:
    return re.sub(r"[-_,/\\]seed[-_=]?\d+$", "", str(folder))


def _texts(config: Config) -> dict[str, str]:
    """Return the settings that can change the weights, with each of the network's options apart."""
    ignored = INCIDENTAL_KEYS | {"pool_size"}
    if "self" in (name.strip().lower() for name in config.opponents):
        ignored -= {"pool_size", "eval_interval"}  # the measured checkpoints become its opponents
    values = {key: value for key, value in config if key not in ignored}
    values |= {f"network_kwargs.{key}": each for key, each in values.pop("network_kwargs").items()}
    return {key: value_text(value) for key, value in values.items()}


def _labels(settings: Sequence[dict[str, str]], members: Sequence[list[Path]]) -> list[str]:
    """Name groups by the few keys that tell them apart, or else by their folders."""
    shared = [key for key in settings[0] if all(key in own for own in settings)] if settings else []
    keys = [key for key in shared if len({own[key] for own in settings}) > 1]
    by_keys = [label_of({key: own[key] for key in keys}) for own in settings]
    if 0 < len(keys) <= _MAX_KEYS_IN_LABEL and len(set(by_keys)) == len(members):
        return by_keys
    without_seed = [_without_seed(folders[0]) for folders in members]
    if len(set(without_seed)) == len(members):
        return without_seed
    return [str(folders[0]) for folders in members]
