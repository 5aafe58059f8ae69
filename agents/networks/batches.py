"""Checking what a caller gives to a network that keeps state."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship_env import Rules
from battleship_env.arrays import Bools, Bytes
from battleship_env.errors import InputError
from battleship_env.rules import describe_rules
from battleship_env.views import View, view_shape

Singles = NDArray[np.float32]


def checked_batch(
    observations: ArrayLike, masks: ArrayLike, state: ArrayLike, view: View, rules: Rules, size: int
) -> tuple[Bytes, Bools, Singles]:
    """Return copies of the arguments of `act_with_state`, for a state of `size` numbers a game."""
    seen, allowed, kept = np.asarray(observations), np.asarray(masks), np.asarray(state)
    count = seen.shape[:1]
    for name, array, row in (
        (f"observations of the view {view}", seen, view_shape(view, rules)),
        ("masks", allowed, (rules.cells,)),
        ("the state", kept, (size,)),
    ):
        if array.shape != (*count, *row):
            raise InputError(
                f"under {describe_rules(rules)} rules, {name} must have a row of shape {row} for "
                f"each game, but the shape is {array.shape}"
            )
    if ((seen != 0) & (seen != 1)).any():
        raise InputError("observations must hold only 0 and 1, neither scaled nor normalised")
    return seen.astype(np.int8), allowed.astype(np.bool_), kept.astype(np.float32)
