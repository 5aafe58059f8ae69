"""Pickles and stable-baselines3 zips of earlier releases open, and go on as they did then."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from seeded_games import choose
from stored_objects import CALLS, behaviour, figures, play_environment, play_vec_env

from battleship_agents import load
from battleship_env import observe

STORED = Path(__file__).parent / "stored"
EXPECTED = {
    f"{file.parent.name}/{key}": value
    for file in sorted(STORED.glob("*/pickles.json"))
    for key, value in json.loads(file.read_text()).items()
}


def keys(kind):
    return [key for key in EXPECTED if key.split("/")[1] == kind]


def unpickled(key):
    version, _, name = key.partition("/")
    with zipfile.ZipFile(STORED / version / "pickles.zip") as archive:
        return pickle.loads(archive.read(name))


def assert_behaves(agent, expected):
    found = behaviour(agent)
    if "scores" in expected:
        np.testing.assert_allclose(found["scores"], expected["scores"], atol=2e-3)
    if "fleets" in expected:
        assert found["fleets"] == expected["fleets"]
    return found


@pytest.mark.parametrize("key", [key for key in keys("environments") if "rounded" not in key])
def test_an_environment_plays_on(key):
    assert play_environment(unpickled(key)) == EXPECTED[key]
    assert play_environment(pickle.loads(pickle.dumps(unpickled(key)))) == EXPECTED[key]


@pytest.mark.parametrize("key", [key for key in keys("environments") if "rounded" in key])
def test_a_duel_against_a_strong_opponent_plays_on_and_is_lost(key):
    env, rng, rewards = unpickled(key).unwrapped, np.random.default_rng(0), []
    while len(rewards) < 100 and not np.any(rewards):
        rewards.append(env.step(choose(env.action_masks(), rng))[1])
    assert np.min(rewards) == -1


@pytest.mark.parametrize("key", keys("vec-envs"))
def test_a_vec_env_plays_on(key):
    assert play_vec_env(unpickled(key)) == EXPECTED[key]


@pytest.mark.parametrize("key", keys("agents"))
def test_an_agent_plays_as_it_did(key):
    agent, expected = unpickled(key), EXPECTED[key]
    found = assert_behaves(agent, expected)
    assert agent.rules.cells >= max(found["shots"])
    # Others break near ties by rounding, which depends on the CPU.
    if "shots" in expected and key.endswith(("/random", "/hunt", "/parity", "/density")):
        assert found["shots"] == expected["shots"]
    if "scores" in expected and agent.rules.rows == 10:
        observation = observe(agent.rules, CALLS)
        assert observation[0].flat[agent.act(observation[None])[0]]


@pytest.mark.parametrize("key", keys("zips"))
def test_a_zip_from_a_run_plays_as_it_did(key):
    version, _, algorithm = key.split("/")
    agent = load(STORED / version / f"{algorithm}-run.zip", trust=True)
    assert assert_behaves(agent, EXPECTED[key])["shots"] == EXPECTED[key]["shots"]


def holds(found, expected):
    """Tell whether JSON data has all that `expected` has. Later releases may add keys."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@pytest.mark.parametrize(
    "name", ["evaluate", "tournament", "posterior", "advise", "watch", "review", "train", "compare"]
)
def test_a_result_gives_the_figures_that_it_did(name):
    with zipfile.ZipFile(STORED / "v2/results.zip") as archive:
        result, expected = pickle.loads(archive.read(name)), archive.read("expected.json")
    assert holds(figures(result), json.loads(expected)[name])
    assert str(result)
