"""The former names of `plan.Plan` and `run.make_plan`, until their callers have moved."""

from .config import Config
from .plan import Plan as Ingredients
from .plan import Sources
from .run import make_plan

__all__ = ["Ingredients", "gather"]


def gather(config: Config, *, trust: bool = False) -> Ingredients:
    """Call `make_plan`."""
    return make_plan(config, Sources(trust))
