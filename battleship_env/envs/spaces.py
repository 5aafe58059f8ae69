"""The observation space of one game, and the tag on it that says which game that is.

Learning libraries hand a policy nothing but the spaces, and save them with the model. Shapes alone
cannot tell classic from salvo, so the tag is how a policy, or a saved model, knows its game. It is
plain data, so a file that holds it still opens where this package is not installed.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from ..core.views import View, as_view, check_view, view_shape
from ..errors import InputError, quote
from ..rules import Rules, rules_from_data, rules_to_data

_TAG, _VERSION = "battleship", 1


class GameTag(NamedTuple):
    """The game that an observation space belongs to."""

    rules: Rules
    view: str


def game_tag(space: spaces.Space[Any]) -> GameTag | None:
    """Return a space's tag. A wrapper that changes the space, such as flattening, drops it."""
    tag = getattr(space, _TAG, None)
    return None if tag is None else GameTag(rules_from_data(tag["rules"]), tag["view"])


def observation_space(view: View, rules: Rules, dtype: DTypeLike | None) -> spaces.Space[Any]:
    """Return `MultiBinary`, or the `Box` of `observation_dtype` that some libraries insist on."""
    shape = view_shape(check_view(view, rules), rules)
    space: spaces.Space[Any] = (
        spaces.MultiBinary(shape if len(shape) > 1 else shape[0])
        if dtype is None
        else spaces.Box(0, 1, shape, _number_type(dtype))
    )
    setattr(space, _TAG, {"version": _VERSION, "rules": rules_to_data(rules), "view": view.value})
    return space


def _number_type(dtype: DTypeLike) -> Any:
    with suppress(TypeError, ValueError, SyntaxError):
        if np.dtype(dtype).kind in "fiu":
            return np.dtype(dtype).type
    raise InputError(
        f"observation_dtype must be a NumPy number type such as float32, not {quote(dtype)}"
    )


def seat_view(name: object, place_ships: bool) -> View:
    """Return the view of a seat in a two-player game."""
    view = as_view(name)
    if place_ships and view is not View.DUEL:
        raise InputError(
            f"place_ships needs the duel view: the {view} view shows no fleet to place"
        )
    return view
