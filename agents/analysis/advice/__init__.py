"""Advice for a game that is played somewhere else, from its answers alone."""

from .result import Advice, advise

__all__ = ["Advice", "advise"]
