"""Playing a model that a user trained with stock stable-baselines3 or sb3-contrib.

`sources` gets the policy out of a zip or a model, `statistics` finds how its observations were
normalised, `inputs` works out which view it reads and in what form, and `shooters` plays it.
"""

from pathlib import Path
from typing import Any

from battleship_env import Rules
from battleship_env.errors import is_ours
from battleship_env.rules import check_same_rules

from ..policy import BattleshipPolicy
from ..recurrent import RecurrentNetwork
from ..shooters import NetworkShooter, RecurrentShooter, SoftmaxAgent
from .normalization import Normalization, find_statistics
from .preprocessing import infer_preprocessor
from .shooters import SB3Policy, SB3Shooter, StatefulSB3Shooter
from .source import SourceModel, read_model, read_zip


def load_sb3(
    source: object,
    rules: Rules | None,
    seed: int | None,
    *,
    temperature: float | None = None,
    trust: bool = False,
    normalization: Normalization | None = None,
) -> SoftmaxAgent:
    """Return a frozen copy of a stock model as an agent. It plays masked, however it was trained.

    Args:
        source: The path of a `.zip`, or a model or a policy in memory.
        rules: The default is those that its observation space names, or else classic.
        seed: Seeds the chance that the agent uses when `act` is given no generator.
        temperature: Makes it sample its actions. By default it fires greedily.
        trust: Allows files, since reading one unpickles it.
        normalization: The `VecNormalize` that it was trained under, or the file that it saved.
    """
    trained = read_zip(source, trust) if isinstance(source, Path) else read_model(source)
    if is_ours(trained.policy) and not isinstance(trained.policy, BattleshipPolicy):
        return _from_our_run(trained, rules).with_sampling(temperature, seed)
    rules = rules or (trained.label.rules if trained.label else Rules())
    inputs = infer_preprocessor(trained, rules, find_statistics(trained, normalization, trust))
    policy = SB3Policy(trained.name, trained.policy, inputs)
    is_stateful = policy.state_size or not policy.view.has_planes
    agent = StatefulSB3Shooter(policy) if is_stateful else SB3Shooter(policy)
    return agent.with_sampling(temperature, seed)


def _from_our_run(trained: SourceModel, rules: Rules | None) -> SoftmaxAgent:
    """Play a model that a user's callback took from one of our own runs, as its checkpoint does."""
    network: Any = trained.policy.network
    check_same_rules(trained.name, network.rules, rules or network.rules)
    is_recurrent = isinstance(network, RecurrentNetwork)
    agent = RecurrentShooter(network) if is_recurrent else NetworkShooter(network, network.rules)
    if trained.config is not None:
        agent.training = {"config": trained.config.model_dump()}
    return agent
