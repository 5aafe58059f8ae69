"""Validating a run on held-out games, which are the same each time and never trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from battleship_env import Placer
from battleship_env.arrays import Bools
from battleship_env.internal import (
    MEMORY_TASKS,
    Agent,
    MemoryTask,
    Player,
    as_player,
    uniform_placer,
)

from ..evaluation.duels import play_pairs, win_interval
from ..evaluation.solo import RepeatOptions, count_shots
from ..evaluation.statistics import mean_and_margin
from ..loading import load_player
from ..support.seeds import Purpose
from .config import Config, RecurrentConfig
from .envs.opponents import OpponentPool
from .plan import Plan
from .resume_state import Validation

SELF_PLAY_BASELINE = "density"  # past checkpoints are no fixed measure
BASE_RATING = 1500.0


def enemy_placer(plan: Plan) -> Placer:
    """Return the placer of the fleets that a run fires at."""
    rules, opponents = plan.config.rules, plan.opponents
    theirs = opponents[0].placer if len(opponents) == 1 else OpponentPool(opponents, rules).placer
    return plan.placer or theirs or uniform_placer(rules)


def baseline(name: str, plan: Plan) -> Player:
    """Return a built-in agent for the run's rules."""
    return load_player(name, plan.config.rules, name)


def play_opponents(
    agent: Agent, opponents: Sequence[Player], plan: Plan, games: int, **options: Any
) -> list[Bools]:
    """Return the wins in `games` duels against each. `placement`, if set, hides their fleets."""
    player = as_player(agent, plan.config.rules)
    pairs = [(player, each.with_placer(plan.placer)) for each in opponents]
    return play_pairs(pairs, games, plan.config.seed, **options)


def task_of(config: Config) -> MemoryTask | None:
    """Return the published task that a run is, if any."""
    return (
        MEMORY_TASKS.get(getattr(config, "task", ""))
        if isinstance(config, RecurrentConfig)
        else None
    )


def validate(agent: Agent, plan: Plan, games: int, steps: int = 0) -> Validation:
    """Return an agent's mean shots on the held-out fleets, and on a task its mean return.

    On uniform fleets most of the luck is taken out, which keeps the mean and narrows the margin.
    Off a task, an unmasked run's games stop after a shot for each cell, and the ship cells never
    hit are then charged so that the figure ranks as POPGym's return does.
    """
    config, rules, placer = plan.config, plan.config.rules, enemy_placer(plan)
    task, unmasked = task_of(config), isinstance(config, RecurrentConfig) and not config.use_mask
    repeats = RepeatOptions(rules.cells) if unmasked else None
    (result,) = count_shots(
        {"the network": agent},
        rules,
        placer,
        games,
        config.seed,
        repeats=RepeatOptions(task.max_steps, task.show_mask) if task else repeats,
        purpose=Purpose.VALIDATION,
    ).values()
    never_hit = 0 if task else 1 - result.hits / sum(rules.lengths)
    shots, margin = mean_and_margin(result.adjusted + never_hit * rules.cells)
    paid = mean_and_margin(task.returns(result.shots, result.hits)) if task else (None, None)
    return Validation(steps, shots, margin or 0.0, mean_return=paid[0], return_ci95=paid[1])


def validate_duels(
    result: Validation, agent: Agent, plan: Plan, games: int, pool: Sequence[tuple[Player, float]]
) -> tuple[Validation, dict[str, float]]:
    """Return `result` with a win rate and a rating, and the win rate against each opponent.

    `games` are shared among the fixed opponents, which together have the base rating. As many
    again are shared among the `pool` of past checkpoints, which come with their ratings.
    """

    def play(opponents: Sequence[Player]) -> list[Bools]:
        each = 2 * -(-games // (2 * len(opponents)))  # games come in mirrored pairs
        return play_opponents(agent, opponents, plan, each, purpose=Purpose.VALIDATION)

    fixed = plan.opponents or [baseline(SELF_PLAY_BASELINE, plan)]
    results = play(fixed)
    rates = {each.name: float(wins.mean()) for each, wins in zip(fixed, results, strict=True)}
    wins = np.concatenate(results)
    record = [(BASE_RATING, wins)]
    if pool:
        members, ratings = zip(*pool, strict=True)
        results = play(members)
        rates["self"] = float(np.mean(results))
        record += zip(ratings, results, strict=True)
    low, high = win_interval(wins)
    rate, margin, rating = float(wins.mean()), (high - low) / 2, performance_rating(record)
    return result._replace(win_rate=rate, win_ci95=float(margin), rating=rating), rates


def performance_rating(record: Sequence[tuple[float, Bools]]) -> float:
    """Return the Elo rating that expects as many wins as were won against opponents so rated.

    One drawn game is added against each, which keeps the rating finite.
    """
    theirs = np.array([rating for rating, _ in record])
    games = np.array([len(wins) + 1 for _, wins in record])
    won = sum(wins.sum() + 0.5 for _, wins in record)
    candidates = np.arange(theirs.min() - 3000, theirs.max() + 3000)
    expected = 1 / (1 + 10 ** ((theirs - candidates[:, None]) / 400)) @ games
    return float(np.interp(won, expected, candidates))
