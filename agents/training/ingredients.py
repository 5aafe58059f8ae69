"""Everything that a config names and that must be loaded or checked before a run begins."""

import json
from dataclasses import dataclass, replace

import torch

from battleship_env import Placer, Shooter
from battleship_env.dealing import uniform_placer
from battleship_env.errors import InputError
from battleship_env.rules import check_same_rules

from ..loading import find_checkpoint, load, load_placer
from ..networks.checkpoint import Checkpoint, load_checkpoint
from ..networks.network import Network, trunk_name, trunk_options
from .config import Config
from .run_folder import RESUME, changes_on_resume, folder_of, stored_config


@dataclass(frozen=True)
class Ingredients:
    """A complete config and the objects that it names. It can be sent to another machine."""

    config: Config
    start: Checkpoint | None = None
    placer: Placer | None = None
    opponent: Shooter | None = None
    changes: tuple[str, ...] = ()


def gather(config: Config, *, stored: Config | None = None, trust: bool = False) -> Ingredients:
    """Load what a config names, and spell out its network. Nothing is written.

    `stored` is the config of the run being resumed, if one is.
    """
    rules = config.rules
    uniform_placer(rules)
    if config.device == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but this build of torch finds no GPU")
    name, options, start = trunk_name(config.network), config.network_kwargs, None
    json.dumps(options, allow_nan=False)  # refuses now what a checkpoint could not store
    if stored and config.init_from and (folder_of(config) / RESUME).exists():
        options = stored.network_kwargs | options
    elif config.init_from:
        start = _starting_point(config, trust)
        options = start.network.options | options
        if (start.network.trunk_name, name) == ("placement", "adaptive"):
            start = _made_adaptive(start)
        if (name, options) != (start.network.trunk_name, start.network.options):
            raise InputError(
                f"init_from has the network {start.network.trunk_name} {start.network.options}, "
                f"but the config asks for {name} {config.network_kwargs}"
            )
    update = {"network": name, "network_kwargs": trunk_options(name, options, rules)}
    config = config.model_copy(update=update)
    changes = changes_on_resume(stored, config) if stored else []
    with torch.random.fork_rng(devices=[]):
        Network(rules, name, config.network_kwargs)
    return Ingredients(
        config,
        start,
        load_placer(config.placement, rules, trust=trust) if config.placement else None,
        load(config.opponent, rules, trust=trust) if config.opponent else None,
        tuple(changes),
    )


def prepare(config: Config, *, resume: bool = False, trust: bool = False) -> Ingredients:
    """Check that a run may begin or resume in its folder, and gather its ingredients."""
    return gather(config, stored=stored_config(folder_of(config), resume=resume), trust=trust)


def _starting_point(config: Config, trust: bool) -> Checkpoint:
    assert config.init_from is not None
    path = find_checkpoint(config.init_from, config.rules)
    if path is None:
        raise InputError(f"init_from must be a trained network, and {config.init_from} is not one")
    start = load_checkpoint(path, trust=trust)
    check_same_rules(config.init_from, start.network.rules, config.rules)
    return start


def _made_adaptive(start: Checkpoint) -> Checkpoint:
    """Move a placement network's weights into an adaptive one, which then plays as it did."""
    with torch.random.fork_rng(devices=[]):
        network = Network(start.network.rules, "adaptive", start.network.options)
    network.load_state_dict(start.network.state_dict(), strict=False)
    return replace(start, network=network)
