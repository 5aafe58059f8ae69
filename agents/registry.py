"""The built-in agents by name, and the checkpoints that names and paths stand for."""

import os
import re
from pathlib import Path

from battleship_env import InputError, Rules
from battleship_env.internal import (
    PRESETS,
    StrPath,
    describe_rules,
    equivalent_preset,
    is_shadowed,
    simplify,
    unknown,
    user_path,
)

from .support.importing import is_import_path

RUN_CHECKPOINTS = ("best.safetensors", "last.safetensors")
LEVELS = ("easy", "medium", "hard")
_SHIPPED = Path(__file__).parent / "shipped"
_LEARNED = ("dqn", "ppo", "student", "league")
_NAMES = ("random", "hunt", "parity", "density", "dqn", "ppo", "student", "expert", "league")
# A path of one of these names wins, since programs may have used it before the name was built in.
_YIELDING = ("student", "reference", *LEVELS)


def builtin_name(agent: object) -> str | None:
    """Return the built-in agent or level that `agent` spells, if any."""
    if not isinstance(agent, str) or (name := simplify(agent)) not in (*_NAMES, *_YIELDING):
        return None
    return None if name in _YIELDING and is_shadowed(agent, "agent") else name


def is_model_name(agent: object) -> bool:
    """Return whether `agent` has the form `llm:PROVIDER/MODEL`, and is not hidden by a path."""
    is_named = isinstance(agent, str) and re.fullmatch(r"llm:[^/\s]+/.+", agent)
    return bool(is_named) and not is_shadowed(str(agent), "agent")


def without_memory(agent: str) -> str:
    """Return an agent's name less the ending `+memory`, unless a file has that whole name."""
    name, _, ending = agent.rpartition("+")
    asks = name and simplify(ending) == "memory" and not is_shadowed(agent, "agent")
    return name if asks else agent


def builtin_names(rules: Rules) -> list[str]:
    """Return the built-in agents that were made for `rules`, weakest first."""
    return [name for name in _NAMES if name not in _LEARNED or _shipped(name, rules).is_file()]


def default_opponent(rules: Rules) -> str:
    """Return the strongest player for `rules`, or `density` if none is shipped."""
    return "league" if "league" in builtin_names(rules) else "density"


def level_agent(level: str, rules: Rules) -> str:
    """Return the built-in agent that plays at one of `LEVELS`."""
    if level == "hard":
        return "league" if "league" in builtin_names(rules) else "expert"
    return {"easy": "hunt", "medium": "density"}[level]


def find_checkpoint(agent: StrPath, rules: Rules) -> Path | None:
    """Return the file that `agent` names, or None for an agent that has no checkpoint."""
    if is_model_name(agent):
        return None
    name = builtin_name(agent)
    if name in LEVELS:
        name = level_agent(name, rules)
    if name in _LEARNED:
        return _nearest_shipped(name, rules)
    path = user_path(agent)
    if name is not None or (is_import_path(agent) and not path.exists()):
        return None
    if os.fspath(agent).strip() and path.is_dir():
        for file in RUN_CHECKPOINTS:
            if (path / file).is_file():
                return path / file
        raise InputError(f"{path} is not a run folder: it has no {' or '.join(RUN_CHECKPOINTS)}")
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"there is no checkpoint or run folder at {path}")
    raise InputError(unknown("agent", os.fspath(agent), (*_NAMES, *_YIELDING)))


def _shipped(name: str, rules: Rules) -> Path:
    return _SHIPPED / f"{name}-{equivalent_preset(rules)}.safetensors"


def _nearest_shipped(name: str, rules: Rules) -> Path:
    """Return the checkpoint of the preset most like `rules`, among those with as many ships."""

    def differences(preset: Rules) -> tuple[bool, ...]:
        # The weightiest comes first: the wrong `named_hits` costs a network over 10 shots a game.
        flags = ("named_hits", "has_volleys", "touching", "extra_shot")
        return tuple(getattr(preset, flag) != getattr(rules, flag) for flag in flags)

    shipped = [preset for preset in PRESETS.values() if _shipped(name, preset).is_file()]
    if fitting := [preset for preset in shipped if len(preset.fleet) == len(rules.fleet)]:
        return _shipped(name, min(fitting, key=differences))
    sizes = " or ".join(map(str, sorted({len(preset.fleet) for preset in shipped})))
    config = "imitation" if name == "student" else name
    raise InputError(
        f"no {name} is shipped for {describe_rules(rules)} rules: a network has weights for each "
        f"ship, and the shipped ones know fleets of {sizes} ships, not {len(rules.fleet)}. "
        f"Train one with `battleship train {config} rules=...`"
    )
