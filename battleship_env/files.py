"""Reading text files as people save them, and writing files so that a crash loses nothing."""

import codecs
import os
import secrets
from pathlib import Path

from .errors import InputError

MAX_TEXT_BYTES = 1 << 20
PARTIAL_SUFFIX = ".partial"

StrPath = str | os.PathLike[str]


def read_text(path: StrPath) -> str:
    """Read UTF-8, UTF-16 or Windows-1252 text, with any line ending or byte-order mark."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB for a text file")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in data[:2]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path} is not a text file")


def write_atomically(path: StrPath, content: bytes | str) -> None:
    """Replace `path` in one step, so that readers find the old file or the whole new one."""
    path = Path(path)
    partial = path.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
    try:
        with partial.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
