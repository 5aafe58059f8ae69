"""What the hidden fleet says about every cell of a position. These are targets, never inputs."""

from typing import NamedTuple

import numpy as np
import torch

from battleship_env import Plane
from battleship_env.arrays import Bytes, Floats
from battleship_env.hindsight import Hindsight

from ..networks.inputs import leading_colour
from .config.learners import NetworkConfig, RewardConfig

_PLAIN_LENGTH = 3  # a hit on a ship of this length pays `hit_reward`, whatever `length_power` is


class Labels(NamedTuple):
    """Two maps of each board, as `(batch, cells)` floats."""

    occupancy: Floats
    """The chance of a ship on each cell."""
    worth: Floats
    """How good a shot at each open cell is: its reward over a miss's, or a teacher's liking."""


def label_cells(config: NetworkConfig, observations: Bytes, seen: Hindsight) -> Labels:
    """Label positions by what is `seen` of them in hindsight."""
    is_open = observations[:, Plane.OPEN].reshape(len(observations), -1)
    occupancy = seen.chances.sum(axis=1).clip(max=1)
    if isinstance(config, RewardConfig):
        return Labels(occupancy, _shot_rewards(config, observations, seen) * is_open)
    return Labels(occupancy, occupancy * is_open)


def _shot_rewards(config: RewardConfig, observations: Bytes, seen: Hindsight) -> Floats:
    """Return what a shot at each cell is expected to pay beyond `miss_reward`."""
    lengths = np.array(config.rules.lengths)
    # Short ships take longest to find. But where none may touch, long ones clear the most water.
    power = config.length_power if config.rules.touching else 0
    for_hit = np.broadcast_to(
        config.hit_reward * (_PLAIN_LENGTH / lengths) ** power, seen.hits.shape
    )
    if config.rules.salvo:
        answered = seen.chances @ observations[:, Plane.HIT].reshape(len(observations), -1, 1)
        repeated = np.where(answered[..., 0], 1, config.repeat_share)
        for_hit = for_hit * np.where(seen.hits, repeated, 1 + config.find_bonus)
    extra = config.sink_reward * (seen.hits == lengths - 1) - config.miss_reward
    by_ship = np.stack([for_hit, extra], axis=1, dtype=np.float32)
    hits, extras = (by_ship @ seen.chances).transpose(1, 0, 2)
    if config.colour_bonus:
        afloat = observations[:, Plane.AFLOAT].reshape(len(hits), -1)[:, : len(lengths)]
        matters = np.where(afloat, lengths, lengths.max()).min(axis=1, keepdims=True) == 2
        on_colour = leading_colour(torch.from_numpy(observations)).flatten(1).numpy()
        hits = hits * (1 + config.colour_bonus * on_colour * matters)
    rewards: Floats = hits + extras
    return rewards
