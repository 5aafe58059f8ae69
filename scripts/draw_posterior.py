"""Draw docs/images/posterior.png: the posterior and the expert's choice in one classic position."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from matplotlib.axes import Axes

from battleship_agents import load, posterior
from battleship_agents.support.plotting import new_figure, save_figure
from battleship_env import Plane, Rules, parse_cell

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "posterior.png"
LAYOUT = ["B2-F2", "J4-J7", "C8-E8", "G6-G8", "A5-A6"]
SHOTS = ["E5", "F6", "D4", "C3", "H8", "B6", "G3", "I5", "D8", "E8", "F8", "C8", "G7"]
PANELS = {"A ship sunk, and hunting again": 12, "One shot later: a hit on G7": 13}


def draw(axes: Axes, observation: np.ndarray, title: str) -> None:
    """Write each open cell's chance on a heat map, and ring the expert's next shot."""
    belief, is_open = posterior(observation), observation[Plane.OPEN] == 1
    axes.imshow(np.ma.masked_where(~is_open, belief.probabilities), "YlGnBu", vmin=0, vmax=0.6)
    for (row, col), chance in np.ndenumerate(belief.probabilities):
        if is_open[row, col]:
            text, colour = f"{100 * chance:.0f}", "white" if chance > 0.3 else "black"
        else:
            text, colour = ("×", "crimson") if observation[Plane.HIT, row, col] else ("•", "grey")
        size = 9 if is_open[row, col] else 18
        axes.text(col, row, text, color=colour, size=size, ha="center", va="center")
    row, col = divmod(load("expert", seed=0).act(observation[None])[0], 10)
    axes.scatter(col, row, s=520, facecolors="none", edgecolors="darkorange", linewidths=2)
    axes.set_xticks(range(10), "ABCDEFGHIJ")
    axes.set_yticks(range(10), map(str, range(1, 11)))
    axes.tick_params(length=0)
    axes.set_title(f"{title}\n{belief.layouts:,} layouts", size=11)


def main() -> None:
    """Fire the shots, and draw the chosen positions."""
    env = gym.make("Battleship-v0")
    observations = [env.reset(options={"layout": LAYOUT})[0]]
    observations += [env.step(parse_cell(shot, Rules()))[0] for shot in SHOTS]
    figure = new_figure(9, 4.9)
    for axes, (title, shots) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        draw(axes, observations[shots], title)
    save_figure(figure, PICTURE)


if __name__ == "__main__":
    main()
