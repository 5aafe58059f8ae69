"""Sweeps: a grid of configs times seeds, run side by side."""

from .result import SweepError, SweepResult
from .run import sweep

__all__ = ["SweepError", "SweepResult", "sweep"]
