"""The one reader of checkpoint files. Import it late, since pydantic takes a tenth of a second."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasPath, BaseModel, Field, ValidationError

from battleship_env import InputError, Rules
from battleship_env.internal import located, rules_from_data, uniform_placer

from ..options import import_paths, trunk_name, trunk_options, view_name
from .checkpoint import OBSERVATION_VERSION, RECURRENT, VERSIONS, Checkpoint, placer_from_tensors
from .container import read_file, under_prefix, unpack
from .conversion import transfer


class _Header(BaseModel, strict=True):
    """What `Checkpoint.save` writes. A field with a default is absent from some older files."""

    observation_version: int = 1
    observation_view: str = "board"
    rules: Any
    name: str = Field(validation_alias=AliasPath("network", "name"))
    options: dict[str, Any] = Field(validation_alias=AliasPath("network", "options"))
    temperature: float = Field(ge=0, allow_inf_nan=False)
    training: dict[str, Any]


def load_checkpoint(
    path: Path, rules: Rules | None = None, *, trust: bool = False, name: str | None = None
) -> Checkpoint:
    """Read and check a checkpoint of either kind, and `transfer` it to `rules` under a `name`."""
    kind, data, content = read_file(path, VERSIONS)
    try:
        header = _Header.model_validate(data)
    except ValidationError as error:
        key, cause = ".".join(map(str, error.errors()[0]["loc"])), error.errors()[0]["msg"]
        raise InputError(f"{path} is damaged: {key}: {cause}") from None
    if (code := import_paths(header.name, header.options)) and not trust:
        raise InputError(
            f"cannot load {path}: its network is {code[0]}, and importing that runs its code. "
            "If you trust the file, pass --trust (trust=True in Python)"
        )
    tensors = unpack(path, content, for_torch=bool(code) or kind == RECURRENT)
    with located(f"cannot load {path}"):
        checkpoint = _build(header, tensors, kind == RECURRENT).checked()
    return transfer(checkpoint, rules, name or str(path))


def _build(header: _Header, tensors: dict[str, Any], recurrent: bool) -> Checkpoint:
    if (version := header.observation_version) != OBSERVATION_VERSION:
        raise InputError(f"it reads observations of version {version}; upgrade to open it")
    rules = rules_from_data(header.rules)
    uniform_placer(rules)  # refuses rules that cannot be played
    if not all(map(_is_finite, tensors.values())):
        raise InputError("some of its weights are not finite numbers")
    name, options, view, placer = header.name, header.options, header.observation_view, None
    if not recurrent:  # a recurrent network is always built, and then checks these itself
        name, view = trunk_name(name), view_name(view)
        options = trunk_options(name, options, rules)
        if stored := under_prefix("placer", tensors):
            placer = placer_from_tensors(stored, rules)
        tensors = under_prefix("network", tensors)
    return Checkpoint(
        rules, name, options, view, tensors, recurrent, header.training, header.temperature, placer
    )


def _is_finite(tensor: Any) -> bool:
    return bool((np.isfinite(tensor) if type(tensor) is np.ndarray else tensor.isfinite()).all())
