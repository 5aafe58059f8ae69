"""Importing a user's `module:name`."""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from battleship_env.errors import InputError

_IMPORT_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")


def is_import_path(text: object) -> bool:
    """Return whether `text` has the form `module:name`."""
    return isinstance(text, str) and _IMPORT_PATH.fullmatch(text) is not None


def import_callable(path: str) -> Callable[..., Any]:
    """Import `module:name`, looking in the working folder too, as `python -m` would."""
    module_name, name = path.split(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    try:
        found = getattr(importlib.import_module(module_name), name)
    except Exception as error:
        raise InputError(f"cannot import {path}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"{path} must be a function or a class")
    return found  # type: ignore[no-any-return]
