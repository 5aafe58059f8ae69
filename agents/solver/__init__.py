"""The exact posterior, and the expert shooter that builds on it."""

from .belief import Posterior, posterior
from .expert import ExpertShooter

__all__ = ["ExpertShooter", "Posterior", "posterior"]
