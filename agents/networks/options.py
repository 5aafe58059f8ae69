"""The names and options of networks, as configs and checkpoints give them. It imports no torch."""

from collections.abc import Collection, Mapping
from typing import Any

from battleship_env import InputError, Rules
from battleship_env.internal import find_name, match_name, unknown, whole_number

from ..support.importing import is_import_path

TRUNK_DEFAULTS = {
    "placement": {"channels": 24, "layers": 3},
    "adaptive": {"channels": 24, "layers": 3},
    "conv": {"channels": 24, "layers": 4},
    "mlp": {"channels": 256, "layers": 2},
}
FUSED_TRUNKS = ("placement", "adaptive")
MAX_WEIGHTS = 50_000_000
_LIMITS = {"channels": 4096, "layers": 64}
MEMORY_NETWORK_OPTIONS = ("channels", "encoder", "blocks")
_MEMORY_MATRICES = {"gru": 7, "lstm": 9, "linear": 1, "none": 7}
"""The built-in memories, with the `channels` by `channels` matrices in a network around each."""


def trunk_name(name: str) -> str:
    """Return a built-in trunk's canonical name, or `module:Class` as it is."""
    return name if is_import_path(name) else match_name("network", name, TRUNK_DEFAULTS)


def memory_name(name: str) -> str:
    """Return a built-in memory module's canonical name, or `module:Class` as it is."""
    if find_name(name, TRUNK_DEFAULTS):
        raise InputError(
            f"the network {name} needs the board and has no memory. The networks that work here "
            f"are {', '.join(_MEMORY_MATRICES)}, and your own memory module as module:Class"
        )
    return name if is_import_path(name) else match_name("network", name, _MEMORY_MATRICES)


def view_name(view: str) -> str:
    """Return the canonical name of a view that a trunk can read."""
    return match_name("network's observation view", view, ("board", "duel"))


def trunk_options(name: str, options: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
    """Return a trunk's options with their defaults, so that no stored file depends on one."""
    if name not in TRUNK_DEFAULTS:
        return dict(options)
    _refuse_others(options, _LIMITS)
    full = {**TRUNK_DEFAULTS[name], **options}
    full = {key: whole_number(key, value, 1, _LIMITS[key]) for key, value in full.items()}
    channels, layers = full["channels"], full["layers"]
    first_layer = channels * rules.cells * (len(rules.fleet) + 13) if name == "mlp" else 0
    _check_size(first_layer + layers * channels**2 * (9 if name == "conv" else 1))
    return full


def memory_options(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Check a recurrent network's options. A user's memory module is given any others.

    Stored files may lack `encoder` and `blocks`, so their defaults, `dense` and 0, never change.
    """
    if name in _MEMORY_MATRICES:
        _refuse_others(options, MEMORY_NETWORK_OPTIONS)
    full = {"channels": 64, **options}
    full["channels"] = whole_number("channels", full["channels"], 1, _LIMITS["channels"])
    if "blocks" in full:
        full["blocks"] = whole_number("blocks", full["blocks"], 0, _LIMITS["layers"])
    if "encoder" in full and not is_import_path(full["encoder"]):
        full["encoder"] = match_name("encoder", full["encoder"], ("dense", "token"))
    _check_size((_MEMORY_MATRICES.get(name, 1) + full.get("blocks", 0)) * full["channels"] ** 2)
    return full


def import_paths(name: str, options: Mapping[str, Any]) -> list[str]:
    """Return the `module:Class` of each part of a network that is a user's own."""
    return [path for path in (name, options.get("encoder", "")) if is_import_path(path)]


def _refuse_others(options: Mapping[str, Any], known: Collection[str]) -> None:
    for key in options:
        if key not in known:
            raise InputError(unknown("network option", key, known))


def _check_size(weights: int) -> None:
    """Refuse a network before it is allocated, by the leading terms of its number of weights."""
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"a network of about {weights:,} weights is over the limit of {MAX_WEIGHTS:,}"
        )
