"""Scoring agents that repeat shots, and scoring on the memory tasks."""

import json

import gymnasium as gym
import numpy as np
import pytest
from strategies import make_rules

from battleship_agents import evaluate
from battleship_env import IllegalMoveError, InputError, take_seat
from battleship_env.envs.memory_tasks import MEMORY_TASKS
from battleship_env.notation.layouts import parse_layout
from battleship_env.placement.placers import FixedPlacer

RULES = make_rules(2, 3, [2])
PLACER = FixedPlacer(parse_layout(["B1-C1"], RULES))


class Stutterer:
    """Fires at each cell twice, in reading order."""

    observation_view = "hit-only"

    def initial_state(self, count, rng):
        return np.zeros(count, int)

    def act_with_state(self, observations, masks, state, rng):
        return state // 2, state + 1


class Forgetful(Stutterer):
    """Fires at any cell that its mask allows."""

    def act_with_state(self, observations, masks, state, rng):
        return (rng.random(masks.shape) * masks).argmax(axis=1), state


def test_a_repeat_is_refused_unless_it_is_to_be_counted():
    with pytest.raises(IllegalMoveError, match="A1, which is closed"):
        evaluate(Stutterer(), RULES, games=2)
    score = evaluate(Stutterer(), RULES, games=2, placement=PLACER, repeats=True)["Stutterer"]
    assert (score.shots.tolist(), score.unfinished) == ([5, 5], 0)
    assert (score.hunting_misses, score.finishing_misses) == (2, 1)


def test_a_game_stops_at_the_cap():
    results = evaluate(Stutterer(), RULES, games=2, placement=PLACER, repeats=True, max_shots=4)
    score = results["Stutterer"]
    assert (score.shots.tolist(), score.unfinished, score.hunting_misses) == ([4, 4], 1, 2)
    assert "up to 4 shots" in str(results)
    assert "100.0%" in str(results)


@pytest.mark.parametrize(("task", "floor"), [("popgym-easy", "with"), ("pobax", "without")])
def test_a_task_gives_the_mask_only_where_the_benchmark_does(task, floor):
    results = evaluate([Forgetful(), "random"], task=task, games=1000)
    forgetful, random = json.loads(results.to_json())
    for row, name in ((forgetful, floor), (random, "without")):
        expected = row[f"floor_{name}_repeats"]
        assert row["mean_return"] == pytest.approx(expected, abs=2 * row["return_ci95"])
    assert f"{random['floor_with_repeats']:.3f} with repeats" in str(results)


@pytest.mark.parametrize("task", MEMORY_TASKS.values(), ids=MEMORY_TASKS)
def test_the_return_is_the_environments(task):
    layout = ["A1-B1", "A3-C3", "A4-C4", "A5-D5"]
    layout = ["A1-E1", "A3-D3", "A4-C4", "A5-B5"] if task.win else layout
    env, seat = gym.make(task.env_id), take_seat(Stutterer(), task.rules)
    (observation, info), total, over = env.reset(options={"layout": layout}), 0, False
    while not over:
        observation, reward, *ends, info = env.step(seat(observation, info["action_mask"]))
        total, over = total + reward, any(ends)
    placer = FixedPlacer(parse_layout(layout, task.rules))
    results = evaluate(Stutterer(), task=task.env_id, games=1, placement=placer)
    assert results["Stutterer"].mean_return == pytest.approx(total)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_shots": 50}, "max_shots needs repeats"),
        ({"repeats": True, "max_shots": 0}, "max_shots must be from 1 to 10,000"),
        ({"task": "pobax", "rules": "classic"}, "has its own rules"),
        ({"task": "popgym"}, "unknown task"),
        ({"task": "pobax"}, "hunt has the board view, which announces sinkings"),
    ],
)
def test_terms_that_do_not_fit_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate("hunt", games=2, **arguments)
