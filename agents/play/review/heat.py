"""How a heat map looks, the same in text, on screen and in pictures."""

import numpy as np

from battleship_env import Plane
from battleship_env.arrays import Bytes, Floats

RAMP = ("#0d2137", "#3b2f6e", "#8f3b76", "#e8743b", "#ffe27a")
_STOPS = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])


def warmth(chances: Floats, observation: Bytes) -> Floats:
    """Scale the open cells' chances so that the best is 1 and stands out. Other cells are 0."""
    on_offer = chances.reshape(observation.shape[1:]) * observation[Plane.OPEN]
    scaled: Floats = (on_offer / (on_offer.max() or 1)) ** 2
    return scaled


def heat_colours(level: float) -> tuple[str, str]:
    """Return the colours of the figure and of the background for a warmth from 0 to 1."""
    levels = np.linspace(0, 1, len(RAMP))
    channels = bytes(round(np.interp(level, levels, channel)) for channel in _STOPS.T)
    return "#101010" if level > 0.65 else "#d8dee9", f"#{channels.hex()}"


def heat_label(chance: float) -> str:
    """Write a chance as a percentage of at most two digits, which is 0 only if there is none."""
    return str(min(max(round(100 * chance), int(chance > 0)), 99))
