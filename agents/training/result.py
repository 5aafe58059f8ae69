"""What `train` returns."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from battleship_env import Shooter
from battleship_env.internal import describe_rules

from ..baselines import BASELINES
from ..evaluation.duels import win_interval
from ..evaluation.evaluate import Evaluation, evaluate
from ..loading import load
from ..networks.options import import_paths
from ..support.results import Result, Table
from ..support.terminal import progress_bar
from .plan import Plan
from .plots import draw_curve
from .resume_state import RunHistory
from .run_folder import folder_of
from .validation import baseline, enemy_placer, play_opponents, task_of, validate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPORT_GAMES = 2000
_LINE_GAMES = 300
_PLOTTED = ("hunt", "parity", "density")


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

    def __init__(self, plan: Plan, history: RunHistory, progress: bool = False) -> None:
        self._plan, self._progress = plan, progress
        self.config, self.folder = plan.config, folder_of(plan.config)
        self.curve, self.steps = history.curve, history.steps
        self.agent: Shooter = load(self.folder, trust=True)  # its network's code has already run
        self._name = f"./{self.folder}" if str(self.folder) in BASELINES else str(self.folder)
        self._games = min(self.config.eval_games, _REPORT_GAMES)

    @property
    def needs_trust(self) -> bool:
        """Whether loading the run imports a network of the user's own."""
        return bool(import_paths(self.config.network, self.config.network_kwargs))

    @cached_property
    def evaluation(self) -> Evaluation:
        """The shots that the agent and the baselines need, on the same fresh fleets.

        On a memory task it has their returns, beside those of `reference` and random fire.
        """
        config = self.config
        if task := task_of(config):
            agents = {"reference": "reference", "random": "random", self._name: self.agent}
            options: dict[str, Any] = {"seed": config.seed, "progress": self._progress}
            return evaluate(agents, task=task.env_id, games=self._games, **options)
        found = evaluate(
            {name: name for name in BASELINES} | {self._name: self.agent},
            config.rules,
            games=self._games,
            placement=enemy_placer(self._plan),
            seed=config.seed,
            progress=self._progress,
        )
        hides = any(opponent.placer for opponent in self._plan.opponents)
        return replace(found, placement=config.placement or ("opponents'" if hides else "uniform"))

    @cached_property
    def duels(self) -> list[dict[str, Any]]:
        """The agent's wins against the baselines and its opponents, if it had any."""
        if not self.config.opponent:
            return []
        plan, games = self._plan, self._games
        others = {name: baseline(name, plan) for name in BASELINES}
        others |= {opponent.name: opponent for opponent in plan.opponents}
        with progress_bar("Duelling", games * len(others), show=self._progress) as advance:
            results = play_opponents(self.agent, [*others.values()], plan, games, advance=advance)
        return [
            {
                "opponent": name,
                "games": len(wins),
                "win_rate": float(wins.mean()),
                "interval95": win_interval(wins),
            }
            for name, wins in zip(others, results, strict=True)
        ]

    def table(self) -> Table:
        """Return the table that the command prints: wins after duels, and else shots."""
        if not self.duels:
            return self.evaluation.table()
        rows = []
        for duel in sorted(self.duels, key=lambda duel: duel["win_rate"]):
            low, high = duel["interval95"]
            rows.append([duel["opponent"], f"{duel['win_rate']:.1%}", f"{low:.1%} to {high:.1%}"])
        terms = f"{describe_rules(self.config.rules)}, {self._games:,} fresh games against each"
        return Table(f"Wins of {self._name}: {terms}", ["against", "wins", "95% interval"], rows)

    def to_data(self) -> dict[str, Any]:
        """Return the folder, the steps, the config, the curve, and the figures of fresh games."""
        return {
            "folder": str(self.folder),
            "steps": self.steps,
            "config": self.config.model_dump(mode="json", by_alias=True),
            "curve": [each._asdict() for each in self.curve],
            "evaluation": self.evaluation.to_data(),
            "duels": self.duels,
        }

    def _figure(self) -> "Figure":
        """Draw the learning curve, with the baselines as lines."""
        plan, games = self._plan, min(self.config.eval_games, _LINE_GAMES)
        if task := task_of(self.config):
            lines = {
                "reference": validate(baseline("reference", plan), plan, games).mean_return or 0,
                "random, no repeats": task.random_return(repeats=False),
                "random": task.random_return(repeats=True),
            }
        else:
            lines = {
                name: validate(baseline(name, plan), plan, games).mean_shots for name in _PLOTTED
            }
        game = task.env_id if task else describe_rules(self.config.rules)
        return draw_curve(self.curve, lines, f"{self.config.algorithm} on {game}")
