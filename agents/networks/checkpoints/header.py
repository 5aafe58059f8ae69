"""The JSON header of a checkpoint. It is a file of its own, since pydantic is slow to import."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from battleship_env.errors import InputError


class _Architecture(BaseModel, strict=True):
    name: str
    options: dict[str, Any]


class Header(BaseModel, strict=True):
    """What `Checkpoint.save` writes. A field with a default is absent from some older files."""

    observation_version: int = 1
    observation_view: str = "board"
    rules: Any
    network: _Architecture
    temperature: float = Field(ge=0, allow_inf_nan=False)
    training: dict[str, Any]


def parse_header(path: Path, data: dict[str, Any]) -> Header:
    """Validate the header of the file at `path`."""
    try:
        return Header.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is damaged: {key}: {first['msg']}") from None
