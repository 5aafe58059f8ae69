"""One training run, from its ingredients to its folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from ..networks.network import Network
from ..support.seeds import Purpose, draw_seed, stream
from ..support.terminal import progress_bar
from .config import Config, DQNConfig, PPOConfig
from .dqn import MaskedDQN
from .ingredients import Ingredients
from .interrupts import StoppedError
from .monitor import Monitor
from .ppo import OccupancyPPO
from .run_folder import RESUME, claim
from .state import History, read_history, restore_policy
from .vec_env import TrainingEnv


@contextmanager
def torch_session(threads: int, seed: int) -> Iterator[None]:
    """Seed and tune torch for the length of a run, and then put back what it had."""
    # glibc hands freed memory back to the system until it has seen one large block come and go.
    # Without this, every minibatch would fault its activations' pages in again.
    np.empty(30 << 20, np.uint8)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    # A confident softmax makes denormal numbers, which CPUs multiply very slowly.
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


def make_model(config: Config, env: TrainingEnv, network: Network) -> OccupancyPPO | MaskedDQN:
    """Return the algorithm that a config asks for."""
    model: OccupancyPPO | MaskedDQN
    if isinstance(config, DQNConfig):
        model = MaskedDQN(config, env, network)
    else:
        assert isinstance(config, PPOConfig)
        model = OccupancyPPO(config, env, network)
    model.set_logger(Logger(None, []))
    return model


def train(
    ingredients: Ingredients,
    *,
    resume: bool = False,
    should_stop: Callable[[], object] = bool,
    label: str | None = None,
) -> History:
    """Train until `total_timesteps`, or until `should_stop()`, which raises `StoppedError`.

    A progress bar is shown if it is given a `label`.
    """
    config = ingredients.config
    with claim(config, resume=resume) as folder:
        state = folder / RESUME
        history = read_history(state) if state.exists() else History()
        if history.steps >= config.total_timesteps:
            return history
        # The step count is part of the seed, so a resumed run goes on to new games.
        rng = stream(Purpose.TRAINING, config.seed, history.steps)
        with (
            torch_session(config.threads, draw_seed(rng)),
            progress_bar(
                label or "", config.total_timesteps, done=history.steps, show=bool(label)
            ) as progress,
        ):
            network = Network(config.rules, config.network, config.network_kwargs)
            if ingredients.start:
                network.load_state_dict(ingredients.start.network.state_dict())
            env = TrainingEnv(config, draw_seed(rng), ingredients.placer, ingredients.opponent)
            model = make_model(config, env, network)
            if state.exists():
                restore_policy(state, model.policy)
            model.num_timesteps = history.steps
            model.learn(
                config.total_timesteps - history.steps,
                Monitor(ingredients, network, history, progress, should_stop),
                log_interval=None,  # type: ignore[arg-type]
                reset_num_timesteps=False,
            )
    if history.steps < config.total_timesteps:
        raise StoppedError(f"Stopped and saved at step {history.steps:,}")
    return history
