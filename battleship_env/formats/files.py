"""Reading text files as people save them, and writing files so that a crash loses nothing."""

import errno
import math
import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, MissingFileError, UnreadableFileError, quote

MAX_TEXT_BYTES = 1 << 20
PARTIAL_SUFFIX = ".partial"
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # comes along when text is copied from Markdown
_PAUSES = tuple(0.01 * 2**attempt for attempt in range(9))  # seconds, five in all

StrPath = str | os.PathLike[str]


def user_path(path: StrPath) -> Path:
    """Return a user's path with `~` expanded, refusing one that no file could have."""
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111, as Path's fails on `~old.json`
    try:
        expanded.lstat()
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError) or error.errno == errno.ENAMETOOLONG:
            raise InputError(f"{quote(os.fspath(path))} cannot be the name of a file") from None
    return expanded


def read_text(path: StrPath) -> str:
    """Read UTF-8, UTF-16 or Windows-1252 text, with any line ending or byte-order mark."""
    return _decode(_read_bytes(path), path)


def _read_bytes(path: StrPath) -> bytes:
    """Read up to one byte more than the limit for a text file."""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else UnreadableFileError
        raise kind(error.errno, error.strerror, str(path)) from None


def _decode(data: bytes, path: StrPath) -> str:
    from charset_normalizer import from_bytes

    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB for a text file")
    # The library ranks readings by their likeness to prose, and so misreads a drawn grid or a lone
    # `½`. Our files are mostly ASCII, which ranks them surely; a tie goes to UTF-8.
    found = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    readings = [reading for reading in found if "\0" not in str(reading)]
    if not readings:
        raise InputError(f"{path} is not a text file")
    best = max(
        readings, key=lambda r: (len(str(r).encode("ascii", "ignore")), r.encoding == "utf_8")
    )
    return _FENCE.sub("", str(best).replace("\r\n", "\n").replace("\r", "\n"))


def write_atomically(path: StrPath, content: bytes | str) -> None:
    """Replace `path` in one step, so that readers find the old file or the whole new one."""
    target = Path(os.path.realpath(path))  # a symbolic link stays one
    partial = target.parent / f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}"
    try:
        with partial.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        rename_patiently(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):  # a read-only disk refuses even to remove what is not there
            partial.unlink()


def rename_patiently(source: Path, target: Path) -> None:
    """Rename a file or a folder, waiting for readers, since Windows moves nothing that is open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    try:
        source.replace(target)
    except PermissionError as error:
        reason = f"{error.strerror} (another program may have the file open)"
        raise PermissionError(error.errno, reason, str(target)) from error


class FileGuard:
    """Reads and rewrites text files, but never replaces what it has not seen.

    Whatever keeps a file up to date, such as a game in progress, holds one of these. Files are
    compared by content, since a change of time or size can be missing or mean nothing.
    """

    def __init__(self) -> None:
        self._seen: dict[str, bytes] = {}

    def knows(self, path: StrPath) -> bool:
        """Return whether this guard has read or written the file."""
        return os.path.realpath(path) in self._seen

    def read(self, path: StrPath) -> str:
        """Return what `read_text` does, and remember it."""
        data = _read_bytes(path)
        self._seen[os.path.realpath(path)] = data
        return _decode(data, path)

    def write(self, path: StrPath, text: str, *, overwrite: bool = False) -> None:
        """Write atomically over nothing, or over what this guard last read or wrote there.

        Raises:
            FileExistsError: If the file holds anything else, unless `overwrite` is set.
        """
        data = text.encode()
        if not overwrite and Path(path).exists():
            seen = self._seen.get(os.path.realpath(path))
            if _read_bytes(path) not in (seen, data):
                why = "was changed by another window or program" if seen else "already exists"
                raise FileExistsError(f"{path} {why}")
        write_atomically(path, data)
        self._seen[os.path.realpath(path)] = data[: MAX_TEXT_BYTES + 1]  # all that a read gives
