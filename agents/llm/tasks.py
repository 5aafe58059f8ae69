"""The Inspect AI tasks `battleship_agents/games` and `battleship_agents/positions`.

Each takes `rules`, a `count` of games or positions, and the `seed` that chooses them. Its metrics
hold the figures of the `MARKS` beside the model's.
"""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from anyio.to_thread import run_sync
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import registry_info

from battleship_env import InputError, Plane, Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import (
    PROMPT_VERSION,
    Between,
    Seed,
    as_rules,
    checked,
    read_move,
    uniform_placer,
)

from ..analysis.review.players import accuracy_of
from ..evaluation.evaluate import model_score
from ..evaluation.few_games import with_pilot_weights
from ..evaluation.solo import SoloResults, count_shots, evaluation_fleets
from ..evaluation.statistics import mean_and_margin
from ..evaluation.text_games import solo_game
from ..language_model import as_chat
from ..loading import load
from ..support.seeds import Purpose, stream
from ..text_agent import ATTEMPTS, Attempts, Turn
from .positions import KINDS, benchmark_positions

MARKS = ("random", "hunt", "parity", "density", "expert")
Count = Annotated[int, Between(1, 100_000)]
_positions = lru_cache(maxsize=2)(benchmark_positions)


def _task(function: Callable[..., Task]) -> Callable[..., Task]:
    """Register a task under our package's name, which Inspect leaves out in an editable install."""
    registered = task(function)
    if "/" not in registry_info(registered).name:
        registered = task(name=f"battleship_agents/{function.__name__}")(function)
    return registered


@_task
@checked
def games(
    rules: Any = "classic", count: Count = 20, seed: Seed = 0, attempts: Attempts = ATTEMPTS
) -> Task:
    """Whole games on the fleets of `evaluate`, with `attempts` as in `TextAgent`."""
    _fleets(as_rules(rules), count, seed)  # refuses bad rules before any call is paid for
    return Task(
        [Sample(f"Game {number + 1}", id=number + 1) for number in range(count)],
        solver=play_game(rules, count, seed, attempts),
        scorer=shots(),
        metrics=[game_figures(rules, count, seed)],
        version=PROMPT_VERSION,
        continue_on_fail=True,
    )


