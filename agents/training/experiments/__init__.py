"""Sweeps: a grid of configs times seeds, run side by side."""

from .sweep_result import SweepError, SweepResult
from .sweeps import sweep

__all__ = ["SweepError", "SweepResult", "sweep"]
