"""Checking where a result will be written, before the long work of making it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from battleship_env import InputError


def check_output_path(path: Path, suffixes: Sequence[str], overwrite: bool, verb: str) -> None:
    """Refuse a path that should not or could not be written. Messages say "cannot `verb` it"."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot {verb} {path}: the name must end in {', '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"cannot {verb} {path}: the folder {path.parent} does not exist")
    if path.is_dir():
        raise InputError(f"cannot {verb} {path}: it is a folder")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; to replace it, pass --force or overwrite=True")
    try:
        # Only a trial tells: permission bits miss read-only mounts and access lists.
        tempfile.NamedTemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot {verb} {path}: {error.strerror}") from None
