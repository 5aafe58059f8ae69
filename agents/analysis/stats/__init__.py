"""The person's record, from the saved games."""

from .result import Stats, stats

__all__ = ["Stats", "stats"]
