"""Measuring a run on held-out games, which are the same each time and never trained on."""

from battleship_env import Placer, Shooter
from battleship_env.placers import placer_of

from ..arena.solo import count_shots
from ..arena.statistics import mean_and_margin
from ..support.seeds import Purpose
from .plan import Plan
from .state import Score


def enemy_placer(plan: Plan) -> Placer:
    """Return the placer of the fleets that a run fires at."""
    return plan.placer or placer_of(plan.opponent, plan.config.rules)


def measure(agent: Shooter, plan: Plan, games: int, steps: int) -> Score:
    """Return an agent's score on the held-out games."""
    config = plan.config
    (result,) = count_shots(
        {"the network": agent},
        config.rules,
        enemy_placer(plan),
        games,
        config.seed,
        purpose=Purpose.VALIDATION,
    ).values()
    mean, margin = mean_and_margin(result.shots)
    return Score(steps, mean, margin or 0.0)
