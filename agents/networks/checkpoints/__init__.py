"""Checkpoints: one file that holds a whole agent. Only building a module imports torch."""

from .checkpoint import Checkpoint, placer_from_tensors, placer_to_tensors
from .conversion import TrainedElsewhereWarning, carry_over, transfer
from .reader import load_checkpoint

__all__ = [
    "Checkpoint",
    "TrainedElsewhereWarning",
    "carry_over",
    "load_checkpoint",
    "placer_from_tensors",
    "placer_to_tensors",
    "transfer",
]
