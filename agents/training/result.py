"""What `train` returns."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from battleship_env import Shooter
from battleship_env.files import StrPath
from battleship_env.rules import describe_rules

from ..arena.solo import count_shots
from ..arena.statistics import mean_and_margin, plus_minus
from ..baselines import BASELINES
from ..loading import load
from ..support.plotting import finish
from ..support.results import Result, Table
from ..support.terminal import progress_bar
from .curves import draw_curve
from .measuring import enemy_placer, measure
from .plan import Plan
from .run_folder import folder_of
from .state import History

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPORT_GAMES = 2000
_PLOTTED_BASELINES = ("hunt", "parity", "density")


class TrainingRun(Result):
    """A run that has ended. It prints as a table of its agent beside the baselines.

    The table's games played no part in training or in choosing the best checkpoint. They are
    played when the table is first asked for.

    Attributes:
        folder: The run folder, which every command takes as an agent.
        config: Every key of the run.
        agent: The best checkpoint, loaded.
        curve: The held-out scores, each with `steps`, `mean_shots` and `ci95`.
        steps: The steps trained, which are fewer than asked for if a callback ended the run.
    """

    def __init__(self, plan: Plan, history: History, progress: bool = False) -> None:
        self._plan, self._progress = plan, progress
        self.config, self.folder = plan.config, folder_of(plan.config)
        self.curve, self.steps = history.curve, history.steps
        self.agent: Shooter = load(self.folder, trust=True)  # its network's code has already run

    def table(self) -> Table:
        """Return the table that the command prints."""
        rows = self._figures
        title = f"{describe_rules(self.config.rules)}, {rows[0]['games']:,} fresh fleets"
        return Table(
            f"Shots to sink the fleet: {title}, with 95% intervals",
            ["agent", "mean shots"],
            [[row["agent"], plus_minus(row["mean_shots"], row["ci95"])] for row in rows],
        )

    def to_data(self) -> dict[str, Any]:
        """Return the folder, the steps, the config, the curve and the table's figures."""
        return {
            "folder": str(self.folder),
            "steps": self.steps,
            "config": self.config.model_dump(),
            "curve": [score._asdict() for score in self.curve],
            "agents": self._figures,
        }

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the learning curve, with the baselines as lines, and save it if given a path."""
        config = self.config
        games = min(config.eval_games, 500)
        baselines = {
            name: measure(load(name, config.rules), self._plan, games, 0).mean_shots
            for name in _PLOTTED_BASELINES
        }
        title = f"{config.algorithm} on {describe_rules(config.rules)}"
        return finish(draw_curve(self.curve, baselines, title), path, overwrite)

    @cached_property
    def _figures(self) -> list[dict[str, Any]]:
        config, name = self.config, str(self.folder)
        agents = {baseline: load(baseline, config.rules) for baseline in BASELINES}
        agents[f"./{name}" if name in agents else name] = self.agent
        games, placer = min(2 * config.eval_games, _REPORT_GAMES), enemy_placer(self._plan)
        with progress_bar("Measuring", games, show=self._progress) as advance:
            results = count_shots(agents, config.rules, placer, games, config.seed, advance=advance)
        figures = []
        for agent, result in sorted(results.items(), key=lambda item: item[1].shots.mean()):
            mean, margin = mean_and_margin(result.shots)
            figures.append({"agent": agent, "games": games, "mean_shots": mean, "ci95": margin})
        return figures
