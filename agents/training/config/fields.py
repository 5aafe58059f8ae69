"""The types of config keys, each with the way that its values are read.

A value from a file or the command line arrives as text, so its type comes from its key.
"""

import os
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator

from battleship_env import InputError, Rules
from battleship_env.internal import (
    CONFIG_VERSION,
    as_flag,
    as_rules,
    as_written,
    match_name,
    preset_name,
    quote,
    refuse_comma,
    rules_to_data,
)


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise InputError(f"expected a number, not {str(value).lower()}")
    refuse_comma(value)
    if isinstance(number := as_written(value), str):
        raise InputError(f"expected a number, not {quote(value)}")
    return number


def _text(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return str(value) if type(value) is int or isinstance(value, str) else value


def _version(value: object) -> object:
    value = as_written(value)
    if isinstance(value, int) and value > CONFIG_VERSION:
        raise InputError(f"{quote(value)} is newer than this release's {CONFIG_VERSION}; upgrade")
    return value


def one_of(kind: str, *choices: str) -> BeforeValidator:
    """Accept any of `choices`, whatever its case and separators."""
    return BeforeValidator(lambda value: match_name(kind, value, choices))


Whole = Annotated[int, BeforeValidator(_number)]
Number = Annotated[float, BeforeValidator(_number)]
Flag = Annotated[bool, BeforeValidator(as_flag)]
Text = Annotated[str, Field(min_length=1), BeforeValidator(_text)]
Device = Annotated[Literal["auto", "cpu", "cuda"], one_of("device", "auto", "cpu", "cuda")]
RulesField = Annotated[
    Rules,
    PlainValidator(as_rules),
    PlainSerializer(lambda rules: preset_name(rules) or rules_to_data(rules)),
]
Version = Annotated[int, Field(ge=1), BeforeValidator(_version)]
