"""Draw where the shipped league hides its fleet. Run from the repository root."""

from pathlib import Path

import numpy as np

from battleship_agents.loading import load_placer
from battleship_agents.support.plotting import new_figure, save_figure
from battleship_env import Rules
from battleship_env.core.placements import placements


def main() -> None:
    """Put the league's occupancy beside the uniform and human ones."""
    rules, figure = Rules(), new_figure(9, 3.1)
    panels = figure.subplots(1, 3)
    for axes, name in zip(panels, ("uniform", "human", "league"), strict=True):
        layouts = load_placer(name, rules).place(100_000, np.random.default_rng(0))
        shares = 100 * placements(rules).occupancy(layouts).mean(axis=0).reshape(
            rules.rows, rules.cols
        )
        image = axes.imshow(shares, vmin=8, vmax=24, cmap="magma")
        axes.set_xticks(range(10), "ABCDEFGHIJ")
        axes.set_yticks(range(10), range(1, 11))
        axes.set_title(name)
    figure.colorbar(image, ax=panels, label="fleets that cover the cell (%)", shrink=0.9)
    save_figure(figure, Path("docs/images/placer.png"))


if __name__ == "__main__":
    main()
