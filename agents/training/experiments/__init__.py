"""Experiments of many runs: sweeps that train a grid of configs, and comparisons over seeds."""

from .sweep_result import SweepError, SweepResult
from .sweeps import sweep

__all__ = ["SweepError", "SweepResult", "sweep"]
