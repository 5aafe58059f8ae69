"""Safetensors files with a versioned JSON header. Nothing here ever unpickles.

A file is read in one go and never mapped into memory, so that a run can replace it at any time,
on Windows too. Only the functions for tensors import torch.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import safetensors.numpy

from battleship_env.errors import InputError
from battleship_env.files import write_atomically
from battleship_env.reading import whole_number

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array")

MAX_FILE_BYTES = 1 << 30
_MAX_HEADER_BYTES = 16 << 20
_LENGTH_BYTES = 8  # a file begins with the length of its table of contents
_KEY, _FORMAT = "battleship", "battleship-"


def write_tensors(
    path: Path, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, "Tensor"]
) -> None:
    """Write a file of one `kind` atomically."""
    from safetensors.torch import save

    text = json.dumps({"format": _FORMAT + kind, "version": version, **header})
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_atomically(path, save(own, metadata={_KEY: text}))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, "Tensor"]]:
    """Read a file of one `kind`, or say whether it is cut off, foreign or newer."""
    header, content = read_file(path, kind, version)
    return header, unpack_tensors(path, content)


def read_file(path: Path, kind: str, version: int) -> tuple[dict[str, Any], bytes]:
    """Return the header of a file of one `kind`, and its whole content for unpacking."""
    header, content = _read(path, kind)
    if header["format"] != _FORMAT + kind:
        found = header["format"].removeprefix(_FORMAT)
        raise InputError(f"{path} is not a Battleship {kind}: its format is {found[:40]!r}")
    if whole_number(f"the version of {path}", header.get("version"), 1, 2**31) > version:
        raise InputError(
            f"{path} has format version {header['version']}, newer than this release's {version}; "
            "upgrade to open it"
        )
    return header, content


def kind_of(path: Path) -> str:
    """Return the kind of a file that should be a checkpoint of some sort."""
    return str(_read(path, "checkpoint")[0]["format"].removeprefix(_FORMAT))


def unpack_arrays(path: Path, content: bytes) -> dict[str, Any]:
    """Return a file's content as NumPy arrays."""
    return _unpack(path, content, safetensors.numpy.load)


def unpack_tensors(path: Path, content: bytes) -> dict[str, "Tensor"]:
    """Return a file's content as torch tensors, which have dtypes that NumPy lacks."""
    from safetensors.torch import load

    return _unpack(path, content, load)


def with_prefix(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """Put a group of tensors under one name."""
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """Take a group of tensors out from under its name."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensors[name] for name in tensors if name.startswith(start)}


def _read(path: Path, kind: str) -> tuple[dict[str, Any], bytes]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB for a {kind}")
    foreign = InputError(f"{path} is not a Battleship {kind}")
    with path.open("rb") as file:
        start = file.read(_LENGTH_BYTES + 1)
        length = int.from_bytes(start[:_LENGTH_BYTES], "little")
        if start[_LENGTH_BYTES:] not in (b"{", b"") or length > _MAX_HEADER_BYTES:
            raise foreign
        content = start + file.read()
    try:
        contents = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])
    except (ValueError, RecursionError):
        raise InputError(f"{path} is cut off or damaged") from None
    try:
        header = json.loads(contents["__metadata__"][_KEY])
    except (KeyError, TypeError, ValueError, RecursionError):
        raise foreign from None
    if not (isinstance(header, dict) and isinstance(header.get("format"), str)):
        raise foreign
    return header, content


def _unpack(path: Path, content: bytes, load: Callable[[bytes], Array]) -> Array:
    try:
        return load(content)
    except safetensors.SafetensorError:
        raise InputError(f"{path} is cut off or damaged") from None
    except KeyError as error:
        raise InputError(f"{path} holds numbers of the unsupported type {error}") from None
