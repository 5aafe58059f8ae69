"""The former interface to recurrent checkpoints, until its callers have moved."""

from pathlib import Path
from typing import Any

from .checkpoints import Checkpoint
from .shooter import MemoryShooter as MemoryShooter


def save_memory_checkpoint(path: Path, agent: MemoryShooter, training: dict[str, Any]) -> None:
    """Write an agent."""
    Checkpoint.of(agent.network, training, agent.temperature).save(path)
