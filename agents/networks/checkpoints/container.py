"""Safetensors files with a versioned JSON header. Nothing here ever unpickles.

A file is read in one go and never mapped into memory, so that a run can replace it at any time,
on Windows too. Reading arrays imports no torch.
"""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError

from battleship_env import InputError
from battleship_env.internal import whole_number, write_atomically

Array = TypeVar("Array")

MAX_FILE_BYTES = 1 << 30
_MAX_HEADER_BYTES = 16 << 20
_LENGTH_BYTES = 8  # a file begins with the length of its table of contents
_KEY, _FORMAT = "battleship", "battleship-"


def write_tensors(
    path: Path, kind: str, version: int, header: Mapping[str, Any], tensors: Mapping[str, Any]
) -> None:
    """Write tensors or arrays atomically, as a file of one `kind`."""
    import torch
    from safetensors.torch import save

    text = json.dumps({"format": _FORMAT + kind, "version": version, **header})
    own = {k: torch.asarray(v, device="cpu", copy=True).contiguous() for k, v in tensors.items()}
    write_atomically(path, save(own, metadata={_KEY: text}))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the header and the torch tensors of a file of one `kind`, up to a `version`."""
    _, header, content = read_file(path, {kind: version})
    return header, unpack(path, content, for_torch=True)


def read_file(path: Path, versions: Mapping[str, int]) -> tuple[str, dict[str, Any], bytes]:
    """Return a file's kind, header and content, or say whether it is cut off, foreign or newer.

    `versions` has the newest version of each kind that is accepted. Messages name the first.
    """
    wanted = next(iter(versions))
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB for a {wanted}")
    foreign = f"{path} is not a Battleship {wanted}"
    with path.open("rb") as file:
        start = file.read(_LENGTH_BYTES + 1)
        length = int.from_bytes(start[:_LENGTH_BYTES], "little")
        if start[_LENGTH_BYTES:] not in (b"{", b"") or length > _MAX_HEADER_BYTES:
            raise InputError(foreign)
        content = start + file.read()
    try:
        contents = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])
    except (ValueError, RecursionError):
        raise InputError(f"{path} is cut off or damaged") from None
    try:
        header = json.loads(contents["__metadata__"][_KEY])
        kind = header["format"].removeprefix(_FORMAT)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(foreign) from None
    if kind not in versions or kind == header["format"]:
        raise InputError(f"{foreign}: its format is {kind[:40]!r}")
    if whole_number(f"the version of {path}", header.get("version"), 1, 2**31) > versions[kind]:
        raise InputError(
            f"{path} has format version {header['version']}, newer than this release's "
            f"{versions[kind]}; upgrade to open it"
        )
    return kind, header, content


def unpack(path: Path, content: bytes, *, for_torch: bool) -> dict[str, Any]:
    """Return a file's content as NumPy arrays, or as tensors, which have more dtypes."""
    library = import_module("safetensors.torch" if for_torch else "safetensors.numpy")
    try:
        return dict(library.load(content))
    except SafetensorError:
        raise InputError(f"{path} is cut off or damaged") from None
    except KeyError as error:
        raise InputError(f"{path} holds numbers of the unsupported type {error}") from None


def with_prefix(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """Put a group of tensors under one name."""
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """Take a group of tensors out from under its name."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensors[name] for name in tensors if name.startswith(start)}
