"""From a plan to an algorithm in its environment. A new algorithm gets its case here."""

from typing import Any, NamedTuple

import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from battleship_env import View
from battleship_env.internal import Player

from ...networks.shooters import NetworkShooter, RecurrentShooter
from ..config import DQNConfig, ImitationConfig, OwnConfig, PPOConfig, RecurrentConfig
from ..envs.labelled import TrainingEnv
from ..envs.sb3_env import make_sb3_env
from ..plan import Plan
from .dqn import MaskedDQN
from .imitation import Imitation
from .initial_network import new_network
from .own import OwnAlgorithm
from .ppo import PPO
from .recurrent import RecurrentPPO
from .whole_games import WholeGamePPO


class Trainee(NamedTuple):
    """All that a run asks of an algorithm.

    Attributes:
        model: The run calls its `learn`, and stores its `policy` with the optimiser for resuming.
        agent: Plays the network being trained. The run validates it and saves it as checkpoints.
    """

    model: BaseAlgorithm
    agent: NetworkShooter | RecurrentShooter


def build_trainee(plan: Plan, opponent: Player | None, seed: int) -> Trainee:
    """Build the network, the games and the algorithm. Torch is seeded; `seed` is for the games."""
    config, network = plan.config, new_network(plan.config)
    if plan.init_weights:
        network.load_state_dict({key: torch.asarray(v) for key, v in plan.init_weights.items()})
    if isinstance(config, RecurrentConfig):
        return _recurrent_trainee(config, plan, network, seed)
    if isinstance(config, OwnConfig):
        return Trainee(OwnAlgorithm(plan, network, opponent, seed), NetworkShooter(network))
    assert isinstance(config, PPOConfig | DQNConfig | ImitationConfig)
    # A network ignores planes beyond its own, so the games can be played in a teacher's view.
    duel = plan.teacher and plan.teacher.observation_view is View.DUEL
    env = TrainingEnv(config, seed, plan.placer, opponent, View.DUEL if duel else network.view)
    agent = NetworkShooter(network, config.rules)
    if isinstance(config, PPOConfig):
        return Trainee(PPO(config, env, network), agent)
    if isinstance(config, DQNConfig):
        return Trainee(MaskedDQN(config, env, network), agent)
    assert plan.teacher is not None
    return Trainee(Imitation(config, env, network, plan.teacher), agent)


def _recurrent_trainee(config: RecurrentConfig, plan: Plan, network: Any, seed: int) -> Trainee:
    env = make_sb3_env(
        config.n_envs,
        config.rules,
        seed=seed,
        placement=plan.placer or "uniform",
        observation_view=network.view,
        rewards={"hit": config.hit_reward, "miss": config.miss_reward, "win": config.win_reward},
        max_steps=config.rules.cells,  # which only repeated shots can reach
    )
    model = (RecurrentPPO if config.n_steps else WholeGamePPO)(config, env, network)
    return Trainee(model, RecurrentShooter(network, config.play_temperature))
