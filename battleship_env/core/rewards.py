"""What an environment pays for each event."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from ..errors import InputError, quote
from ..formats.values import unknown


class Rewards(NamedTuple):
    """A shot earns one of `miss`, `hit` and `sunk`; `win` or `loss` is added at the end."""

    miss: float = 0.0
    hit: float = 0.0
    sunk: float = 0.0
    win: float = 0.0
    loss: float = 0.0
    illegal: float = 0.0


SOLO_REWARDS = Rewards(miss=-1.0, hit=-1.0)
DUEL_REWARDS = Rewards(win=1.0, loss=-1.0)


def resolve_rewards(chosen: Mapping[str, float] | None, defaults: Rewards) -> Rewards:
    """Lay `chosen` over `defaults`. Unless set, `sunk` follows `hit` and `illegal` `miss`."""
    if not isinstance(chosen, Mapping | None):
        raise InputError(f"rewards must be a mapping such as {{'hit': 1}}, not {quote(chosen)}")
    values = {}
    for event, value in (chosen or {}).items():
        if event not in Rewards._fields:
            raise InputError(unknown("reward", event, Rewards._fields))
        number: object = value
        if not (isinstance(number, Real) and math.isfinite(number)):
            raise InputError(f"the {event} reward must be a finite number, not {quote(value)}")
        values[event] = float(value)
    values.setdefault("sunk", values.get("hit", defaults.hit))
    values.setdefault("illegal", values.get("miss", defaults.miss))
    rewards = defaults._replace(**values)
    if rewards.illegal > rewards.miss:
        raise InputError(
            f"the illegal reward ({rewards.illegal:g}) must not exceed a miss's ({rewards.miss:g})"
        )
    return rewards
