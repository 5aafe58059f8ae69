"""Turning what a user names or hands over into an agent or a placer."""

import inspect
import os
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeGuard, cast

from battleship_env import InputError, Placer, Rules, Shooter
from battleship_env.internal import (
    STYLES,
    Agent,
    Between,
    FixedPlacer,
    Player,
    RulesLike,
    Seed,
    StrPath,
    as_placer,
    as_player,
    as_rules,
    check_same_rules,
    checked,
    is_agent,
    quote,
    read_layout,
    simplify,
    uniform_placer,
    unknown,
    user_code,
    user_path,
)

from .baselines import BASELINES
from .networks import load_shooter
from .registry import (
    LEVELS,
    builtin_name,
    find_checkpoint,
    is_model_name,
    level_agent,
    without_memory,
)
from .support.importing import import_callable, is_import_path
from .text_agent import TextAgent

# The expert's scores halve with each twentieth of a shot lost, and a cell that is likelier by a
# factor e saves nearly half a shot.
_EXPERT_SHARPNESS = 6.0
_AGENT_SUFFIXES = (".safetensors", ".zip")


class SB3Model(Protocol):
    """A stable-baselines3 model or policy, described without importing torch."""

    def predict(self, *args: Any, **kwargs: Any) -> Any:
        """Return actions and a state."""


AgentLike = StrPath | Agent | SB3Model
PlacementLike = AgentLike | Placer


@checked
def load(
    agent: AgentLike,
    rules: RulesLike | None = None,
    seed: Seed | None = None,
    *,
    temperature: Annotated[float, Between(0)] | None = None,
    trust: bool = False,
    normalization: Any = None,
    memory: bool | None = None,
) -> Shooter:
    """Return an agent that is ready to play.

    Args:
        agent: A built-in name, a checkpoint, a run folder (its best checkpoint), `module:factory`,
            `llm:PROVIDER/MODEL`, an agent object, or a stable-baselines3 model, in memory or as a
            `.zip`. A factory is given `rules` and `seed` if it has parameters of those names. To
            load a folder called `ppo`, write `./ppo`.
        rules: A preset's name, a `Rules`, a mapping of its fields or a file. The default is the
            agent's own, or else classic.
        seed: Seeds the chance that the agent uses when `act` is given no generator.
        temperature: Makes a network sample its shots; 0 is greedy. The default is the checkpoint's.
        trust: Allows files that can run code: a `.zip`, or a checkpoint of a user's own network.
        normalization: The `VecNormalize` that a stable-baselines3 model was trained under, or the
            file that it was saved to.
        memory: Whether it learns its opponent from game to game, which any agent with `scores` can.
            The default is that a league does, and an agent object stays as it is. Ending a name
            with `+memory` also asks for it.
    """
    if isinstance(agent, str) and agent != (bare := without_memory(agent)):
        agent, memory = bare, memory is not False
    wanted, name = None if rules is None else as_rules(rules), name_of(agent)
    path = find_checkpoint(agent, wanted or Rules()) if _is_name(agent) else None
    loaded: Any = path or agent
    if path is None and not _is_sb3_model(agent):
        wanted = wanted or own_rules(agent, trust) or Rules()
        uniform_placer(wanted)  # refuses rules that cannot be played
        loaded = _make(name, wanted, seed) if _is_name(agent) else agent
    if _is_sb3_model(loaded) or (path and path.suffix.lower() == ".zip"):
        from .networks.sb3_import import load_sb3

        options = {"temperature": temperature, "trust": trust, "normalization": normalization}
        loaded = load_sb3(loaded, wanted, seed, **options)
    elif normalization is not None:
        raise InputError(
            f"only a stable-baselines3 model has a normalization, and {name} is not one"
        )
    elif path is not None:
        wanted = wanted or (Rules() if builtin_name(agent) else None)
        loaded = load_shooter(path, wanted, seed, temperature, trust, name=name)
        if memory is None:  # only a league's network comes with a placer
            memory = getattr(loaded, "placer", None) is not None
    elif temperature is not None or not builtin_name(agent):
        own_seed = None if _is_name(agent) else seed  # a factory has been given it already
        loaded = as_player(loaded, wanted or Rules(), name, memory=memory, seed=own_seed)
        loaded = loaded if temperature is None else _at_temperature(loaded, temperature, seed)
    return _with_memory(loaded, name, seed) if memory else cast("Shooter", loaded)


def load_player(agent: AgentLike, rules: Rules, name: str, *, trust: bool = False) -> Player:
    """Return what `load` does as a `Player`, which messages call `name`."""
    return as_player(load(agent, rules, trust=trust), rules, name)


