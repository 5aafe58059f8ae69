"""Shooters against every placement style, and against habits that no league trains on.

Usage: `python benchmarks/habits.py [AGENT...] [--games N] [--fleets NAME...]`.
"""

import argparse

import numpy as np

from battleship_agents.arena.solo import count_shots
from battleship_agents.arena.statistics import mean_and_margin, plus_minus
from battleship_agents.loading import load, load_placer
from battleship_env import Rules
from battleship_env.habits import Habit
from battleship_env.rules import MAX_SIDE
from battleship_env.styles import STYLES, rim_distance

RULES = Rules()
INSIST = 20.0


def held_out() -> dict[str, Habit]:
    """Return simple habits that a person might have, and that no league trains on."""
    row, col = np.indices((RULES.rows, RULES.cols))
    rim, plain = rim_distance(RULES), Habit.from_cells(RULES)
    corners = (np.minimum(row, 9 - row) < 3) & (np.minimum(col, 9 - col) < 3)

    def within(cells: np.ndarray) -> Habit:
        return Habit.from_cells(RULES, INSIST * cells)

    def liking(scores: np.ndarray) -> Habit:
        return Habit(RULES, plain.liking + scores, plain.spacing)

    lengths = np.array(RULES.lengths)[:, None]
    return {
        "corners": within(corners),
        "centre": within(rim >= 2),
        "one in from the rim": within(rim == 1),
        "off the rim": within(rim >= 1),
        "bottom half": within(row >= 5),
        "diagonal": within(abs(row - col) <= 2),
        "all across": liking(INSIST * (np.arange(2 * RULES.cells) < RULES.cells)),
        "far apart": Habit.from_cells(RULES, spacing=-INSIST * (np.arange(MAX_SIDE) < 3)),
        "2-ship on the rim": liking(within(rim == 0).liking * (lengths == 2)),
        "one quarter": within((row < 6) & (col < 6)),
        # Those above guided the league's design and length. Those below guided no choice.
        "top and bottom": within((row < 2) | (row > 7)),
        "cross": within((abs(row - 4.5) < 1) | (abs(col - 4.5) < 1)),
        "outer two rings": within(rim < 2),
        "middles of the sides": within((rim < 2) & ~corners),
        "every other row": within(row % 2 == 0),
        "long ships out, short in": liking(
            np.where(lengths > 3, within(rim == 0).liking, within(rim >= 2).liking)
        ),
        "long ships in, short out": liking(
            np.where(lengths > 3, within(rim >= 2).liking, within(rim == 0).liking)
        ),
    }


def main() -> None:
    """Print a Markdown table of mean shots with 95% intervals."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=["density", "ppo", "league"])
    parser.add_argument("--games", type=int, default=2000)
    placers = {name: load_placer(name, RULES) for name in (*STYLES, "league")} | held_out()
    parser.add_argument("--fleets", nargs="+", choices=placers, default=placers)
    arguments = parser.parse_args()
    shooters = {name: load(name, RULES) for name in arguments.agents}
    print("| fleets |", " | ".join(shooters), "|\n|---|" + "---|" * len(shooters))
    for name in arguments.fleets:
        results = count_shots(shooters, RULES, placers[name], arguments.games, seed=0)
        cells = [plus_minus(*mean_and_margin(result.shots)) for result in results.values()]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