@solver
def play_game(rules: Any, count: int, seed: int, attempts: int) -> Solver:
    """Play a sample's game as `TextAgent` would, and store its calls, counts and accuracy."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if state.epoch > 1:
            raise InputError("epochs would repeat the fleets; for more games, raise count")
        chosen, number, counts = as_rules(rules), int(state.sample_id) - 1, Counter[str]()
        game, rng = solo_game(chosen, _fleets(chosen, count, seed), number, seed)
        while game.winner is None:
            turn = Turn(game.observation(0), game.rules, attempts, rng.random())
            while turn.cell is None:
                state.output = await get_model().generate(as_chat(turn.messages))
                turn.hear(state.output.completion)
            state.messages = as_chat(turn.messages)
            counts.update(turn.counts)
            game.fire(turn.cell)
        calls, accuracy = [r.cell for r in game.reports], await run_sync(accuracy_of, game, 0)
        state.store.set("game", {"calls": calls, "counts": dict(counts), "accuracy": accuracy})
        return state

    return solve


@scorer(metrics=[])
def shots() -> Scorer:
    """Score a game by its shots. One that a limit ended early has no score."""

    async def score(state: TaskState, target: Target) -> Score | None:
        played = state.store.get("game")
        return None if played is None else Score(value=len(played["calls"]), metadata=played)

    return score


@metric
def game_figures(rules: Any, count: int, seed: int) -> Metric:
    """The model's figures, and the marks' shots on the fleets that it finished."""

    def figures(scores: list[SampleScore]) -> Any:
        if not scores:
            return {"games": 0}
        played = {int(each.sample_id or 0) - 1: each.score.metadata or {} for each in scores}
        played, chosen = dict(sorted(played.items())), as_rules(rules)
        counts = sum((Counter(game["counts"]) for game in played.values()), Counter[str]())
        calls = {number: game["calls"] for number, game in played.items()}
        own = model_score(calls, counts, _fleets(chosen, count, seed), chosen, uniform=True)
        found = {"games": len(played)} | _shot_figures("", own.shots, own.best_estimates)
        found |= _mean("accuracy", [game["accuracy"] for game in played.values()])
        found |= {"illegal_rate": own.illegal_rate, "random_shot_rate": own.random_shot_rate}
        for name, results in _marks(chosen, count, seed).items():
            rows = list(played)
            found |= _shot_figures(f"{name}_", results.shots[rows], results.adjusted[rows])
        return found

    return figures


@_task
@checked
def positions(rules: Any = "classic", count: Count = 300, seed: Seed = 0) -> Task:
    """Single positions, each scored by the named cell's chance of a hit over the best cell's."""
    chosen = enumerate(_positions(count, as_rules(rules), seed), 1)
    return Task(
        [Sample(each.prompt, id=number, metadata={"kind": each.kind}) for number, each in chosen],
        scorer=hit_chance(rules, count, seed),
        metrics=[position_figures()],
        version=PROMPT_VERSION,
        continue_on_fail=True,
    )


@scorer(metrics=[])
def hit_chance(rules: Any, count: int, seed: int) -> Scorer:
    """Score a reply, and each mark's choice in the same position."""
    chosen = as_rules(rules)
    shooters = {name: load(name, chosen) for name in MARKS[1:]}

    async def score(state: TaskState, target: Target) -> Score:
        position = _positions(count, chosen, seed)[int(state.sample_id) - 1]
        values, observation, reply = position.values, position.observation, state.output.completion
        rng = stream(Purpose.EVALUATION, seed, int(state.sample_id), 3)
        marks = {"random": values[observation[Plane.OPEN].ravel() == 1].mean()}
        marks |= {name: values[s.act(observation[None], rng)[0]] for name, s in shooters.items()}
        cell, correction = read_move(reply, observation, chosen)
        notes = {name: float(value) for name, value in marks.items()}
        notes |= {"illegal": float(cell is None)}
        return Score(value=position.score(reply), explanation=correction, metadata=notes)

    return score


@metric
def position_figures() -> Metric:
    """The mean score, overall and by kind, the rate of illegal replies, and the marks' scores."""

    def figures(scores: list[SampleScore]) -> Any:
        if not scores:
            return {"positions": 0}
        notes = [each.score.metadata or {} for each in scores]
        values = np.array([each.score.as_float() for each in scores])
        kinds = np.array([(each.sample_metadata or {})["kind"] for each in scores])
        found = {"positions": len(scores)} | _mean("score", values)
        for kind in filter(set(kinds).__contains__, KINDS):
            found |= _mean(kind, values[kinds == kind])
        found |= {"illegal_rate": float(np.mean([each["illegal"] for each in notes]))}
        for name in MARKS:
            found |= _mean(f"{name}_score", [each[name] for each in notes])
        return found

    return figures


def _mean(name: str, values: Any) -> dict[str, Any]:
    """Return a mean and, where there is one, its 95% margin."""
    mean, margin = mean_and_margin(values)
    return {name: mean} | ({} if margin is None else {f"{name}_ci95": margin})


def _shot_figures(prefix: str, plain: Ints, adjusted: Floats | Ints) -> dict[str, Any]:
    without_luck = _mean(f"{prefix}adjusted_shots", adjusted) if (plain != adjusted).any() else {}
    return _mean(f"{prefix}mean_shots", plain) | without_luck


@lru_cache(maxsize=2)
def _fleets(rules: Rules, count: int, seed: int) -> Ints:
    return evaluation_fleets(uniform_placer(rules), rules, count, seed)


@lru_cache(maxsize=2)
def _marks(rules: Rules, count: int, seed: int) -> dict[str, SoloResults]:
    agents = {name: load(name, rules) for name in MARKS}
    return count_shots(agents, rules, uniform_placer(rules), count, seed, adjust=with_pilot_weights)
