"""The trunks' input features: maps of the board, and numbers about the whole game."""

import torch
from torch import Tensor

from battleship_env import DuelPlane, Plane

from ..constants import MAPS, RINGS


def parity_plane(observations: Tensor) -> Tensor:
    """Return 1 on the checkerboard colour with more misses and calls: `(batch, rows, cols)`.

    A network that treats all reflections alike cannot prefer a colour on an empty board. This lets
    its first shot choose one.
    """
    rows, cols = (torch.arange(n, device=observations.device) for n in observations.shape[2:])
    sign = 1.0 - 2.0 * ((rows[:, None] + cols) % 2)
    tried = observations[:, Plane.MISS] + observations[:, Plane.CALLED]
    return (sign * (tried * sign).sum((1, 2), keepdim=True) > 0).float()


def guess_names(observations: Tensor, lengths: tuple[int, ...]) -> Tensor:
    """Reorder the slots of `sinkings: unnamed`, so that plane and flag `i` are about ship `i`.

    Each sinking in turn is taken for the longest ship left that its line of hits could hold, as the
    baselines take it. Only the order of the sinkings is lost.
    """
    end, sizes = Plane.SHIPS + len(lengths), torch.tensor(lengths, device=observations.device)
    planes, flags = observations[:, Plane.SHIPS : end], observations[:, Plane.AFLOAT].flatten(1)
    lines = torch.cat([planes.sum(2), planes.sum(3)], dim=2).amax(2)  # (batch, slots)
    ships = torch.arange(len(lengths), device=observations.device)
    slots = torch.full_like(lines, -1, dtype=torch.long)  # (batch, ships)
    for slot in range(len(lengths)):
        fit = torch.where(sizes <= lines[:, slot, None], sizes, -sizes)
        ship = fit.masked_fill(slots >= 0, -max(lengths) - 1).argmax(1, keepdim=True)
        slots = slots.masked_fill(ships == ship, slot)
    flags = torch.cat([flags.gather(1, slots), flags[:, len(lengths) :]], dim=1)
    named = observations.clone()
    named[:, Plane.AFLOAT] = flags.view_as(planes[:, 0])
    named[:, Plane.SHIPS : end] = planes.gather(1, slots[..., None, None].expand_as(planes))
    return named


def board_maps(observations: Tensor, ships: int) -> Tensor:
    """Return `(batch, maps, rows, cols)`: the planes that are maps, the parity and the rings."""
    rows, cols = (torch.arange(n, device=observations.device) for n in observations.shape[2:])
    rim = torch.minimum(rows.minimum(rows.flip(0))[:, None], cols.minimum(cols.flip(0)))
    rings = rim == torch.arange(RINGS, device=rim.device)[:, None, None]
    maps = [
        observations[:, list(MAPS)],
        observations[:, Plane.SHIPS : Plane.SHIPS + ships],
        parity_plane(observations)[:, None],
        rings.float().expand(observations.shape[0], -1, -1, -1),
    ]
    return torch.cat(maps, dim=1).to(observations.dtype)


def status(observations: Tensor, ships: int) -> Tensor:
    """Return `(batch, n)` numbers about the whole game.

    They say which of the enemy's ships are afloat and what share of a volley is left. The duel view
    adds which of the player's own ships are afloat, what share of each of those has been hit, and
    what share of the board the enemy has fired at. Where things lie on the player's own grid says
    nothing about the enemy's, so none of that is a map.
    """
    afloat = observations[:, Plane.AFLOAT].flatten(1)[:, :ships]
    shots_left = observations[:, Plane.SHOTS_LEFT].sum((1, 2))[:, None]
    numbers = [afloat, shots_left / ships]
    if observations.shape[1] > Plane.SHIPS + ships:
        own = observations[:, Plane.SHIPS + ships : DuelPlane.PLACING].flatten(2)
        incoming = observations[:, DuelPlane.INCOMING].flatten(1)
        size, hits = own.sum(2), (own * incoming[:, None]).sum(2)
        own_afloat = (size > hits).float()
        damage = own_afloat * hits / size.clamp(min=1)
        numbers += [own_afloat, damage, incoming.mean(1, keepdim=True)]
    return torch.cat(numbers, dim=1).to(observations.dtype)
