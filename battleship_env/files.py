"""Reading text files as people save them, and writing files so that a crash loses nothing."""

import math
import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from .errors import InputError

MAX_TEXT_BYTES = 1 << 20
PARTIAL_SUFFIX = ".partial"
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # comes along when text is copied from Markdown
_PAUSES = tuple(0.01 * 2**attempt for attempt in range(9))  # seconds, five in all

StrPath = str | os.PathLike[str]


def read_text(path: StrPath) -> str:
    """Read UTF-8, UTF-16 or Windows-1252 text, with any line ending or byte-order mark."""
    from charset_normalizer import from_bytes

    with Path(path).open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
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
    path = Path(path)
    partial = path.parent / f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}"
    try:
        with partial.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):  # a read-only disk refuses even to remove what is not there
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    """Rename, waiting for readers, since Windows will not replace a file that is open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    try:
        partial.replace(path)
    except PermissionError as error:
        reason = f"{error.strerror} (another program may have the file open)"
        raise PermissionError(error.errno, reason) from error
