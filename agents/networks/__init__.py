"""Networks, their checkpoints, and the shooter that plays them. This package imports torch."""

from pathlib import Path

from battleship_env import Rules, Shooter
from battleship_env.rules import check_same_rules

from .checkpoint import load_checkpoint
from .shooter import NetworkShooter


def load_shooter(
    path: Path, rules: Rules | None, seed: int | None, temperature: float | None, trust: bool
) -> Shooter:
    """Return the shooter stored in a checkpoint, or in a stable-baselines3 `.zip`."""
    if path.suffix.lower() == ".zip":
        from .foreign import load_zip

        return load_zip(path, rules or Rules(), seed, temperature or 0.0, trust)
    checkpoint = load_checkpoint(path, trust=trust)
    own = checkpoint.network.rules
    check_same_rules(str(path), own, rules or own)
    if temperature is None:
        temperature = checkpoint.temperature
    return NetworkShooter(checkpoint.network, rules or own, temperature, seed, checkpoint.placer)
