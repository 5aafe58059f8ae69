"""Checking observations where they enter, since kernels check no bounds."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bytes
from .errors import InputError
from .observation import observation_shape
from .rules import Rules, describe_rules


def shooter_planes(observations: ArrayLike, rules: Rules) -> Bytes:
    """Check a batch of observations and return its one-player planes, ready for a kernel.

    The result is a contiguous, writable int8 array of shape `(batch, planes, rows, cols)`.
    """
    batch = np.asarray(observations)
    shape = observation_shape(rules)
    if batch.shape[1:] not in (shape, observation_shape(rules, duel=True)):
        hint = "; pass one observation as observation[None]" if batch.shape == shape else ""
        raise InputError(
            f"observations for {describe_rules(rules)} rules have shape "
            f"(batch, {', '.join(map(str, shape))}), not {batch.shape}{hint}"
        )
    return np.require(batch[:, : shape[0]], np.int8, ["C", "W"])
