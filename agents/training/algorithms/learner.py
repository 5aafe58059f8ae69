"""The former home of `build_trainee`."""

from .build import build_trainee as make_learner

__all__ = ["make_learner"]
