"""Fit the cell scores of the `human` placement style to how often people use each cell.

Run from the repository root: `python scripts/fit_human_style.py`.
"""

import numpy as np

from battleship_env import Rules
from battleship_env.core.placements import placements
from battleship_env.placement.biased import GibbsPlacer

HEADER = """\
Cell scores of the `human` placement style, written by scripts/fit_human_style.py.
Fitted to the fleets of 56,837 online games in cliambrown/battleship-data on GitHub (MIT licence).\
"""


def main() -> None:
    """Move each cell's score until the style's occupancy matches the observed one."""
    rules, rng = Rules(), np.random.default_rng(0)
    target = np.loadtxt("tests/data/human_occupancy.txt")
    target *= sum(rules.lengths) / target.sum()
    scores, velocity = np.zeros((2, *target.shape))
    for fleets in [10_000] * 50 + [100_000] * 10:
        layouts = GibbsPlacer.from_cells(rules, scores).place(fleets, rng)
        error = np.log(
            target / placements(rules).occupancy(layouts).mean(axis=0).reshape(target.shape)
        )
        velocity = 0.5 * velocity + error
        scores += velocity
    print(f"largest relative error: {np.abs(error).max():.3f}")
    np.savetxt(
        "battleship_env/placement/human_scores.txt", scores - scores.mean(), "%5.2f", header=HEADER
    )


if __name__ == "__main__":
    main()
