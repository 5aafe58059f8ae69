"""The network that a run starts from: a new one, or the one that `init_from` names."""

import json
from dataclasses import replace

import torch

from battleship_env import InputError, View

from ..networks.checkpoint import Checkpoint, load_checkpoint, moved_network
from ..networks.network import Network, carry_over
from ..networks.options import trunk_name, trunk_options
from ..roster import find_checkpoint
from .config import Config
from .config.learners import RewardConfig
from .plan import Plan, Sources


def plan_network(plan: Plan, sources: Sources, resumed: bool) -> Plan:
    """Return the plan with its network spelled out, and with the weights of `init_from`."""
    config, start = plan.config, None
    name, options = trunk_name(config.network), config.network_kwargs
    if (view := config.observation_view) not in (View.BOARD, View.DUEL):
        raise InputError(
            f"the network {name} needs the board, which the view {view} does not show. The "
            "networks that work without it are gru, lstm, none and your own memory module, "
            "with `battleship train memory`"
        )
    json.dumps(options, allow_nan=False)  # refuses now what a checkpoint could not store
    with torch.random.fork_rng(devices=[]):  # making a network draws its first weights
        if config.init_from and not resumed:
            start = _fitted(_starting_point(config, sources), config)
            name, options = start.network.trunk_name, start.network.options
            config = config.model_copy(update={"observation_view": start.network.view})
        options = trunk_options(name, options, config.rules)
        Network(config.rules, name, options, config.observation_view)
    config = config.model_copy(update={"network": name, "network_kwargs": options})
    if start and isinstance(config, RewardConfig):
        config = config.starting_from(start.training)
    return replace(plan, config=config, start=start)


def _starting_point(config: Config, sources: Sources) -> Checkpoint:
    """Return what `init_from` names, moved to the run's rules if it was trained for others."""
    name, rules = config.init_from, config.rules
    assert name is not None
    source = sources.find("init_from", name)
    path = find_checkpoint(source, rules) if isinstance(source, str) else None
    if path and path.suffix.lower() != ".zip":
        return load_checkpoint(path, rules, trust=sources.trust, name=name)
    # An agent has its network as an attribute, and a stable-baselines3 model on its policy.
    network = getattr(getattr(source, "policy", source), "network", None)
    if not isinstance(network, Network):
        raise InputError(f"init_from must be a trained network of ours, and {name} is not one")
    return Checkpoint(moved_network(network, rules, name))


def _fitted(start: Checkpoint, config: Config) -> Checkpoint:
    """Carry the weights over to the network and the view, where the config sets them."""
    given, own = config.model_dump(exclude_unset=True), start.network
    if own.options | config.network_kwargs != own.options:
        raise InputError(
            f"init_from has the network {own.trunk_name} {own.options}, "
            f"but network_kwargs asks for {config.network_kwargs}"
        )
    try:
        network = carry_over(own, trunk=given.get("network"), view=given.get("observation_view"))
    except InputError as error:
        raise InputError(f"init_from {config.init_from}: {error}") from None
    return replace(start, network=network)
