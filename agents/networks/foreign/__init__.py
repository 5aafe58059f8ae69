"""Playing a model that a user trained with stock stable-baselines3 or sb3-contrib.

`sources` gets the policy out of a zip or a model, `statistics` finds how its observations were
normalised, `inputs` works out which view it reads and in what form, and `shooters` plays it.
"""

from pathlib import Path
from typing import Any

from battleship_env import Rules
from battleship_env.errors import is_ours
from battleship_env.rules import check_same_rules

from ..memory import MemoryNetwork
from ..policy import BattleshipPolicy
from ..shooter import MemoryShooter, NetworkShooter, SoftmaxAgent
from .inputs import fit_inputs
from .shooters import StatefulStockShooter, StockPolicy, StockShooter
from .sources import Trained, read_model, read_zip
from .statistics import Normalization, find_statistics


def load_stock(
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
    inputs = fit_inputs(trained, rules, find_statistics(trained, normalization, trust))
    policy = StockPolicy(trained.name, trained.policy, inputs)
    is_stateful = policy.state_size or not policy.view.has_planes
    agent = StatefulStockShooter(policy) if is_stateful else StockShooter(policy)
    return agent.with_sampling(temperature, seed)


def _from_our_run(trained: Trained, rules: Rules | None) -> SoftmaxAgent:
    """Play a model that a user's callback took from one of our own runs, as its checkpoint does."""
    network: Any = trained.policy.network
    check_same_rules(trained.name, network.rules, rules or network.rules)
    is_recurrent = isinstance(network, MemoryNetwork)
    agent = MemoryShooter(network) if is_recurrent else NetworkShooter(network, network.rules)
    if trained.config is not None:
        agent.training = {"config": trained.config.model_dump()}
    return agent
