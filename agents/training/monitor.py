"""Watching a run: measuring it on held-out fleets, saving it, and logging it."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from stable_baselines3.common.callbacks import BaseCallback

from battleship_env.placers import placer_of
from battleship_env.rules import describe_rules

from ..arena.evaluation import evaluate
from ..arena.statistics import mean_and_margin, plus_minus
from ..networks.checkpoint import Checkpoint, save_checkpoint
from ..networks.network import Network
from ..networks.shooter import NetworkShooter
from ..support.seeds import Purpose
from ..support.terminal import Progress
from .curves import plot_curves
from .events import EventLog
from .ingredients import Ingredients
from .run_folder import BEST, CURVE, LAST, RESUME, folder_of
from .state import History, Score, save_state

_MEASUREMENTS = 10


class Monitor(BaseCallback):
    """Does its work between updates, when the weights and the step count agree.

    Events are logged only after the state of that step is saved. So a resumed run never logs a
    step twice, and its curves stay unbroken.
    """

    def __init__(
        self,
        ingredients: Ingredients,
        network: Network,
        history: History,
        progress: Progress,
        should_stop: Callable[[], object],
    ) -> None:
        super().__init__()
        self._ingredients, self._config = ingredients, ingredients.config
        self._network, self._history = network, history
        self._progress, self._should_stop = progress, should_stop
        self._folder = folder_of(self._config)
        self._events = EventLog(self._folder)
        self._events.hyperparameters(self._config.model_dump(exclude={"run_dir"}))
        self._clock = time.perf_counter()

    def _on_training_start(self) -> None:
        self._save_checkpoint(self._folder / LAST)
        save_state(self._folder / RESUME, self._history, self.model.policy)

    def _on_step(self) -> bool:
        self._progress(self._config.n_envs)
        return not self._should_stop()

    def _on_rollout_start(self) -> None:
        config = self._config
        measure = self._passed(config.eval_interval or -(-config.total_timesteps // _MEASUREMENTS))
        if (
            measure
            or self._passed(config.save_interval)
            or self._passed(config.checkpoint_interval)
        ):
            self._record(measure)

    def _on_training_end(self) -> None:
        self._record(measure=self.model.num_timesteps >= self._config.total_timesteps)
        if self._history.curve:
            title = f"{self._config.algorithm} on {describe_rules(self._config.rules)}"
            plot_curves({self._folder.name: self._history.curve}, title, self._folder / CURVE)

    def _passed(self, interval: int | None) -> bool:
        """Whether a multiple of `interval` has gone by since the last record."""
        return interval is not None and (
            self.model.num_timesteps // interval > self._history.steps // interval
        )

    def _record(self, measure: bool) -> None:
        steps, history = self.model.num_timesteps, self._history
        scalars = dict(self.logger.name_to_value)
        scalars["time/fps"] = (steps - history.steps) / (time.perf_counter() - self._clock)
        if self.model.ep_info_buffer:
            scalars["rollout/mean_shots"] = fmean(game["l"] for game in self.model.ep_info_buffer)
        if self._passed(self._config.checkpoint_interval):
            self._save_checkpoint(self._folder / f"step-{steps:012}.safetensors")
        if measure:
            score = self._measure()
            history.curve.append(score)
            scalars["eval/mean_shots"] = score.mean_shots
            self._progress.note(f"{steps:,} steps: {plus_minus(*score[1:])} shots")
            if score is history.best:
                self._save_checkpoint(self._folder / BEST)
        history.steps = steps
        self._save_checkpoint(self._folder / LAST)
        save_state(self._folder / RESUME, history, self.model.policy)
        self._events.scalars(scalars, steps)
        self.logger.dump()
        self._clock = time.perf_counter()

    def _measure(self) -> Score:
        config, rules = self._config, self._config.rules
        placer = self._ingredients.placer or placer_of(self._ingredients.opponent, rules)
        shooter = {"the network": NetworkShooter(self._network, rules)}
        (result,) = evaluate(
            shooter, rules, placer, config.eval_games, config.seed, purpose=Purpose.VALIDATION
        ).values()
        mean, margin = mean_and_margin(result.shots)
        return Score(self.model.num_timesteps, mean, margin or 0.0)

    def _save_checkpoint(self, path: Path) -> None:
        training = {
            "steps": self.model.num_timesteps,
            "config": self._config.model_dump(exclude={"run_dir"}),
        }
        save_checkpoint(path, Checkpoint(self._network, training))
