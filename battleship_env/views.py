"""The views of a game that an agent can ask to be shown."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Bytes, Ints, Records
from .observation import Plane, observation_shape
from .reading import match_name
from .rules import Rules


class View(StrEnum):
    """The values of `observation_view`, for an environment or an agent."""

    BOARD = "board"
    """All that the shooter knows of the enemy's grid: the planes of `Plane`."""
    DUEL = "duel"
    """Those planes, then the player's own ships and the shots at them: see `DuelPlane`."""


def as_view(name: object) -> View:
    """Return the view that `name` spells."""
    return View(match_name("observation view", name, [view.value for view in View]))


def view_shape(view: View, rules: Rules) -> tuple[int, ...]:
    """Return the shape of one observation."""
    return observation_shape(rules, duel=view is View.DUEL)


class Sight(NamedTuple):
    """What one side knows in each of a batch of games. The arrays are live: never write to them.

    Attributes:
        rules: The rules of the games.
        planes: `(games, planes, cells)`, the engine's planes.
        boards: The engine's record of each board that this side fires at.
        allowed: `(games, cells)`, masks to show in place of the open cells.
    """

    rules: Rules
    planes: Bytes
    boards: Records
    allowed: Bools | None = None

    def show(self, view: View, which: Ints | slice) -> Bytes:
        """Return the observations of the games `which`. For a slice they may be a live view."""
        shape = view_shape(view, self.rules)
        return self.planes[which, : shape[0]].reshape(-1, *shape)

    def masks(self, which: Ints) -> Bools:
        """Return True for each open cell of the games `which`."""
        if self.allowed is not None:
            return self.allowed[which]
        masks: Bools = self.planes[which, Plane.OPEN].view(np.bool_)
        return masks
