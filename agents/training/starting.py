"""The network that a run starts from: a new one, or the one that `init_from` names."""

import json
from dataclasses import replace

import torch

from battleship_env.errors import InputError
from battleship_env.rules import check_same_rules

from ..loading import find_checkpoint
from ..networks.checkpoint import Checkpoint, load_checkpoint
from ..networks.network import Network, trunk_name, trunk_options
from .config import Config
from .config.learners import RewardConfig
from .plan import Plan, Sources


def plan_network(plan: Plan, sources: Sources, resumed: bool) -> Plan:
    """Return the plan with its network spelled out, and with the weights of `init_from`."""
    config, start = plan.config, None
    name, options = trunk_name(config.network), config.network_kwargs
    json.dumps(options, allow_nan=False)  # refuses now what a checkpoint could not store
    with torch.random.fork_rng(devices=[]):  # making a network draws its first weights
        if config.init_from and not resumed:
            start = _starting_point(config, sources)
            options = start.network.options | options
            if (start.network.trunk_name, name) == ("placement", "adaptive"):
                start = _made_adaptive(start)
            if (name, options) != (start.network.trunk_name, start.network.options):
                raise InputError(
                    f"init_from has the network {start.network.trunk_name} "
                    f"{start.network.options}, but the config asks for {name} "
                    f"{config.network_kwargs}"
                )
        options = trunk_options(name, options, config.rules)
        Network(config.rules, name, options)
    config = config.model_copy(update={"network": name, "network_kwargs": options})
    if start and isinstance(config, RewardConfig):
        config = config.starting_from(start.training)
    return replace(plan, config=config, start=start)


def _starting_point(config: Config, sources: Sources) -> Checkpoint:
    assert config.init_from is not None
    source = sources.find("init_from", config.init_from)
    if isinstance(source, str) and (path := find_checkpoint(source, config.rules)):
        start = load_checkpoint(path, trust=sources.trust)
    # An agent has its network as an attribute, and a stable-baselines3 model on its policy.
    elif isinstance(own := getattr(getattr(source, "policy", source), "network", None), Network):
        start = Checkpoint(own)
    else:
        raise InputError(f"init_from must be a trained network, and {config.init_from} is not one")
    check_same_rules(config.init_from, start.network.rules, config.rules)
    return start


def _made_adaptive(start: Checkpoint) -> Checkpoint:
    """Move a placement network's weights into an adaptive one, which then plays as it did."""
    network = Network(start.network.rules, "adaptive", start.network.options)
    network.load_state_dict(start.network.state_dict(), strict=False)
    return replace(start, network=network)
