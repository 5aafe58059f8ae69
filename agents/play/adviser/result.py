"""`advise`, and what it returns."""

import json
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Console
from rich.text import Text

from battleship_env import Plane, cell_name
from battleship_env.arguments import checked
from battleship_env.arrays import Floats
from battleship_env.calls import call_text
from battleship_env.errors import InputError
from battleship_env.files import StrPath
from battleship_env.players import Player
from battleship_env.rules import RulesLike, describe_rules
from battleship_env.tracking import CallsLike, Tracker

from ...arena.lineup import load_lineup
from ...loading import AgentLike
from ...solver import Posterior, posterior
from ...support.plotting import as_label, finish, new_figure
from ...support.results import Result, Table
from ..heat import RAMP, heat_colours, heat_text, heat_words, warmth
from ..wording import counted
from .planning import extend_volleys, next_turn, with_volley

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Result):
    """Where to fire next, and the chance of a ship on each cell.

    Attributes:
        tracker: The answers so far.
        agent: The name of the agent that advises.
        cells: The indices of the cells to call: one, a volley, or none once the fleet is sunk.
        belief: The posterior.
        is_fired: Whether `cells` are the rest of a volley whose first answers have come in.
        volley_ends: The number of answers after each volley before the last change of its size.
    """

    tracker: Tracker
    agent: str
    cells: tuple[int, ...]
    belief: Posterior
    is_fired: bool = False
    volley_ends: tuple[int, ...] = ()

    @classmethod
    def of(cls, player: Player, tracker: Tracker, volley_ends: tuple[int, ...] = ()) -> "Advice":
        """Ask an agent about the answers so far."""
        if tracker.observation()[Plane.CALLED].any():
            raise InputError("every cell needs an answer: miss, hit or sunk")
        belief = posterior(tracker.observation(), tracker.rules)
        cells = next_turn(player, tracker, volley_ends)
        return cls(tracker, player.name, cells, belief, volley_ends=volley_ends)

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

    def standing(self) -> str:
        """Say how much is still unknown."""
        count = f"{self.layouts:,}" if self.exact else f"About {self.layouts:.2g}"
        fit = "layout fits" if self.layouts == 1 else "layouts fit"
        answers = len(self.tracker.reports)
        what = f"{counted(answers, 'answer')} so far" if answers else "empty board"
        return f"{count} {fit} the {what}."

    def heat_map(self) -> Text:
        """Return the chances in percent, with `>` in front of the cells to call."""
        pointers = dict.fromkeys(self.cells, ">")
        return heat_text(self.probabilities, self.tracker.observation(), pointers)

    def table(self) -> Table:
        """Return the heat map as a table, with the advice under it."""
        rules, known = self.tracker.rules, self.tracker.observation()
        labels = heat_words(self.probabilities, known, dict.fromkeys(self.cells, ">"))
        grid = np.reshape(labels, (rules.rows, rules.cols)).tolist()
        rows = [[str(number), *row] for number, row in enumerate(grid, 1)]
        footer = f"{self.standing()}\n{self.suggestion()}"
        return Table(self._title, ["", *ascii_uppercase[: rules.cols]], rows, footer)

    def show(self) -> None:
        """Print the heat map and the advice."""
        lines = Text(self._title), self.heat_map(), Text(self.standing())
        Console().print(*lines, Text(self.suggestion(), "bold"), sep="\n", soft_wrap=True)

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

    def to_json(self) -> str:
        """Return what the command prints with `--json`: one line, since a heat map is long."""
        return json.dumps(self.to_data())

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the heat map with a ring round each cell to call, and save that if given a path."""
        from matplotlib.colors import LinearSegmentedColormap
        from matplotlib.patches import Circle

        rules, known = self.tracker.rules, self.tracker.observation()
        figure = new_figure(max(1 + 0.45 * rules.cols, 5.5), 1 + 0.45 * rules.rows)
        axes, levels = figure.subplots(), warmth(self.probabilities, known)
        axes.imshow(levels, LinearSegmentedColormap.from_list("heat", RAMP), vmin=0, vmax=1)
        for cell, label in enumerate(heat_words(self.probabilities, known, {})):
            (row, col), ink = divmod(cell, rules.cols), heat_colours(levels.item(cell))[0]
            axes.text(col, row, label, color=ink, ha="center", va="center")
            if cell in self.cells:
                axes.add_patch(Circle((col, row), 0.45, fill=False, color=ink, linewidth=2))
        axes.set_xticks(range(rules.cols), ascii_uppercase[: rules.cols])
        axes.set_yticks(range(rules.rows), map(str, range(1, rules.rows + 1)))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.set_xlabel(as_label(self.suggestion()), wrap=True)
        axes.set_title("The chance of a ship, in percent")
        return finish(figure, path, overwrite)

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
    return Advice.of(player, *answered(Tracker(player.rules), (), calls, volley))


def answered(
    tracker: Tracker, volley_ends: tuple[int, ...], calls: CallsLike, volley: int | None
) -> tuple[Tracker, tuple[int, ...]]:
    """Return the tracker and its `volley_ends`, after more calls and a change of volley."""
    before = tracker.volley
    tracker = tracker if volley is None else with_volley(tracker, volley)
    tracker.read(calls)
    if tracker.volley != before:
        least = min(before, tracker.volley)
        volley_ends = extend_volleys(volley_ends, len(tracker.reports), before, least)
    return tracker, volley_ends


def load_adviser(agent: AgentLike, rules: RulesLike | None, trust: bool) -> Player:
    """Return an agent under its name, and under its own rules if none are given."""
    (player,) = load_lineup([agent], rules, trust)[1].values()
    return player
