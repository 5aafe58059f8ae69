"""Importing a user's `module:name`."""

import importlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from battleship_env.errors import InputError, user_code

_IMPORT_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")


def is_import_path(text: object) -> bool:
    """Return whether `text` has the form `module:name`."""
    return isinstance(text, str) and _IMPORT_PATH.fullmatch(text) is not None


@contextmanager
def working_folder_on_path() -> Iterator[None]:
    """Let imports look in the working folder, after all the usual places, within a block."""
    folder = str(Path.cwd())
    sys.path.append(folder)
    try:
        yield
    finally:
        # The last copy is ours. An earlier one belongs to the caller or to an outer block.
        if copies := [index for index, entry in enumerate(sys.path) if entry == folder]:
            del sys.path[copies[-1]]


def import_callable(path: str) -> Callable[..., Any]:
    """Import `module:name`, looking in the working folder too, as `python -m` would."""
    module_name, name = path.split(":")
    importlib.invalidate_caches()
    with working_folder_on_path(), user_code(f"importing {path}"):
        found = getattr(importlib.import_module(module_name), name)
    if not callable(found):
        raise InputError(f"{path} must be a function or a class")
    return found  # type: ignore[no-any-return]
