"""The keys of a run of a user's `Learner`."""

import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from battleship_env import InputError
from battleship_env.internal import (
    DUEL_REWARDS,
    SOLO_REWARDS,
    find_name,
    guess_types,
    quote,
    resolve_rewards,
    unknown,
)

from .common import Config
from .fields import Flag, Number, Text, Whole

_TYPES: dict[type, Any] = {bool: Flag, int: Whole, float: Number, str: Text}


class OwnConfig(Config):
    """Holds any further keys, so that reading a run's config imports none of the user's code."""

    model_config = ConfigDict(extra="allow")

    rewards: dict[str, Number] = Field(default_factory=dict)
    """Changes to the environment's rewards, such as `{hit: 1, miss: 0}`."""

    @model_validator(mode="before")
    @classmethod
    def _read_own_keys(cls, values: Any) -> Any:
        own = guess_types({k: v for k, v in values.items() if k not in cls.model_fields})
        try:
            return values | json.loads(json.dumps(own, allow_nan=False, default=_plain))
        except (TypeError, ValueError) as error:
            raise InputError(f"a run stores its keys, so they must be JSON data: {error}") from None

    @model_validator(mode="after")
    def _check_rewards(self) -> Self:
        resolve_rewards(self.rewards, DUEL_REWARDS if self.opponent else SOLO_REWARDS)
        return self

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """Fill in a learner's `defaults`, and check its own keys by the types of those."""
        values = dict(defaults) | {k: v for k, v in self if k in self.model_fields_set}
        for key, value in (self.model_extra or {}).items():
            del values[key]
            if not (name := find_name(key, defaults)):
                raise InputError(unknown("key", key, [*defaults, *type(self).model_fields]))
            try:
                kind = TypeAdapter(_TYPES.get(type(defaults[name]), Any))
                values[name] = kind.validate_python(value)
            except ValidationError:
                like = quote(defaults[name])
                raise InputError(
                    f"{name}: expected a value like {like}, not {quote(value)}"
                ) from None
        try:
            return self.model_validate(values)
        except ValidationError as error:
            where = "".join(f"{part}: " for part in error.errors()[0]["loc"])
            raise InputError(
                f"the defaults of {self.algorithm}: {where}{error.errors()[0]['msg']}"
            ) from None


def _plain(value: Any) -> Any:
    """Return a NumPy number as Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{quote(value)} is not")
    return value.tolist()