def _at_temperature(player: Player, temperature: float, seed: int | None) -> Player:
    """Return a copy of a network agent that samples at `temperature`."""
    if not (hasattr(player, "with_sampling") and hasattr(player, "temperature")):
        raise InputError(f"only a network has a temperature, and {player.name} is not one")
    agent = player.with_sampling(temperature, seed)
    return as_player(agent, player.rules, player.name, memory=player.adapts, seed=seed)


def _with_memory(loaded: Any, name: str, seed: int | None) -> Shooter:
    """Return the agent with an opponent model, unless it adapts already."""
    from .opponent_model import AdaptingAgent

    player = as_player(loaded, loaded.rules, name)
    if player.adapts:
        return player
    if player.has_state or not player.has_scores:
        raise InputError(f"{name} cannot be given a memory: that takes `scores`, and no state")
    is_expert = type(player.agent).__name__ == "ExpertShooter"
    return AdaptingAgent(player, _EXPERT_SHARPNESS if is_expert else 1.0, seed)


def own_rules(agent: AgentLike, trust: bool) -> Rules | None:
    """Return the rules that an agent was made for, or None if it takes those that it is given."""
    agent = without_memory(agent) if isinstance(agent, str) else agent
    if _is_name(agent) and (builtin_name(agent) or not find_checkpoint(agent, Rules())):
        return None
    stored = _is_name(agent) or _is_sb3_model(agent)
    rules = getattr(load(agent, trust=trust) if stored else agent, "rules", None)
    return rules if isinstance(rules, Rules) else None


def load_placer(placement: PlacementLike, rules: Rules, *, trust: bool = False) -> Placer:
    """Return the placer of a style, of an agent, of a layout's file, or of `module:factory`."""
    made: Any = placement
    if isinstance(placement, str) and simplify(placement) in STYLES:
        return as_placer(placement, rules)
    if is_import_path(placement):
        made = _call_factory(str(placement), rules, None)
    elif _is_name(placement):
        path = user_path(placement)
        if not (builtin_name(placement) or path.suffix or path.exists()):
            raise InputError(unknown("placement", os.fspath(placement), (*STYLES, "league")))
        if not (builtin_name(placement) or path.is_dir() or _holds_agent(path)):
            return FixedPlacer(read_layout(path, rules))
        check_same_rules(os.fspath(placement), own_rules(placement, trust) or rules, rules)
        made = load(placement, rules, trust=trust)
    elif _is_sb3_model(placement):
        made = load(made, rules)
    placer = getattr(made, "placer", None) or made
    if is_agent(placer) and not hasattr(placer, "place"):
        raise InputError(
            f"{name_of(placement)} has no placer; it would place uniformly, as `uniform` does"
        )
    return as_placer(placer, rules)


def _is_name(agent: object) -> TypeGuard[StrPath]:
    return isinstance(agent, str | os.PathLike)


def name_of(agent: object) -> str:
    """Return what messages and tables call an agent that was given no name."""
    if _is_name(agent):
        return os.fspath(agent)
    if isinstance(agent, Player):
        return agent.name
    return agent.__name__ if isinstance(agent, type) else type(agent).__name__


def _is_sb3_model(agent: object) -> bool:
    return any(each.__module__.startswith("stable_baselines3.") for each in type(agent).__mro__)


def _holds_agent(path: Path) -> bool:
    """Tell a checkpoint of any name from a layout: it begins with its header's length, and `{`."""
    if path.suffix.lower() in _AGENT_SUFFIXES:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"


def _make(given: str, rules: Rules, seed: int | None) -> Any:
    """Return the language model, heuristic or solver of that name, or what that factory makes."""
    if is_model_name(given):
        from .language_model import InspectModel

        return TextAgent(InspectModel(given.removeprefix("llm:")), rules, seed=seed)
    if (name := builtin_name(given)) is None:
        if is_agent(made := _call_factory(given, rules, seed)) or _is_sb3_model(made):
            return made
        raise InputError(f"{given} returned {quote(made)}, which has no act(observations, rng)")
    name = level_agent(name, rules) if name in LEVELS else name
    if name == "expert":
        from .solver import ExpertShooter

        return ExpertShooter(rules, seed)
    if name == "reference":
        from .solver.reference import ReferenceShooter

        return as_player(ReferenceShooter(rules), rules, name)
    return BASELINES[name](rules, seed)


def _call_factory(path: str, rules: Rules, seed: int | None) -> Any:
    factory = import_callable(path)
    with user_code(path):
        accepted = inspect.signature(factory).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        offered = {"rules": rules, "seed": seed}
        return factory(**{key: offered[key] for key in offered if takes_any or key in accepted})
