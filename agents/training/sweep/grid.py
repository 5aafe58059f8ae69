"""From `key=a,b,c` to the runs of a sweep."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from battleship_env.errors import InputError

from ..config import Config
from ..config_files import Settings, split_overrides, with_overrides

MAX_RUNS = 2000
_MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Point:
    """One combination of the swept values, as typed, and its config for each seed."""

    values: dict[str, str]
    configs: list[Config]

    @property
    def label(self) -> str:
        """The combination in words."""
        return " ".join(f"{key}={text}" for key, text in self.values.items()) or "the config"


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


def _folder_name(values: dict[str, str], seed: int) -> str:
    """Name a run after its values. A digest stands in for whatever a path cannot safely hold."""
    name = "".join(f"{key}={text}," for key, text in values.items())
    safe = re.sub(r"[^a-z0-9_.=,+-]", "_", name)[:_MAX_NAME_LENGTH]
    if safe != name:
        safe += hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8] + ","
    return f"{safe}seed={seed}"


def expand(settings: Settings, overrides: Sequence[str], seeds: int) -> tuple[Path, list[Point]]:
    """Return the sweep's folder and its points, with every config validated."""
    grid = {
        key: [text] if key == "run_dir" else split_values(text)
        for key, text in split_overrides(overrides).items()
    }
    runs = seeds * math.prod(map(len, grid.values()))
    if runs > MAX_RUNS:
        raise InputError(f"a sweep of {runs:,} runs is over the limit of {MAX_RUNS:,}")
    for key, texts in grid.items():
        if "" in texts or len(set(texts)) < len(texts):
            raise InputError(f"the values of {key} must all differ, and none may be empty")
    settings = with_overrides(
        settings, {k: texts[0] for k, texts in grid.items() if len(texts) == 1}
    )
    swept = {key: texts for key, texts in grid.items() if len(texts) > 1}
    listed_seeds = swept.pop("seed", None)
    if listed_seeds and seeds > 1:
        raise InputError("give either a list of seeds or --seeds, not both")
    root = Path(str(settings.values.get("run_dir") or f"runs/{settings.path.stem}-sweep"))
    points = []
    for combination in product(*swept.values()):
        values = dict(zip(swept, combination, strict=True))
        chosen = with_overrides(settings, values)
        first = chosen.validate().seed
        configs = []
        for text in listed_seeds or map(str, range(first, first + seeds)):
            config = with_overrides(chosen, {"seed": text}).validate()
            folder = root / _folder_name(values, config.seed)
            configs.append(config.model_copy(update={"run_dir": str(folder)}))
        points.append(Point(values, configs))
    return root.expanduser(), points
