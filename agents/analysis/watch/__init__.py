"""Watching agents play, or a saved game again."""

from .result import Replay, watch

__all__ = ["Replay", "watch"]
