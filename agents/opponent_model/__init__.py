"""Opponent modelling across games: learning where an opponent hides, and where it fires late."""

from .agent import AdaptingAgent

__all__ = ["AdaptingAgent"]
