"""The errors that a user's input or code can cause. Any other error is a fault of ours."""

from collections.abc import Iterator
from contextlib import contextmanager

_OUR_PACKAGES = ("battleship_env.", "battleship_agents.")


class InputError(ValueError):
    """A mistake in what a user gave: an argument, a file, a typed line or their own code."""


class IllegalMoveError(InputError):
    """A move that the rules forbid. It has changed nothing."""


class MalformedCellError(IllegalMoveError):
    """Text that does not name a cell on any board."""


class IllegalLayoutError(InputError):
    """A layout that the rules forbid, or that cannot be read."""


class UnknownArgumentError(InputError, TypeError):
    """A keyword that a public function does not take."""


class UnreadableFileError(OSError, InputError):
    """A file that the system will not let us read. It is built as an `OSError` is."""

    def __str__(self) -> str:
        return f"cannot read {self.filename}: {self.strerror}"


class MissingFileError(UnreadableFileError, FileNotFoundError):
    """A file that is not there."""


def quote(value: object, limit: int = 60) -> str:
    """Show a user's value in a message, cut short if it is long."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


@contextmanager
def located(where: object, kind: type[InputError] | None = None) -> Iterator[None]:
    """Begin the message of an `InputError` with where it arose, unless it begins so already."""
    try:
        yield
    except InputError as error:
        kind = kind or (InputError if isinstance(error, OSError) else type(error))
        raise kind(f"{where}: {str(error).removeprefix(f'{where}: ')}") from None


def is_ours(thing: object) -> bool:
    """Return whether an object, a class or a function was defined in this project."""
    return str(getattr(thing, "__module__", "")).startswith(_OUR_PACKAGES)


@contextmanager
def user_code(name: str, callee: object = None) -> Iterator[None]:
    """Wrap a call into a user's code, so that whatever it raises is one message naming it.

    Where the call may equally go to a built-in, pass its `callee`: ours raise what they raise.
    """
    try:
        yield
    except Exception as error:
        if is_ours(callee):
            raise
        raise InputError(f"{name} failed: {type(error).__name__}: {error}") from error
