"""Shooters that need no training, from weakest to strongest."""

from collections.abc import Callable

from battleship_env import Rules, Shooter
from battleship_env.internal import RandomShooter

from .density import DensityShooter
from .hunt import HuntShooter, ParityShooter

BASELINES: dict[str, Callable[[Rules, int | None], Shooter]] = {
    "random": RandomShooter,
    "hunt": HuntShooter,
    "parity": ParityShooter,
    "density": DensityShooter,
}
