"""Safetensors files with a versioned JSON header. Nothing here ever unpickles."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from battleship_env.errors import InputError
from battleship_env.files import write_atomically
from battleship_env.reading import whole_number

MAX_FILE_BYTES = 1 << 30
_MAX_HEADER_BYTES = 16 << 20
_KEY = "battleship"


def write_tensors(
    path: Path, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, Tensor]
) -> None:
    """Write a file of one `kind` atomically."""
    text = json.dumps({"format": f"battleship-{kind}", "version": version, **header})
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(own, metadata={_KEY: text}))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Read a file of one `kind`, or say whether it is cut off, foreign or newer."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB for a {kind}")
    with path.open("rb") as file:
        start = file.read(9)
        foreign = ValueError(f"{path} is not a Battleship {kind}")
        if start[8:] not in (b"{", b"") or int.from_bytes(start[:8], "little") > _MAX_HEADER_BYTES:
            raise foreign
    try:
        with safetensors.safe_open(path, "pt") as opened:
            header = json.loads((opened.metadata() or {})[_KEY])
            # Cloned, so that no tensor keeps the file mapped while a run replaces it.
            tensors = {name: opened.get_tensor(name).clone() for name in opened.keys()}  # noqa: SIM118
    except safetensors.SafetensorError:
        raise InputError(f"{path} is cut off or damaged") from None
    except (KeyError, ValueError, RecursionError):
        raise foreign from None
    if not isinstance(header, dict) or header.get("format") != f"battleship-{kind}":
        raise foreign
    if whole_number(f"the version of {path}", header.get("version"), 1, 2**31) > version:
        raise InputError(
            f"{path} has format version {header['version']}, newer than this release's {version}; "
            "upgrade to open it"
        )
    return header, tensors


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Put a group of tensors under one name."""
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Take a group of tensors out from under its name."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensors[name] for name in tensors if name.startswith(start)}
