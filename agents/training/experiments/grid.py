"""From `key=a,b,c`, or lists of Python values, to the runs of a sweep."""

import hashlib
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from battleship_env import InputError
from battleship_env.internal import quote, user_path

from ...support.importing import import_path_of
from ..config import Config
from ..config.settings import Settings, canonical_key, parse_value, split_overrides
from ..plan import AGENT_KEYS, Sources
from ..run_config import named
from .run_groups import label_of, value_text

MAX_RUNS = 2000
_MAX_NAME_LENGTH = 80
_ORIGIN = "the overrides"  # what a message blames for a wrong value

# For each key, its values by the text that names them in folders and tables.
Grid = dict[str, dict[str, Any]]
Overrides = Mapping[str, Any] | Sequence[str]


@dataclass(frozen=True)
class Point:
    """One combination of the swept values, and the folder of its run for each seed."""

    values: dict[str, str]
    settings: Settings
    config: Config
    folders: dict[int, Path]

    @property
    def label(self) -> str:
        """The combination in words."""
        return label_of(self.values) or "the config"


def read_grid(overrides: Overrides, keys: Mapping[str, Any], sources: Sources) -> Grid:
    """Read typed `key=a,b` words or a mapping, and then keyword arguments."""
    overrides = [overrides] if isinstance(overrides, str) else overrides
    if not (isinstance(overrides, Collection) and all(isinstance(each, str) for each in overrides)):
        raise InputError(
            f"overrides must be key=a,b words or a mapping of keys, not {quote(overrides)}"
        )
    if isinstance(overrides, Mapping):
        listed = [(key, _python_values(key, each, sources)) for key, each in overrides.items()]
    else:
        listed = []
        for key, text in split_overrides(overrides).items():
            texts = [text] if canonical_key(key) == "run_dir" else split_values(text)
            listed.append((key, [(each, parse_value(key, each)) for each in texts]))
    listed += [(key, _python_values(key, each, sources)) for key, each in keys.items()]
    grid: Grid = {}
    for key, values in listed:
        if canonical_key(key) in map(canonical_key, grid):
            raise InputError(f"{key} is given twice")
        grid[key] = dict(values)
        if not values or "" in grid[key] or len(grid[key]) < len(values):
            raise InputError(f"the values of {key} must all differ, and none may be empty")
        if len(values) > 1 and canonical_key(key) == "run_dir":
            raise InputError("a sweep has one run_dir, which holds all its runs")
    return grid


def split_values(text: str) -> list[str]:
    """Split at the commas that lie outside brackets."""
    values, depth = [""], 0
    for character in text:
        depth += (character in "[{") - (character in "]}")
        if character == "," and depth == 0:
            values.append("")
        else:
            values[-1] += character
    return [value.strip() for value in values]


def expand(settings: Settings, grid: Grid, seeds: int) -> tuple[Path, list[Point]]:
    """Return the sweep's folder and its points, with every config validated."""
    if (runs := seeds * math.prod(map(len, grid.values()))) > MAX_RUNS:
        raise InputError(f"a sweep of {runs:,} runs is over the limit of {MAX_RUNS:,}")
    swept: Grid = {}
    listed_seeds = []
    for key, values in grid.items():
        if len(values) == 1:
            settings = settings.override(key, next(iter(values.values())), _ORIGIN)
        elif canonical_key(key) == "seed":
            listed_seeds = list(values.values())
        else:
            swept[key] = values
    if listed_seeds and seeds > 1:
        raise InputError("give either a list of seeds or their number, not both")
    points = []
    for combination in product(*swept.values()):
        texts, chosen = dict(zip(swept, combination, strict=True)), settings
        for key, text in texts.items():
            chosen = chosen.override(key, swept[key][text], _ORIGIN)
        config = chosen.validate()
        root = user_path(config.run_dir or f"runs/{settings.path.stem}-sweep")
        wanted = listed_seeds or range(config.seed, config.seed + seeds)
        numbers = [chosen.override("seed", seed, _ORIGIN).validate().seed for seed in wanted]
        if len(set(numbers)) < len(numbers):
            raise InputError("the values of seed must all differ")
        folders = {seed: root / _folder_name(texts, seed) for seed in numbers}
        points.append(Point(texts, chosen, config, folders))
    return root, points


def _python_values(key: str, given: Any, sources: Sources) -> list[tuple[str, Any]]:
    given = given.tolist() if isinstance(given, np.ndarray | np.generic) else given
    values = given if isinstance(given, list | tuple | range) else [given]
    if len(values) > MAX_RUNS:
        raise InputError(f"{key} has more values than the limit of {MAX_RUNS:,} runs")
    if canonical_key(key) in AGENT_KEYS:
        values = [named(value, sources) for value in values]
    elif canonical_key(key) in ("network", "algorithm"):
        values = [import_path_of(value) if callable(value) else value for value in values]
    return [(value_text(value), value) for value in values]


def _folder_name(values: dict[str, str], seed: int) -> str:
    """Name a run after its values. A digest stands in for whatever a path cannot safely hold."""
    name = "".join(f"{key}={text}," for key, text in values.items())
    safe = re.sub(r"[^a-z0-9_.=,+-]", "_", name)[:_MAX_NAME_LENGTH]
    if safe != name:
        safe += hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8] + ","
    return f"{safe}seed={seed}"
