"""Telling the user when a file or folder is taken in place of a built-in name."""

import os
import warnings


class ShadowedNameWarning(UserWarning):
    """A name that is built in was read as a path, because that path exists."""


def is_shadowed(name: str, kind: str) -> bool:
    """Return whether a path hides `name`, a built-in `kind` such as "agent", and if so warn."""
    if hidden := os.path.exists(name):  # noqa: PTH110 (Path.exists raises for an overlong name)
        what = "folder" if os.path.isdir(name) else "file"  # noqa: PTH112
        note = (
            f"{name} is taken to mean the {what} ./{name}, which hides the built-in {kind} of that "
            f"name. Write ./{name} to mean the {what}, or rename it to get the {kind}"
        )
        warnings.warn(note, ShadowedNameWarning, stacklevel=1)
    return hidden
