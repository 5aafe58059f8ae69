"""The types of config keys, each with the way that its values are read."""

from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
)

from battleship_env import Rules
from battleship_env.errors import InputError, quote
from battleship_env.reading import as_written, match_name
from battleship_env.rules import preset_name, rules_from_data, rules_to_data

from ...support.yaml_files import read_rules

VERSION = 1


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise InputError(f"expected a number, not {str(value).lower()}")
    return value


def _text(value: object) -> object:
    return str(value) if type(value) is int else value


def _rules(value: object) -> Rules:
    return read_rules(value) if isinstance(value, str) else rules_from_data(value)


def _version(value: object) -> object:
    value = as_written(value)
    if isinstance(value, int) and value > VERSION:
        raise InputError(f"{quote(value)} is newer than this release's {VERSION}; upgrade")
    return value


def _one_of(kind: str, *choices: str) -> BeforeValidator:
    """Accept any of `choices`, whatever its case."""
    return BeforeValidator(lambda value: match_name(kind, value, choices))


Whole = Annotated[int, BeforeValidator(_number)]
Number = Annotated[float, BeforeValidator(_number)]
Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
Device = Annotated[Literal["auto", "cpu", "cuda"], _one_of("device", "auto", "cpu", "cuda")]
RulesField = Annotated[
    Rules,
    PlainValidator(_rules),
    PlainSerializer(lambda rules: preset_name(rules) or rules_to_data(rules)),
]
Version = Annotated[Literal[1], BeforeValidator(_version)]
