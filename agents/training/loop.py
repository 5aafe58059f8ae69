"""Training one learner in its folder, from its first step or from where it was saved."""

from contextlib import ExitStack

import torch

from ..networks.rng import isolated_rng
from ..support.importing import is_import_path
from ..support.seeds import Purpose, draw_seed, stream
from ..support.terminal import progress_bar
from .algorithms.learner import make_learner
from .callbacks import Controls
from .envs.opponents import PastCheckpoints, one_opponent
from .interrupts import StoppedError
from .monitor import Monitor
from .plan import Plan
from .process import choose_device, torch_session
from .resume_state import RunHistory, read_history, restore_policy
from .run_folder import RESUME, claim
from .tensorboard_log import open_log


def learn(plan: Plan, controls: Controls, *, resume: bool, label: str = "Training") -> RunHistory:
    """Train until `total_timesteps`, or until the `controls` end the run."""
    config, total = plan.config, plan.config.total_timesteps
    gpus = [torch.cuda.current_device()] if choose_device(config) == "cuda" else []
    metric = "eval/win_rate" if config.opponent else "eval/mean_shots"
    with claim(config, resume=resume) as folder:
        state = folder / RESUME
        history = read_history(state) if state.exists() else RunHistory()
        if history.steps >= total:
            return history
        # The step count is part of the seed, so a resumed run goes on to new games.
        rng = stream(Purpose.TRAINING, config.seed, history.steps)
        with (
            torch_session(config.threads),
            open_log(config, metric, history.first_unsaved_step if resume else None) as logger,
            progress_bar(label, total, done=history.steps, show=controls.progress) as progress,
            ExitStack() as global_rng,
        ):
            global_rng.enter_context(isolated_rng(draw_seed(rng), gpus))
            past = PastCheckpoints(plan) if plan.self_play else None
            learner = make_learner(plan, one_opponent(plan, past), draw_seed(rng))
            if gpus:
                torch.cuda.manual_seed(torch.initial_seed())
            # From here on only a user's network, as with dropout, draws from the global generator.
            if not is_import_path(config.network):
                global_rng.close()
            model = learner.model
            if state.exists():
                restore_policy(state, model.policy)
            model.num_timesteps = history.steps
            model.set_logger(logger)
            monitor = Monitor(plan, learner, history, past, progress, controls.should_stop)
            model.learn(
                total - history.steps,
                [monitor, controls.callbacks],
                log_interval=None,  # type: ignore[arg-type]
                reset_num_timesteps=False,
            )
    if monitor.interrupted:
        raise StoppedError(f"Stopped and saved at step {history.steps:,}")
    return history
