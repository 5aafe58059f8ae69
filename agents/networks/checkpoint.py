"""The former interface to checkpoints, until its callers have moved to `checkpoints`."""

from pathlib import Path
from typing import Any, NamedTuple

from . import checkpoints

mixture_from_tensors = checkpoints.placer_from_tensors
mixture_to_tensors = checkpoints.placer_to_tensors


class Checkpoint(NamedTuple):
    """A module with what its file says."""

    network: Any
    training: dict[str, Any] = {}  # noqa: RUF012
    temperature: float = 0.0
    placer: Any = None


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint."""
    checkpoints.Checkpoint.of(*checkpoint).save(path)


def load_checkpoint(path: Path, rules: Any = None, **options: Any) -> Checkpoint:
    """Read a checkpoint."""
    found = checkpoints.load_checkpoint(path, rules, **options)
    return Checkpoint(found.module(), found.training, found.temperature, found.placer)


def moved_network(network: Any, rules: Any, name: str) -> Any:
    """Return a copy of a network for other rules."""
    return checkpoints.transfer(checkpoints.Checkpoint.of(network), rules, name).module()
