"""The expert's fitted numbers, and the file that holds them. `scripts/fit_expert_*.py` write it."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from battleship_env.arrays import Floats
from battleship_env.errors import InputError
from battleship_env.files import StrPath, read_text, write_atomically

from .shot_values import PHASES, TERMS
from .volley import CONSTANTS

SHIPPED = Path(__file__).with_name("weights.json")
FORMAT, VERSION = "battleship-expert-weights", 1
GAMES = ("one player", "duel")


class Weights(NamedTuple):
    """All that is fitted."""

    shots: Floats
    """`(phases, terms)`: the shots saved by a unit of each term."""
    volleys: Floats
    """`(games, constants)`: how volleys are valued in the one-player game and in a duel."""


_NAMES = {"shots": (PHASES, TERMS), "volleys": (GAMES, CONSTANTS)}


def read_weights(path: StrPath) -> Weights:
    """Read a file of weights, in which every number is found by its names."""
    text = read_text(path)
    try:
        data = json.loads(text)
        if (data["format"], data["version"]) != (FORMAT, VERSION):
            raise ValueError(f"it is {data['format']} version {data['version']}")
        tables = [
            np.array([[float(data[part][row][name]) for name in names] for row in rows])
            for part, (rows, names) in _NAMES.items()
        ]
        if not all(np.isfinite(table).all() for table in tables):
            raise ValueError("a weight is not finite")
    except (KeyError, TypeError, ValueError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a version {VERSION} file of weights: {reason}") from error
    return Weights(*tables)


def write_part(path: StrPath, part: str, table: Floats) -> None:
    """Write the shipped weights with their `shots` or `volleys` replaced, to four decimal places.

    The old part is not read, so it may be one that was fitted for other terms.
    """
    rows, names = _NAMES[part]
    data = json.loads(read_text(SHIPPED)) | {"format": FORMAT, "version": VERSION}
    data[part] = {
        row: dict(zip(names, (values.round(4) + 0.0).tolist(), strict=True))
        for row, values in zip(rows, table, strict=True)
    }
    write_atomically(path, json.dumps(data, indent=1) + "\n")


@cache
def shipped_weights() -> Weights:
    """Return the weights that come with the package."""
    return read_weights(SHIPPED)
