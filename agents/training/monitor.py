"""Watching a run: measuring it on held-out games, saving it, and logging it."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from stable_baselines3.common.callbacks import BaseCallback

from battleship_env.players.player import as_player

from ..networks.checkpoints import Checkpoint
from ..support.terminal import Progress
from .algorithms.learner import Learner
from .envs.opponents import PastCheckpoints
from .plan import Plan
from .resume_state import RunHistory, Validation, save_state, training_record
from .run_folder import BEST, LAST, RESUME, folder_of, save_past_readers, step_name
from .validation import measure_duels, measure_shots

_MEASUREMENTS = 10
_EARLY_HALVINGS = 3  # most of the learning is over before the first tenth is


class Monitor(BaseCallback):
    """Does its work between updates, when the weights and the step count agree.

    Events are logged before the state of that step is saved, so that a kill loses none.
    """

    def __init__(
        self,
        plan: Plan,
        learner: Learner,
        history: RunHistory,
        past: PastCheckpoints | None,
        progress: Progress,
        should_stop: Callable[[], bool],
    ) -> None:
        super().__init__()
        config = plan.config
        self._plan, self._config, self._folder = plan, config, folder_of(config)
        self._learner, self._history, self._past = learner, history, past
        self._progress, self._should_stop = progress, should_stop
        self._curve_games = min(config.curve_games or config.eval_games, config.eval_games)
        self._clock = time.perf_counter()
        self.interrupted = False
        history.face([config.placement, *config.opponents])
        if past:  # filled now, since the opponent may fire as soon as the games are dealt
            past.restore([score.steps for score in history.curve])
            if not past.members:
                past.add(history.steps, self._write_checkpoint)

    def _on_training_start(self) -> None:
        self.locals["curve"] = self._history.curve  # all callbacks share these variables
        self._save()
        if not (self._history.steps or self._history.curve):
            self._record(self._curve_games)

    def _on_step(self) -> bool:
        self._progress(self._config.n_envs)
        self.interrupted = self._should_stop()
        return not self.interrupted

    def _on_rollout_start(self) -> None:
        config = self._config
        if self._measurement_due():
            self._record(self._curve_games)
        elif self._passed(config.save_interval) or self._passed(config.checkpoint_interval):
            self._record(games=0)

    def _on_training_end(self) -> None:
        self.interrupted &= self.model.num_timesteps < self._config.total_timesteps
        self._record(0 if self.interrupted else self._config.eval_games)

    def _measurement_due(self) -> bool:
        if self._config.eval_interval:
            return self._passed(self._config.eval_interval)
        tenth = -(-self._config.total_timesteps // _MEASUREMENTS)
        early = (tenth >> halvings for halvings in range(1, _EARLY_HALVINGS + 1))
        before, now = self._history.steps, self.model.num_timesteps
        return self._passed(tenth) or any(before < step <= now for step in early)

    def _passed(self, interval: int | None) -> bool:
        """Whether a multiple of `interval` has gone by since the last record."""
        return interval is not None and (
            self.model.num_timesteps // interval > self._history.steps // interval
        )

    def _record(self, games: int) -> None:
        """Save the run and log it, after measuring it on that many games if there are any."""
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
            self._measure(games)
        history.steps = steps
        logger.dump(steps)
        self._save()
        self._clock = time.perf_counter()

    def _measure(self, games: int) -> None:
        agent = as_player(self._learner.agent, self._config.rules, "the network")
        score = Validation(self.model.num_timesteps, *measure_shots(agent, self._plan, games))
        if self._config.opponent:
            rated = self._past.rated(self._history.curve) if self._past else []
            score, by_opponent = measure_duels(score, agent, self._plan, games, rated)
            self.logger.record("eval/win_rate", score.win_rate)
            self.logger.record("eval/rating", score.rating)
            for name, rate in by_opponent.items():
                self.logger.record(f"eval/win_rate_against/{name}", rate)
        if self._past:
            self._past.add(score.steps, self._write_checkpoint)
        self._history.curve.append(score)
        self.logger.record("eval/mean_shots", score.mean_shots)
        self._progress.note(f"{score.steps:,} steps: {score.describe()}")
        # An untrained network is never the best, or a run that stops early would load as one.
        if score is self._history.best and (score.steps or self._plan.init_weights):
            self._save_checkpoint(BEST)

    def _save(self) -> None:
        self._save_checkpoint(LAST)
        history, policy = self._history, self.model.policy
        save_past_readers(self._folder / RESUME, lambda path: save_state(path, history, policy))

    def _save_checkpoint(self, name: str) -> None:
        save_past_readers(self._folder / name, self._write_checkpoint)

    def _write_checkpoint(self, path: Path) -> None:
        agent, record = (
            self._learner.agent,
            training_record(self._config, self._learner.model.num_timesteps),
        )
        Checkpoint.of(agent.network, record, agent.temperature).save(path)
