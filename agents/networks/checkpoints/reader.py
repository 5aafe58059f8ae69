"""The one reader of checkpoint files, feed-forward and recurrent."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from battleship_env import Rules
from battleship_env.core.views import as_view
from battleship_env.errors import InputError
from battleship_env.placement.uniform import uniform_placer
from battleship_env.rules import rules_from_data

from ...support.importing import is_import_path
from ..options import memory_name, memory_options, trunk_name, trunk_options, view_name
from .checkpoint import OBSERVATION_VERSION, RECURRENT, VERSIONS, Checkpoint, placer_from_tensors
from .container import read_file, under_prefix, unpack
from .conversion import transfer

if TYPE_CHECKING:
    from .header import Header


def load_checkpoint(
    path: Path, rules: Rules | None = None, *, trust: bool = False, name: str | None = None
) -> Checkpoint:
    """Read and check a checkpoint, for its own rules or for any others that its weights fit.

    A network class of the user's own is imported only with `trust`. Messages about other rules
    call the checkpoint `name`.
    """
    from .header import parse_header

    kind, data, content = read_file(path, VERSIONS)
    header = parse_header(path, data)
    runs_code = is_import_path(header.network.name)
    if runs_code and not trust:
        raise InputError(
            f"cannot load {path}: its network is {header.network.name}, and importing that runs "
            "its code. If you trust the file, pass --trust (trust=True in Python)"
        )
    tensors = unpack(path, content, for_torch=runs_code or kind == RECURRENT)
    try:
        checkpoint = _build(header, tensors, kind == RECURRENT)
        checkpoint.check()
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    return transfer(checkpoint, rules, name or str(path))


def _build(header: "Header", tensors: dict[str, Any], recurrent: bool) -> Checkpoint:
    if (version := header.observation_version) != OBSERVATION_VERSION:
        raise InputError(f"it reads observations of version {version}; upgrade to open it")
    rules = rules_from_data(header.rules)
    uniform_placer(rules)  # refuses rules that cannot be played
    finite = (
        np.isfinite(t) if isinstance(t, np.ndarray) else t.isfinite() for t in tensors.values()
    )
    if not all(each.all() for each in finite):
        raise InputError("some of its weights are not finite numbers")
    placer = None
    if recurrent:
        name, view = memory_name(header.network.name), as_view(header.observation_view).value
        options = memory_options(name, header.network.options)
    else:
        name, view = trunk_name(header.network.name), view_name(header.observation_view)
        options = trunk_options(name, header.network.options, rules)
        if stored := under_prefix("placer", tensors):
            placer = placer_from_tensors(stored, rules)
        tensors = under_prefix("network", tensors)
    return Checkpoint(
        rules, name, options, view, tensors, recurrent, header.training, header.temperature, placer
    )
