"""The exact posterior, uniform draws from it, and the expert shooter that builds on it."""

from .belief import Posterior, posterior
from .expert import ExpertShooter
from .fleets import sample_fleets

__all__ = ["ExpertShooter", "Posterior", "posterior", "sample_fleets"]
