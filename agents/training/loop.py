"""Training one learner in its folder, from its first step or from where it was saved."""

from collections.abc import Callable
from dataclasses import replace

from ..support.seeds import Purpose, draw_seed, stream
from ..support.terminal import progress_bar
from .callbacks import UserCallbacks
from .events import open_log
from .interrupts import StoppedError
from .learners import LEARNERS
from .monitor import Monitor
from .opponents import PastCheckpoints, one_opponent
from .plan import Plan
from .process import check_device, torch_session
from .run_folder import RESUME, claim
from .state import History, read_history, restore_policy


def learn(
    plan: Plan,
    *,
    resume: bool = False,
    callbacks: UserCallbacks | None = None,
    should_stop: Callable[[], bool] = bool,
    label: str | None = None,
) -> History:
    """Train until `total_timesteps`, or until a callback ends the run.

    If `should_stop()` comes first, the run is saved and `StoppedError` is raised. A progress bar is
    shown if it is given a `label`.
    """
    config, callbacks = plan.config, callbacks or UserCallbacks(None)
    on_gpu = check_device(config)
    with claim(config, resume=resume) as folder:
        state = folder / RESUME
        history = read_history(state) if state.exists() else History()
        if history.steps >= config.total_timesteps:
            return history
        # The step count is part of the seed, so a resumed run goes on to new games.
        rng = stream(Purpose.TRAINING, config.seed, history.steps)
        with (
            torch_session(config.threads, draw_seed(rng), on_gpu=on_gpu),
            open_log(config, "eval/win_rate" if config.opponent else "eval/mean_shots") as logger,
            progress_bar(
                label or "", config.total_timesteps, done=history.steps, show=bool(label)
            ) as progress,
        ):
            past = PastCheckpoints(plan) if plan.self_play else None
            plan = replace(plan, opponent=one_opponent(plan, past))
            learner = LEARNERS[config.algorithm](plan, draw_seed(rng))
            model = learner.model
            if state.exists():
                restore_policy(state, model.policy)
            model.num_timesteps = history.steps
            model.set_logger(logger)
            monitor = Monitor(plan, learner, history, past, progress, should_stop)
            model.learn(
                config.total_timesteps - history.steps,
                [monitor, callbacks],
                log_interval=None,  # type: ignore[arg-type]
                reset_num_timesteps=False,
            )
    if monitor.interrupted:
        raise StoppedError(f"Stopped and saved at step {history.steps:,}")
    return history
