"""What the scripts that fit an agent's weights share: the command line, and writing the file."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from battleship_agents.solver.expert.weights import WeightTable
from battleship_env.arrays import Floats
from battleship_env.formats.files import read_text, write_atomically


def write_table(table: WeightTable, weights: Floats, output: Path) -> None:
    """Write the table's file to `output`, with its own part replaced, to four decimal places.

    The old part is not read, so it may be one that was fitted for other features.
    """
    data = json.loads(read_text(table.path))
    data[table.part] = {
        row: dict(zip(table.columns, (values.round(4) + 0.0).tolist(), strict=True))
        for row, values in zip(table.rows, weights, strict=True)
    }
    write_atomically(output, json.dumps(data, indent=1) + "\n")


def run(about: str, fit: Callable[[int, int], Floats], games: int, table: WeightTable) -> None:
    """Call `fit(games, seed)` as the command line asks, and store its weights."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--games", type=int, default=games, help="the games to play in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=table.path, help="default: the shipped file")
    arguments = parser.parse_args()
    write_table(table, fit(arguments.games, arguments.seed), arguments.output)
