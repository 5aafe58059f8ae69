"""Networks, their checkpoints, and the shooter that plays them.

Loading and playing a `placement` or `adaptive` checkpoint imports no torch.
"""

from pathlib import Path
from typing import cast

from battleship_env import Rules, Shooter

from .shooter import NetworkShooter
from .storage import kind_of
from .stored import read_checkpoint
from .transfer import moved


def load_shooter(
    path: Path,
    rules: Rules | None,
    seed: int | None,
    temperature: float | None,
    trust: bool,
    *,
    name: str | None = None,
) -> Shooter:
    """Return the shooter in a checkpoint, for its own rules or any others that its weights fit.

    Messages about other rules call the checkpoint `name`.
    """
    if kind_of(path) == "memory-checkpoint":
        from .memory_checkpoint import load_memory_checkpoint

        return cast("Shooter", load_memory_checkpoint(path, rules, temperature, trust))
    checkpoint = moved(read_checkpoint(path, trust=trust), rules, name or str(path))
    if temperature is None:
        temperature = checkpoint.temperature
    network = checkpoint.network
    return NetworkShooter(network, network.rules, temperature, seed, checkpoint.placer)
