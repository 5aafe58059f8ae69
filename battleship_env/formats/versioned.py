"""Reading JSON files that state their format and version, with pydantic to check their fields."""

import inspect
import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..errors import InputError, quote
from .values import as_written, unknown, whole_number

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Schema = TypeVar("Schema")


def read_stored(text: str, schema: type[Schema], name: str, newest: int, kind: str) -> Schema:
    """Read a JSON object, or say whether it is cut off, foreign, newer or malformed.

    Args:
        text: The file's content.
        schema: A dataclass or a pydantic model of every key but `format` and `version`.
        name: What `format` must be.
        newest: The highest `version` that can be read.
        kind: What messages call the file, such as "game record".
    """
    from pydantic import ValidationError  # here, so that the environments start without it

    data = _parse(text, name, kind)
    if not isinstance(data, dict) or data.pop("format", None) != name:
        raise InputError(f"it is not a Battleship {kind}")
    version = whole_number("version", as_written(data.pop("version", None)), 1, 2**31)
    if version > newest:
        raise InputError(
            f"it has format version {version}, newer than this release's {newest}; "
            "upgrade to open it"
        )
    keys = inspect.get_annotations(schema)
    for key in data:
        if key not in keys:
            raise InputError(unknown("key", key, ["format", "version", *keys]))
    adapter = _adapter(cast("Any", schema))
    try:
        stored: Schema = adapter.validate_json(json.dumps(data), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        key = "".join(f"[{part}]" for part in first["loc"][1:] if isinstance(part, int))
        key = f"{first['loc'][0]}{key}" if first["loc"] else "it"
        cause = f"cannot be {quote(first['input'])}: {first['msg'].lower()}"
        raise InputError(f"{key} {'is missing' if first['type'] == 'missing' else cause}") from None
    return stored


@cache
def _adapter(schema: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(schema)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise InputError(f"the key {quote(key)} is given twice")
        data[key] = value
    return data


def _parse(text: str, name: str, kind: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError(f"it is nested too deeply to be a {kind}") from None
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InputError("it is empty") from None
        if name not in text and not text.lstrip().startswith("{"):
            raise InputError(f"it is not a Battleship {kind}") from None
        if error.pos >= len(text.rstrip()) or not text.rstrip().endswith("}"):
            raise InputError("it is cut off") from None
        raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except InputError:
        raise
    except ValueError:  # Python converts no more than a few thousand digits
        raise InputError("it holds a number that is too long") from None
