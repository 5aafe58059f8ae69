"""Runs of one config that differ in their seed: finding them, and their interval over seeds."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from battleship_env import InputError
from battleship_env.internal import Player, user_path

from ..registry import RUN_CHECKPOINTS, builtin_name

SWEEP_MARKER = "sweep.json"
INCIDENTAL_KEYS = frozenset(
    {"seed", "run_dir", "version", "device", "threads", "save_interval", "checkpoint_interval"}
    | {"eval_interval", "eval_games", "curve_games"}
)
"""Config keys that do not make another method of a run."""


def runs_of(agent: Any) -> list[Any]:
    """Return the finished runs in a sweep's folder, and any other agent alone."""
    if not isinstance(agent, str | os.PathLike) or builtin_name(agent):
        return [agent]
    if not os.path.isfile((folder := user_path(agent)) / SWEEP_MARKER):  # noqa: PTH113
        return [agent]
    runs = sorted(
        {file.parent for name in RUN_CHECKPOINTS for file in folder.glob(f"[!.]*/{name}")}
    )
    if not runs:
        raise InputError(f"the sweep in {folder} has no finished run")
    return runs


def training_config(player: Player) -> dict[str, Any]:
    """Return the config that a checkpoint was trained with, or nothing for any other agent."""
    training = getattr(player, "training", None)
    return dict(training.get("config") or {}) if isinstance(training, Mapping) else {}


def seed_groups(players: Mapping[str, Player]) -> dict[str, list[str]]:
    """Return the names of the runs of each config that is there with several seeds, by a label."""
    found: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for name, player in players.items():
        if "seed" in (config := training_config(player)):
            method = {key: value for key, value in config.items() if key not in INCIDENTAL_KEYS}
            # Sampling, or an opponent model, makes another agent of the same weights.
            played = [method, getattr(player, "temperature", 0), player.adapts]
            found[json.dumps(played, sort_keys=True, default=str)].setdefault(config["seed"], name)
    groups = [list(runs.values()) for runs in found.values() if len(runs) > 1]
    return {_label(names): names for names in groups}


def _label(names: list[str]) -> str:
    unseeded = {re.sub(r"[,/\\]seed=\d+$", "", name) for name in names}
    return unseeded.pop() if len(unseeded) == 1 else f"{names[0]} to {names[-1]}"
