"""What a run needs from an algorithm, and the table of algorithms.

To add an algorithm, write a `Learner` and give it a line in `LEARNERS`. Its keys are a `Config`.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from stable_baselines3.common.base_class import BaseAlgorithm

from battleship_env import Shooter, View
from battleship_env.players import as_player

from ..networks.checkpoint import Checkpoint, save_checkpoint
from ..networks.memory_checkpoint import save_memory_checkpoint
from ..networks.network import Network
from ..networks.shooter import NetworkShooter
from .config.learners import NetworkConfig
from .dqn import MaskedDQN
from .imitation import Imitation
from .plan import Plan, Sources
from .ppo import OccupancyPPO
from .recurrent import MaskedRecurrentPPO
from .recurrent_setup import make_recurrent_ppo, plan_memory
from .starting import plan_network
from .vec_env import TrainingEnv


class Learner(ABC):
    """A stable-baselines3 model in its environment, with the way to play and save what it learns.

    The run calls `model.learn`, and stores `model.policy` and its optimiser for resuming.
    """

    model: BaseAlgorithm

    @abstractmethod
    def __init__(self, plan: Plan, seed: int) -> None:
        """Build the model. Torch is already seeded; `seed` is for the games."""

    @staticmethod
    @abstractmethod
    def complete(plan: Plan, sources: Sources, resumed: bool) -> Plan:
        """Check the network's keys, spell out their defaults, and load what they name.

        This is called before anything is written. A resumed run has its own weights.
        """

    @abstractmethod
    def agent(self) -> Shooter:
        """Return an agent that plays greedily with the present weights."""

    @abstractmethod
    def save_checkpoint(self, path: Path, training: dict[str, Any]) -> None:
        """Write a file that `load` turns into that agent. `training` says how it was made."""


class NetworkLearner(Learner):
    """Trains a `Network` in a `TrainingEnv`."""

    algorithm: ClassVar[Any]
    complete = staticmethod(plan_network)

    def __init__(self, plan: Plan, seed: int) -> None:
        config = plan.config
        assert isinstance(config, NetworkConfig)
        self.network = Network(
            config.rules, config.network, config.network_kwargs, config.observation_view
        )
        if plan.start:
            self.network.load_state_dict(plan.start.network.state_dict())
        # A network ignores planes beyond its own, so the games can be played in a teacher's view.
        duel = plan.teacher and as_player(plan.teacher, config.rules).observation_view is View.DUEL
        view = View.DUEL if duel else View(self.network.view)
        env = TrainingEnv(config, seed, plan.placer, plan.opponent, view)
        teacher = {} if plan.teacher is None else {"teacher": plan.teacher}
        self.model = self.algorithm(config, env, self.network, **teacher)

    def agent(self) -> Shooter:
        """Return an agent that plays greedily with the present weights."""
        return NetworkShooter(self.network, self.network.rules)

    def save_checkpoint(self, path: Path, training: dict[str, Any]) -> None:
        """Write the network as a checkpoint."""
        save_checkpoint(path, Checkpoint(self.network, training))


class _PPO(NetworkLearner):
    algorithm = OccupancyPPO


class _DQN(NetworkLearner):
    algorithm = MaskedDQN


class _Imitation(NetworkLearner):
    algorithm = Imitation


class _RecurrentPPO(Learner):
    model: MaskedRecurrentPPO
    complete = staticmethod(plan_memory)

    def __init__(self, plan: Plan, seed: int) -> None:
        self.model = make_recurrent_ppo(plan, seed)

    def agent(self) -> Any:
        return self.model.agent()

    def save_checkpoint(self, path: Path, training: dict[str, Any]) -> None:
        save_memory_checkpoint(path, self.model.agent(), training)


LEARNERS: dict[str, type[Learner]] = {
    "ppo": _PPO,
    "dqn": _DQN,
    "imitation": _Imitation,
    "league": _PPO,  # each of its rounds
    "recurrent-ppo": _RecurrentPPO,
}
