"""The network that a run starts from: a new one, or the one that `init_from` names."""

from dataclasses import replace
from typing import Any

from battleship_env import InputError, View
from battleship_env.internal import check_view, located

from ...loading import load
from ...networks.checkpoints import Checkpoint, carry_over, transfer
from ...networks.feed_forward import Network
from ...networks.options import memory_name, trunk_name
from ...networks.recurrent import RecurrentNetwork
from ...networks.rng import isolated_rng
from ...networks.shooters import checkpoint_of
from ..config import Config, OwnConfig, RecurrentConfig
from ..config.learners import RewardConfig
from ..plan import Plan, Sources


def new_network(config: Config) -> Any:
    """Return the `Network` or the `RecurrentNetwork` of a config, with random weights."""
    rules, view = config.rules, View(config.observation_view)
    if isinstance(config, RecurrentConfig):
        return RecurrentNetwork(
            rules, check_view(view, rules), config.network, config.network_kwargs
        )
    name = trunk_name(config.network)
    if view not in (View.BOARD, View.DUEL):
        raise InputError(
            f"the network {name} needs the board, which the view {view} does not show. The "
            "networks that work without it are gru, lstm, none and your own memory module, "
            "with `battleship train memory`"
        )
    network = Network(rules, name, config.network_kwargs, view)
    if not (network.has_heads or isinstance(config, OwnConfig)):
        raise InputError(
            f"the network {name} scores the cells itself, which serves only a Learner of your own; "
            f"{config.algorithm} needs (batch, channels, {rules.rows}, {rules.cols}) features"
        )
    return network


def plan_network(plan: Plan, sources: Sources, resumed: bool) -> Plan:
    """Return the plan with its network's keys in full, and with the weights of `init_from`."""
    config, start = plan.config, None
    if config.init_from and not resumed:
        start = _fit_to_config(_load_checkpoint(config.init_from, config, sources), config)
        config = _with_network(config, start)
        if isinstance(config, RewardConfig):
            config = config.starting_from(start.training)
    with isolated_rng():
        config = _with_network(config, Checkpoint.of(new_network(config)))
    return replace(plan, config=config, init_weights=start.weights if start else None)


def _with_network(config: Config, checkpoint: Checkpoint) -> Config:
    keys = {"network": checkpoint.trunk_name, "network_kwargs": checkpoint.options}
    return config.model_copy(update=keys | {"observation_view": checkpoint.view})


def _load_checkpoint(name: str, config: Config, sources: Sources) -> Checkpoint:
    """Return what `init_from` names, transferred to the run's rules if it has others."""
    source, recurrent = sources.find("init_from", name), isinstance(config, RecurrentConfig)
    if isinstance(source, str):
        source = load(source, config.rules, trust=sources.trust, memory=False)
    checkpoint = checkpoint_of(source)
    if checkpoint is None or checkpoint.recurrent != recurrent:
        kind = "recurrent network" if recurrent else "trained network of ours over the board"
        raise InputError(f"init_from must be a {kind}, and {name} is not one")
    return transfer(checkpoint, config.rules, name)


def _fit_to_config(checkpoint: Checkpoint, config: Config) -> Checkpoint:
    """Carry the weights over to the network and the view that the config sets, or refuse them."""
    own_name, own_view, options = checkpoint.trunk_name, checkpoint.view, checkpoint.options
    given = config.model_dump(include={"network", "observation_view"}, exclude_unset=True)
    name, view = given.get("network", own_name), given.get("observation_view", own_view)
    if options | config.network_kwargs == options:
        if not checkpoint.recurrent:
            with located(f"init_from {config.init_from}"):
                return carry_over(checkpoint, trunk=name, view=view)
        if (memory_name(name), view) == (own_name, own_view):
            return checkpoint
    raise InputError(
        f"init_from has the network {own_name} {options} on the view {own_view}, but the config "
        f"asks for {name} {config.network_kwargs} on {view}"
    )
