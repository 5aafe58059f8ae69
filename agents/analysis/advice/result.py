"""`advise`, and what it returns."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
from rich.text import Text

from battleship_env import InputError, Plane, cell_name
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import (
    CallsLike,
    CellState,
    Player,
    RulesLike,
    Tracker,
    call_text,
    cell_states,
    checked,
    describe_rules,
)

from ...evaluation.lineup import load_lineup
from ...loading import AgentLike
from ...solver import Posterior, posterior
from ...support.plotting import Figure, as_label, new_figure
from ...support.results import Result, Table
from ...support.terminal import new_console
from ..heat_map import heat_colours, heat_grid, heat_label, heat_labels, heat_levels
from ..wording import counted
from .answers import Answers
from .next_turn import next_turn

_CELL_PIXELS = 48


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Result):
    """Where to fire next, and the chance of a ship on each cell.

    Attributes:
        tracker: The answers so far.
        agent: The name of the agent that advises.
        cells: The indices of the cells to call: one, a volley, or none once the fleet is sunk.
        belief: The posterior.
        is_fired: Whether `cells` are the rest of a volley whose first answers have come in.
        volley_ends: As in `Answers`.
    """

    tracker: Tracker
    agent: str
    cells: tuple[int, ...]
    belief: Posterior
    is_fired: bool = False
    volley_ends: tuple[int, ...] = ()
    _json_indent = None

    @classmethod
    def of(cls, player: Player, answers: Answers) -> "Advice":
        """Ask an agent about the answers so far."""
        known = answers.tracker.observation()
        if known[Plane.CALLED].any():
            raise InputError("every cell needs an answer: miss, hit or sunk")
        cells, belief = next_turn(player, answers), posterior(known, player.rules)
        return cls(answers.tracker, player.name, cells, belief, volley_ends=answers.volley_ends)

    @property
    def answers(self) -> Answers:
        """The answers so far, with their volleys."""
        return Answers(self.tracker, self.volley_ends)

    @property
    def volley(self) -> list[str]:
        """The names of the cells to call this turn."""
        return [cell_name(cell, self.tracker.rules) for cell in self.cells]

    @property
    def cell(self) -> str | None:
        """The name of the next cell to call, or None once the fleet is sunk."""
        return next(iter(self.volley), None)

    @property
    def probabilities(self) -> Floats:
        """The chance of a ship on each cell, `(rows, cols)`."""
        return self.belief.probabilities

    @property
    def layouts(self) -> int:
        """How many layouts agree with the answers."""
        return int(self.belief.layouts)

    @property
    def exact(self) -> bool:
        """Whether those were counted rather than sampled."""
        return bool(self.belief.exact)

    def suggestion(self) -> str:
        """Say where to fire."""
        if not self.cells:
            return f"Every ship is sunk, after {counted(len(self.tracker.reports), 'shot')}."
        pairs = zip(self.volley, self.cells, strict=True)
        shots = (f"{name} ({self.probabilities.flat[cell]:.0%})" for name, cell in pairs)
        return f"{'Still to answer:' if self.is_fired else 'Fire at'} {', '.join(shots)}."

    def reason(self) -> str:
        """Explain a choice that is not the likeliest cell, or else return an empty string."""
        chances = (self.probabilities * (self._states == CellState.UNKNOWN)).ravel()
        shown, size = chances.round(2), len(self.cells)
        if self.is_fired or shown[list(self.cells)].min(initial=1) >= np.sort(shown)[-size]:
            return ""
        if size > 1:
            return "The likeliest cells tend to hold the same ship, so a volley is spread out."
        likeliest = cell_name(int(chances.argmax()), self.tracker.rules)
        why = "should sink the fleet sooner" if self.agent == "expert" else "is the agent's choice"
        return f"{likeliest} is likelier to hit, but {self.cell} {why}."

    def heat_map(self) -> Text:
        """Return the chances in percent, with `>` in front of the cells to call."""
        return heat_grid(self.probabilities, self._states, dict.fromkeys(self.cells, ">"))

    def table(self) -> Table:
        """Return the heat map as a table, with the advice under it."""
        labels = heat_labels(self.probabilities, self._states, dict.fromkeys(self.cells, ">"))
        grid = np.reshape(labels, self.probabilities.shape).tolist()
        rows = [[str(number), *row] for number, row in enumerate(grid, 1)]
        footer = f"{self.reason()}\n{self.suggestion()}".strip()
        return Table(self._title, ["", *ascii_uppercase[: len(grid[0])]], rows, footer)

    def show(self) -> None:
        """Print the heat map and the advice."""
        lines = filter(None, (Text(self._title), self.heat_map(), Text(self.reason())))
        new_console().print(*lines, Text(self.suggestion(), "bold"), sep="\n", soft_wrap=True)

    def to_data(self) -> dict[str, Any]:
        """Return the advice, the posterior, and the calls as they were understood."""
        return {
            "cell": self.cell,
            "volley": self.volley,
            "probabilities": self.probabilities.tolist(),
            "layouts": self.layouts,
            "exact": self.exact,
            "calls": [call_text(report, self.tracker.rules) for report in self.tracker.reports],
        }

    def _figure(self) -> Figure:
        """Draw the heat map, with a ring round each cell to call."""
        from ..board_image import Highlight, board_image

        chances, states, (rows, cols) = self.probabilities, self._states, self.probabilities.shape
        figure = new_figure(max(1 + 0.45 * cols, 5.5), 1 + 0.45 * rows)
        axes, levels = figure.subplots(), heat_levels(chances, states)
        image = board_image(states, chances, _CELL_PIXELS, {Highlight.CHOSEN: self.cells})
        axes.imshow(image, extent=(-0.5, cols - 0.5, rows - 0.5, -0.5))
        for row, col in np.argwhere(states == CellState.UNKNOWN).tolist():
            label, ink = heat_label(chances.item(row, col)), heat_colours(levels.item(row, col))[0]
            axes.text(col, row, label, color=ink, ha="center", va="center")
        axes.set_xticks(range(cols), ascii_uppercase[:cols])
        axes.set_yticks(range(rows), map(str, range(1, rows + 1)))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.set_xlabel(as_label(self.suggestion()), wrap=True)
        axes.set_title("The chance of a ship, in percent")
        return figure

    @property
    def _states(self) -> Ints:
        return cell_states(self.tracker.observation(), self.tracker.rules)

    @property
    def _title(self) -> str:
        rules = describe_rules(self.tracker.rules)
        return f"The chance of a ship in percent, {rules} rules. > is {self.agent}'s choice."


@checked
def advise(
    calls: CallsLike = (),
    rules: RulesLike | None = None,
    *,
    agent: AgentLike = "expert",
    volley: int | None = None,
    trust: bool = False,
) -> Advice:
    """Say where to fire next in a game that is played somewhere else.

    Args:
        calls: Your shots so far with their answers, such as `["B4 miss", "C5 hit"]`, or `Report`s.
        rules: The rules of the game. The default is the agent's own, or else classic.
        agent: Whom to ask: anything that `load` takes.
        volley: Under salvo, the size of your next volley, if you have lost ships.
        trust: Allows an agent's file that can run code.
    """
    player = load_adviser(agent, rules, trust)
    return Advice.of(player, Answers(Tracker(player.rules)).extended(calls, volley))


def load_adviser(agent: AgentLike, rules: RulesLike | None, trust: bool) -> Player:
    """Return an agent under its name, and under its own rules if none are given."""
    (player,) = load_lineup([agent], rules, trust)[1].values()
    return player
