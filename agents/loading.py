"""Turning what a user names into a shooter or a placer."""

import inspect
import math
import os
from pathlib import Path
from typing import Any

from battleship_env import Placer, Rules, Shooter
from battleship_env.dealing import uniform_placer
from battleship_env.errors import InputError, quote
from battleship_env.files import StrPath
from battleship_env.placers import as_placer
from battleship_env.reading import simplify, unknown
from battleship_env.rules import PRESETS, as_rules, check_same_rules, describe_rules, preset_name
from battleship_env.styles import STYLES

from .baselines import BASELINES
from .support.importing import import_callable
from .support.importing import is_import_path as is_import_path

_SHIPPED = Path(__file__).parent / "shipped"
_LEARNED = ("dqn", "ppo", "league")
_NAMES = (*BASELINES, *_LEARNED, "expert")
RUN_CHECKPOINTS = ("best.safetensors", "last.safetensors")


def load(
    agent: StrPath,
    rules: Rules | str | None = None,
    seed: int | None = None,
    *,
    temperature: float | None = None,
    trust: bool = False,
) -> Shooter:
    """Return a shooter.

    Args:
        agent: A built-in name, a checkpoint, a run folder (its best checkpoint), a
            stable-baselines3 `.zip`, or `module:factory`. The factory is given `rules` and `seed`
            if it has parameters of those names. To load a folder called `ppo`, write `./ppo`.
        rules: A `Rules` or a preset's name. The default is a checkpoint's own, or else classic.
        seed: Seeds the chance that the shooter uses when `act` is given no generator.
        temperature: Makes a network sample its shots; 0 is greedy. The default is the checkpoint's.
        trust: Allows files that can run code: a `.zip`, or a checkpoint of a user's own network.
    """
    wanted = None if rules is None else as_rules(rules)
    if temperature is not None and not 0 <= temperature < math.inf:
        raise InputError(f"temperature must be 0 or more, not {temperature}")
    if (path := find_checkpoint(agent, wanted or Rules())) is not None:
        from .networks import load_shooter

        return load_shooter(path, wanted, seed, temperature, trust)
    if temperature is not None:
        raise InputError(f"only a network has a temperature, and {agent} is not one")
    wanted = wanted or Rules()
    uniform_placer(wanted)  # refuses rules that cannot be played
    name = builtin_name(agent)
    if name == "expert":
        from .solver import ExpertShooter

        return ExpertShooter(wanted, seed)
    if name is not None:
        return BASELINES[name](wanted, seed)
    shooter = _call_factory(str(agent), wanted, seed)
    if not isinstance(shooter, Shooter):
        raise InputError(f"{agent} returned {quote(shooter)}, which has no act(observations, rng)")
    return _UserShooter(str(agent), shooter, wanted)


def load_placer(placement: str, rules: Rules, *, trust: bool = False) -> Placer:
    """Return the placer of a style's name, of `module:factory`, or of an agent that has one."""
    if simplify(placement) in STYLES:
        return as_placer(placement, rules)
    if is_import_path(placement):
        made = _call_factory(placement, rules, None)
    elif builtin_name(placement) or Path(placement).suffix or Path(placement).expanduser().exists():
        made = load(placement, rules, trust=trust)
    else:
        raise InputError(unknown("placement", placement, (*STYLES, "league")))
    placer = getattr(made, "placer", None) or made
    if not isinstance(placer, Placer):
        raise InputError(f"{placement} has no placer; it would place uniformly, as `uniform` does")
    return as_placer(placer, rules)


def builtin_names(rules: Rules) -> list[str]:
    """Return the built-in agents that play `rules`, weakest first."""
    return [name for name in _NAMES if name not in _LEARNED or _shipped(name, rules).is_file()]


def default_opponent(rules: Rules) -> str:
    """Return the strongest learned player for `rules`, or `density` if none is shipped."""
    return next(name for name in ("league", "ppo", "density") if name in builtin_names(rules))


def find_checkpoint(agent: StrPath, rules: Rules) -> Path | None:
    """Return the file that `agent` names, or None for a heuristic, the solver or a factory."""
    if (name := builtin_name(agent)) in _LEARNED:
        if not _shipped(name, rules).is_file():
            presets = [preset for preset in PRESETS if _shipped(name, PRESETS[preset]).is_file()]
            raise InputError(
                f"no {name} is shipped for {describe_rules(rules)} rules, only for "
                f"{', '.join(presets)}; train one with `battleship train {name} rules=...`"
            )
        return _shipped(name, rules)
    path = Path(agent).expanduser()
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
    raise InputError(unknown("agent", os.fspath(agent), _NAMES))


def builtin_name(agent: StrPath) -> str | None:
    """Return the built-in agent that `agent` spells, if any."""
    return simplify(agent) if isinstance(agent, str) and simplify(agent) in _NAMES else None


def _shipped(name: str, rules: Rules) -> Path:
    return _SHIPPED / f"{name}-{preset_name(rules)}.safetensors"


def _call_factory(path: str, rules: Rules, seed: int | None) -> object:
    factory = import_callable(path)
    try:
        accepted = inspect.signature(factory).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        offered = {"rules": rules, "seed": seed}
        return factory(**{key: offered[key] for key in offered if takes_any or key in accepted})
    except Exception as error:
        raise InputError(f"{path} failed: {type(error).__name__}: {error}") from error


class _UserShooter:
    """A user's shooter, given the `rules` that ours have, and named when it fails."""

    def __init__(self, name: str, shooter: Shooter, rules: Rules) -> None:
        if isinstance(own := getattr(shooter, "rules", None), Rules):
            check_same_rules(name, own, rules)
        self._name, self._shooter, self.rules = name, shooter, rules

    def act(self, observations: Any, rng: Any = None) -> Any:
        try:
            return self._shooter.act(observations, rng=rng)
        except Exception as error:
            raise InputError(f"{self._name} failed: {type(error).__name__}: {error}") from error

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._shooter, name)
