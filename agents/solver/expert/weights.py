"""Fitted weights, and the JSON files that hold them. `scripts/fit_*.py` write those."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from battleship_env import InputError
from battleship_env.arrays import Floats
from battleship_env.internal import read_text

from .features import FEATURES, PHASES
from .volleys import PARAMETERS

VERSION = 1
TOUCHING = tuple(phase for phase in PHASES if "apart" not in phase)


class WeightTable(NamedTuple):
    """One part of an agent's file of weights, in which every number is found by its names."""

    path: Path
    agent: str
    part: str
    rows: tuple[str, ...]
    columns: tuple[str, ...]

    def read(self) -> Floats:
        """Return the `(rows, columns)` weights."""
        text = read_text(self.path)
        try:
            data = json.loads(text)
            if (data["format"], data["version"]) != (f"battleship-{self.agent}-weights", VERSION):
                raise ValueError(f"it is {data['format']} version {data['version']}")
            rows = [data[self.part][row] for row in self.rows]
            return np.asarray_chkfinite([[float(row[c]) for c in self.columns] for row in rows])
        except (KeyError, TypeError, ValueError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            message = f"{self.path} is not a version {VERSION} file of weights: {reason}"
            raise InputError(message) from error


SHOTS = WeightTable(Path(__file__).with_suffix(".json"), "expert", "shots", PHASES, FEATURES)
VOLLEYS = WeightTable(SHOTS.path, "expert", "volleys", ("one player", "duel"), PARAMETERS)
# For silent sinkings, and only the phases of ships that may touch. `reference` plays by these too.
SILENT = WeightTable(SHOTS.path.with_name("silent.json"), "reference", "shots", TOUCHING, FEATURES)


class ExpertWeights(NamedTuple):
    """All that is fitted for the expert."""

    shots: Floats  # (phases, features): the shots saved by a unit of each feature
    volleys: Floats  # (2, parameters): for the one-player game, and for a duel


@cache
def shipped_weights(silent: bool = False) -> ExpertWeights:
    """Return the weights that come with the package."""
    shots = SHOTS.read()
    if silent:
        shots[: len(SILENT.rows)] = SILENT.read()
    return ExpertWeights(shots, VOLLEYS.read())
