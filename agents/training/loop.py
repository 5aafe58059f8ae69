"""Training one algorithm in its folder, from its first step or from where it was saved."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback

from ..networks.checkpoints import Checkpoint
from ..networks.rng import isolated_rng
from ..support.seeds import Purpose, draw_seed, stream
from ..support.terminal import Progress, progress_bar
from .algorithms.build import Trainee, build_trainee
from .controls import Controls, StoppedError
from .envs.opponents import PastCheckpoints, training_opponent
from .plan import Plan
from .process import choose_device
from .resume_state import (
    RunHistory,
    training_record,
)
from .run_folder import BEST, LAST, RESUME, folder_of, save_or_defer, step_name
from .session import open_run
from .training_state import TrainingState
from .validation import task_of, validate, validate_duels

_VALIDATIONS = 10
_EARLY_HALVINGS = 3  # most of the learning is over before the first tenth is


def learn(plan: Plan, controls: Controls, *, resume: bool, label: str = "Training") -> RunHistory:
    """Train until `total_timesteps`, or until the `controls` end the run."""
    config, total = plan.config, plan.config.total_timesteps
    metric = "win_rate" if config.opponent else "mean_return" if task_of(config) else "mean_shots"
    with open_run(config, f"eval/{metric}", resume) as (history, logger), ExitStack() as global_rng:
        if history.steps >= total:
            return history
        # The step count is part of the seed, so a run that cannot take up its games gets new ones.
        rng = stream(Purpose.TRAINING, config.seed, history.steps)
        gpus = [torch.cuda.current_device()] if choose_device(config) == "cuda" else []
        global_rng.enter_context(isolated_rng(draw_seed(rng), gpus))
        if gpus:
            torch.cuda.manual_seed(torch.initial_seed())
        past = PastCheckpoints(config, history.curve) if plan.self_play else None
        trainee = build_trainee(plan, training_opponent(plan, past), draw_seed(rng))
        # From here on only a user's code, as with dropout, draws from the global generator.
        if not plan.own_code:
            global_rng.close()

        model: Any = trainee.model
        model.num_timesteps = history.steps
        model.set_logger(logger)
        with progress_bar(label, total, done=history.steps, show=controls.progress) as progress:
            monitor = Monitor(plan, trainee, history, past, progress, controls.should_stop)
            steps, callbacks = total - history.steps, [monitor, controls.callbacks]
            model.learn(steps, callbacks, log_interval=None, reset_num_timesteps=False)
    if monitor.interrupted:
        raise StoppedError(f"Stopped and saved at step {history.steps:,}")
    return history


class Monitor(BaseCallback):
    """Validates, logs and saves a run between updates, when the weights and step count agree.

    Events are logged before the state of that step is saved, so that a kill loses none.
    """

    def __init__(
        self,
        plan: Plan,
        trainee: Trainee,
        history: RunHistory,
        past: PastCheckpoints | None,
        progress: Progress,
        should_stop: Callable[[], bool],
    ) -> None:
        super().__init__()
        config = plan.config
        self._plan, self._config, self._folder = plan, config, folder_of(config)
        self._trainee, self._history, self._past = trainee, history, past
        self._progress, self._should_stop = progress, should_stop
        self._curve_games = min(config.curve_games or config.eval_games, config.eval_games)
        self._clock = time.perf_counter()
        self.interrupted, self._shown = False, history.steps
        self._state = TrainingState(plan, trainee.model)
        history.set_enemies([config.placement, *config.opponents])
        if past and not past.members:  # now, since the opponent may fire as the games are dealt
            past.add(history.steps, self._write_checkpoint)

    def _on_training_start(self) -> None:
        self.locals["curve"] = self._history.curve  # all callbacks share these variables
        if (self._folder / RESUME).exists():
            self._state.load(self._folder / RESUME)
        self._save()
        if not (self._history.steps or self._history.curve):
            self._record(self._curve_games)

    def _on_step(self) -> bool:
        self._progress(self.num_timesteps - self._shown)
        self._shown = self.num_timesteps
        self.interrupted = self._should_stop()
        return not self.interrupted

    def _on_rollout_start(self) -> None:
        config = self._config
        if self._validation_due():
            self._record(self._curve_games)
        elif self._passed(config.save_interval) or self._passed(config.checkpoint_interval):
            self._record(games=0)
        self._state.begin_rollout()

    def _on_rollout_end(self) -> None:
        self._state.rollout_start = None

    def _on_training_end(self) -> None:
        start = self._state.rollout_start
        if self.interrupted and start is not None:
            self.model.num_timesteps, start = start, None
        self._history.rollout_start = start
        self.interrupted &= self.model.num_timesteps < self._config.total_timesteps
        due = self._curve_games if self._validation_due() else 0
        self._record(due if self.interrupted else self._config.eval_games)

    def _validation_due(self) -> bool:
        if self._config.eval_interval:
            return self._passed(self._config.eval_interval)
        tenth = -(-self._config.total_timesteps // _VALIDATIONS)
        early = (tenth >> halvings for halvings in range(1, _EARLY_HALVINGS + 1))
        before, now = self._history.steps, self.model.num_timesteps
        return self._passed(tenth) or any(before < step <= now for step in early)

    def _passed(self, interval: int | None) -> bool:
        """Whether a multiple of `interval` has gone by since the last record."""
        return interval is not None and (
            self.model.num_timesteps // interval > self._history.steps // interval
        )

    def _record(self, games: int) -> None:
        """Log and save the run, after validating it on that many games if there are any."""
        steps, history, logger = self.model.num_timesteps, self._history, self.logger
        if steps > history.steps:
            logger.record("time/fps", (steps - history.steps) / (time.perf_counter() - self._clock))
        if games_played := self.model.ep_info_buffer:
            logger.record("rollout/mean_shots", fmean(game["l"] for game in games_played))
        if self._config.opponent and self.model.ep_success_buffer:
            logger.record("rollout/win_rate", fmean(self.model.ep_success_buffer))
        if self._passed(self._config.checkpoint_interval):
            self._save_checkpoint(step_name(steps))
        if games:
            self._validate(games)
        if games or steps > history.steps:
            logger.dump(steps)
        history.steps = steps
        self._save()
        self._clock = time.perf_counter()

    def _validate(self, games: int) -> None:
        agent = self._trainee.agent
        result = validate(agent, self._plan, games, self.model.num_timesteps)
        if self._config.opponent:
            rated = self._past.rated(self._history.curve) if self._past else []
            result, by_opponent = validate_duels(result, agent, self._plan, games, rated)
            self.logger.record("eval/win_rate", result.win_rate)
            self.logger.record("eval/rating", result.rating)
            for name, rate in by_opponent.items():
                self.logger.record(f"eval/win_rate_against/{name}", rate)
        # A run that a callback ends between measurements must resume with the same pool.
        finished = result.steps >= self._config.total_timesteps
        if (
            self._past
            and self._history.rollout_start is None
            and (finished or self._validation_due())
        ):
            self._past.add(result.steps, self._write_checkpoint)
        self._history.curve.append(result)
        self.logger.record("eval/mean_shots", result.mean_shots)
        if result.mean_return is not None:
            self.logger.record("eval/mean_return", result.mean_return)
        self._progress.note(f"{result.steps:,} steps: {result.describe()}")
        # An untrained network is never the best, or a run that stops early would load as one.
        if result is self._history.best and (result.steps or self._plan.init_weights):
            self._save_checkpoint(BEST)

    def _save(self) -> None:
        self._save_checkpoint(LAST)
        save_or_defer(self._folder / RESUME, lambda path: self._state.save(path, self._history))

    def _save_checkpoint(self, name: str) -> None:
        save_or_defer(self._folder / name, self._write_checkpoint)

    def _write_checkpoint(self, path: Path) -> None:
        model, agent = self._trainee
        record = training_record(self._config, model.num_timesteps)
        Checkpoint.of(agent.network, record, agent.temperature).save(path)
