"""The observation as maps of the board, which is what a network over cells needs."""

import torch
from torch import Tensor

from battleship_env import Plane, Rules

_MAPS = (Plane.OPEN, Plane.MISS, Plane.HIT, Plane.CALLED, Plane.SINKING)
_RINGS = 3


def leading_colour(observations: Tensor) -> Tensor:
    """Return 1 on the checkerboard colour with more misses and calls: `(batch, rows, cols)`.

    A network that treats all reflections alike cannot prefer a colour on an empty board. This lets
    its first shot choose one.
    """
    rows, cols = (torch.arange(n, device=observations.device) for n in observations.shape[2:])
    sign = 1.0 - 2.0 * ((rows[:, None] + cols) % 2)
    tried = observations[:, Plane.MISS] + observations[:, Plane.CALLED]
    return (sign * (tried * sign).sum((1, 2), keepdim=True) > 0).float()


def map_count(rules: Rules) -> int:
    """Return the number of maps that `board_maps` gives."""
    return len(_MAPS) + len(rules.fleet) + 1 + _RINGS


def board_maps(observations: Tensor) -> Tensor:
    """Return the planes that are maps, the leading colour, and the outer rings of the board."""
    rows, cols = (torch.arange(n, device=observations.device) for n in observations.shape[2:])
    rim = torch.minimum(rows.minimum(rows.flip(0))[:, None], cols.minimum(cols.flip(0)))
    rings = rim == torch.arange(_RINGS, device=rim.device)[:, None, None]
    maps = [
        observations[:, list(_MAPS)],
        observations[:, Plane.SHIPS :],
        leading_colour(observations)[:, None],
        rings.float().expand(len(observations), -1, -1, -1),
    ]
    return torch.cat(maps, dim=1)


def status(observations: Tensor) -> Tensor:
    """Return which ships are afloat, and the share of a volley left: `(batch, ships + 1)`."""
    ships = observations.shape[1] - Plane.SHIPS
    afloat = observations[:, Plane.AFLOAT].flatten(1)[:, :ships]
    shots_left = observations[:, Plane.SHOTS_LEFT].sum((1, 2))[:, None]
    return torch.cat([afloat, shots_left / ships], dim=1)
