"""The names and options of networks, as configs and checkpoints give them."""

from collections.abc import Mapping
from typing import Any

from battleship_env import Rules
from battleship_env.errors import InputError
from battleship_env.reading import match_name, unknown, whole_number

from ..support.importing import is_import_path

DEFAULT_OPTIONS = {
    "placement": {"channels": 24, "layers": 3},
    "adaptive": {"channels": 24, "layers": 3},
    "conv": {"channels": 24, "layers": 4},
    "mlp": {"channels": 256, "layers": 2},
}
MAX_WEIGHTS = 50_000_000
_LIMITS = {"channels": 4096, "layers": 64}


def trunk_name(name: str) -> str:
    """Return a built-in trunk's proper name, or `module:Class` as it is."""
    return name if is_import_path(name) else match_name("network", name, DEFAULT_OPTIONS)


def view_name(view: str) -> str:
    """Return the proper name of a view that a network can read."""
    return match_name("network's observation view", view, ("board", "duel"))


def trunk_options(name: str, options: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
    """Return a trunk's options in full, so that no stored file depends on a default.

    A built-in trunk that is too large is refused without being allocated.
    """
    if name not in DEFAULT_OPTIONS:
        return dict(options)
    for key in options:
        if key not in _LIMITS:
            raise InputError(unknown("network option", key, _LIMITS))
    full = {
        key: whole_number(key, options.get(key, DEFAULT_OPTIONS[name][key]), 1, limit)
        for key, limit in _LIMITS.items()
    }
    channels, layers = full["channels"], full["layers"]
    # The leading terms, which are all that matter near the limit.
    weights = layers * channels**2 * (9 if name == "conv" else 1)
    weights += (name == "mlp") * channels * rules.cells * (len(rules.fleet) + 13)
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"a network of about {weights:,} weights is over the limit of {MAX_WEIGHTS:,}"
        )
    return full
