"""From a `MemoryConfig` to a model that is ready to learn."""

import json
from dataclasses import replace
from typing import cast

import torch

from battleship_env.errors import InputError
from battleship_env.views import as_view, check_view

from ..loading import load
from ..networks.checkpoint import Checkpoint
from ..networks.memory import MemoryNetwork, memory_name, memory_options
from ..networks.network import Network
from .config import MemoryConfig
from .plan import Plan, Sources
from .recurrent import MaskedRecurrentPPO
from .sb3_env import make_sb3_env


def plan_memory(plan: Plan, sources: Sources, resumed: bool) -> Plan:
    """Return the plan with its network spelled out, and with the weights of `init_from`."""
    config, start = cast("MemoryConfig", plan.config), None
    name, options = memory_name(config.network), config.network_kwargs
    view = check_view(as_view(config.observation_view), config.rules)
    json.dumps(options, allow_nan=False)  # refuses now what a checkpoint could not store
    if config.init_from and not resumed:
        source = sources.find("init_from", config.init_from)
        network = getattr(load(source, config.rules, trust=sources.trust), "network", None)
        if not isinstance(network, MemoryNetwork):
            raise InputError(f"init_from must be a recurrent network, unlike {config.init_from}")
        options = network.options | options
        own = network.memory_name, network.options, network.view.value
        if own != (name, options, config.observation_view):
            raise InputError(
                f"init_from has the network {own[0]} {own[1]} on the view {own[2]}, but the config "
                f"asks for {name} {config.network_kwargs} on {config.observation_view}"
            )
        start = Checkpoint(cast("Network", network))  # only its weights are read
    options = memory_options(name, options)
    with torch.random.fork_rng(devices=[]):  # making a network draws its first weights
        MemoryNetwork(config.rules, view, name, options)
    config = config.model_copy(update={"network": name, "network_kwargs": options})
    return replace(plan, config=config, start=start)


def make_recurrent_ppo(plan: Plan, seed: int) -> MaskedRecurrentPPO:
    """Return the model in its environment. `seed` is for the games."""
    config = cast("MemoryConfig", plan.config)
    view = as_view(config.observation_view)
    network = MemoryNetwork(config.rules, view, config.network, config.network_kwargs)
    if plan.start:
        network.load_state_dict(plan.start.network.state_dict())
    env = make_sb3_env(
        config.n_envs,
        config.rules,
        seed=seed,
        placement=plan.placer or "uniform",
        observation_view=view,
        rewards={"hit": config.hit_reward, "miss": config.miss_reward, "win": config.win_reward},
        max_steps=config.rules.cells,  # which only repeated shots can reach
    )
    return MaskedRecurrentPPO(config, env, network)
