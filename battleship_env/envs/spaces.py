"""The observation space of one game."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from ..core.views import View, as_view, check_view, view_shape
from ..errors import InputError, quote
from ..rules import Rules
from .labels import labelled


def observation_space(view: View, rules: Rules, dtype: DTypeLike | None) -> spaces.Space[Any]:
    """Return `MultiBinary`, or the `Box` of `observation_dtype` that some libraries insist on."""
    shape = view_shape(check_view(view, rules), rules)
    if dtype is None:
        return labelled(
            spaces.MultiBinary(shape if len(shape) > 1 else shape[0]), rules, view.value
        )
    try:
        number = np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        number = np.dtype(object)
    if number.kind not in "fiu":
        raise InputError(
            f"observation_dtype must be a NumPy number type such as float32, not {quote(dtype)}"
        )
    return labelled(spaces.Box(0, 1, shape, number.type), rules, view.value)


def seat_view(name: object, place_ships: bool) -> View:
    """Return the view of a seat in a two-player game."""
    view = as_view(name)
    if place_ships and view is not View.DUEL:
        raise InputError(
            f"place_ships needs the duel view: the {view} view shows no fleet to place"
        )
    return view
