"""The expert shooter: a linear value function over features of the posterior, and playouts."""

from .shooter import ExpertShooter

__all__ = ["ExpertShooter"]
