"""Checking the arguments of public functions against their annotations."""

import inspect
import math
import numbers
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from types import NoneType, UnionType
from typing import Annotated, Any, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from ..errors import InputError, UnknownArgumentError, quote
from .values import as_flag, unknown

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Between:
    """Inclusive bounds on a number, as in `Annotated[int, Between(1, 10)]`."""

    low: float
    high: float = math.inf

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"at least {self.low:,}"
        return f"from {self.low:,} to {self.high:,}"


Seed = Annotated[int, Between(0)]

_WANTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    os.PathLike: "a path",
}


def checked(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Make a function refuse, by name, an unknown keyword or a value that its annotation forbids.

    An annotation is checked if it is a class, `StrPath`, a number with `Between`, or a union of
    these. Any other, such as `RulesLike`, has a reader of its own. NumPy scalars arrive as Python's
    own, and a flag may be written as in a config: `"false"`, `"no"` or 0.
    """
    parameters = inspect.signature(function).parameters.values()
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    kinds = {p.name: found for p in parameters if (found := _kinds(p.annotation))}

    def read(name: str, value: Any) -> Any:
        return _read(name, value, kinds[name]) if name in kinds else value

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Value:
        args = (*map(read, positional, args), *args[len(positional) :])
        return function(*args, **{name: read(name, value) for name, value in kwargs.items()})

    return known_keywords(call)


def known_keywords(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Make a function answer an unknown keyword with an `InputError` that suggests the nearest."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function
    names = [name for name in parameters if name != "self"]

    @wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
        for name in kwargs:
            if name not in parameters:
                raise UnknownArgumentError(unknown("argument", name, names))
        return function(*args, **kwargs)

    return call


def _kinds(annotation: Any) -> dict[type, Between | None]:
    """Return the classes that an annotation allows, with their bounds; none if it is unchecked."""
    kinds: dict[type, Between | None] = {}
    is_union = get_origin(annotation) in (Union, UnionType)
    for member in get_args(annotation) if is_union else [annotation]:
        kind, bounds = get_args(member) if get_origin(member) is Annotated else (member, None)
        kind = os.PathLike if get_origin(kind) is os.PathLike else kind
        is_open = kind in (Any, inspect.Parameter.empty) or getattr(kind, "_is_protocol", False)
        if is_open or not isinstance(kind, type):
            return {}
        kinds[kind] = bounds
    return kinds


def _read(name: str, given: Any, kinds: dict[type, Between | None]) -> Any:
    """Return `given` as the first of `kinds` that it fits."""
    if given is None and NoneType in kinds:
        return None
    is_scalar = isinstance(given, np.generic | np.ndarray) and given.ndim == 0
    value = given.item() if is_scalar else given
    for kind, bounds in kinds.items():
        if (fitted := _fit(value, kind)) is None:
            continue
        if bounds and not bounds.low <= fitted <= bounds.high:
            raise InputError(f"{name} must be {bounds}, not {quote(value)}")
        return fitted
    # The `str` of a path goes without saying.
    shown = [k for k in kinds if k is not NoneType and not (k is str and os.PathLike in kinds)]
    wanted = " or ".join(_WANTED.get(kind, f"a {kind.__name__}") for kind in shown)
    raise InputError(f"{name} must be {wanted}, not {quote(value)}")


def _fit(value: Any, kind: type) -> Any:
    """Return `value` as a `kind`, or None if it is not one."""
    if kind is bool:
        flag = as_flag(value)
        return bool(flag) if isinstance(flag, int | float | None) and flag in (0, 1, None) else None
    if kind in (int, float) and isinstance(value, bool):
        return None
    if kind is int:
        return int(value) if isinstance(value, numbers.Integral) else None
    if kind is float:
        is_real = isinstance(value, numbers.Real)
        return float(value) if is_real and abs(value) <= sys.float_info.max else None
    if isinstance(value, str) and "\0" in value:
        return None
    return value if isinstance(value, kind) else None
