"""Playing a model that a user trained with stable-baselines3 (SB3) or sb3-contrib.

`source` gets the policy out of a zip or a model, `preprocessing` works out which view it reads and
what its wrappers did to that, and `shooters` plays it.
"""

from pathlib import Path
from typing import Any

from battleship_env import Rules
from battleship_env.internal import check_same_rules, is_ours

from ..policy import BattleshipPolicy
from ..recurrent import RecurrentNetwork
from ..shooters import NetworkShooter, RecurrentShooter, SoftmaxAgent
from .preprocessing import infer_preprocessor
from .shooters import SB3Policy, SB3Shooter, StatefulSB3Shooter
from .source import read_model, read_zip


def load_sb3(
    source: object,
    rules: Rules | None,
    seed: int | None,
    temperature: float | None = None,
    trust: bool = False,
    normalization: object = None,
) -> SoftmaxAgent:
    """Return a frozen copy of a zip, a model or a policy as an agent. See `load` for the rest."""
    model = read_zip(source, trust) if isinstance(source, Path) else read_model(source)
    agent: SoftmaxAgent
    if is_ours(model.policy) and not isinstance(model.policy, BattleshipPolicy):
        # A user's callback took it from one of our runs, so it plays as that run's checkpoint does.
        network: Any = model.policy.network
        check_same_rules(model.name, network.rules, rules or network.rules)
        is_recurrent = isinstance(network, RecurrentNetwork)
        agent = RecurrentShooter(network) if is_recurrent else NetworkShooter(network)
        if is_ours(config := model.attributes.get("config")):
            agent.training = {"config": config.model_dump(by_alias=True)}  # type: ignore[union-attr]
    else:
        rules = rules or (model.tag.rules if model.tag else Rules())
        inputs = infer_preprocessor(model, rules, model.statistics(normalization, trust))
        policy = SB3Policy(model.name, model.policy, inputs)
        is_stateful = policy.state_size or not policy.view.has_planes
        agent = StatefulSB3Shooter(policy) if is_stateful else SB3Shooter(policy)
    return agent.with_sampling(temperature, seed)
