"""Importing a user's `module:name`."""

import importlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from battleship_env import InputError
from battleship_env.internal import quote, user_code

_IMPORT_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")
_UNIMPORTABLE: dict[str, Callable[..., Any]] = {}
"""Classes by import path that this process was handed, but would not find in their modules."""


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
    if known := _known(path):
        return known
    module_name, name = path.split(":")
    importlib.invalidate_caches()
    with working_folder_on_path(), user_code(f"importing {path}"):
        found = getattr(importlib.import_module(module_name), name)
    if not callable(found):
        raise InputError(f"{path} must be a function or a class")
    return found  # type: ignore[no-any-return]


def import_path_of(target: Callable[..., Any]) -> str:
    """Return a `module:name` under which `import_callable` finds a class or function.

    One that was defined inside a function is found in this process only.
    """
    first = path = f"{target.__module__}:{getattr(target, '__name__', '')}"
    if not is_import_path(path):
        raise InputError(f"{quote(target)} has no name; give a class or a named function")
    copies = 1
    while _known(path) not in (None, target):
        copies += 1
        path = f"{first}_{copies}"
    if _known(path) is None:
        _UNIMPORTABLE[path] = target
    return path


class PortableImport:
    """Goes with a job, so that its worker can import `path` even if a notebook defined that."""

    def __init__(self, path: str) -> None:
        self.path, self.target = path, import_callable(path)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _UNIMPORTABLE[self.path] = self.target


def _known(path: str) -> Callable[..., Any] | None:
    module_name, name = path.split(":")
    found = getattr(sys.modules.get(module_name), name, None)
    return found if callable(found) else _UNIMPORTABLE.get(path)
