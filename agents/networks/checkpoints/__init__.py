"""Checkpoints: one file that holds a whole agent. Only building a module imports torch."""

from .checkpoint import Checkpoint, placer_from_tensors, placer_to_tensors
from .conversion import carry_over, transfer

__all__ = ["Checkpoint", "carry_over", "placer_from_tensors", "placer_to_tensors", "transfer"]
