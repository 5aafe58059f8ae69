"""The review of a recorded game: how well each shot was aimed, and how well the fleet hid."""

from .result import Review, expert_game, review

__all__ = ["Review", "expert_game", "review"]
