"""Network agents that earlier releases pickled, each with an observation and what it answered."""

import pickle
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parents[2] / "stored"


def unpickled(version, name):
    samples = pickle.loads((STORED / version / "network-agents.pickle").read_bytes())
    agent, observations, answer = pickle.loads(pickle.dumps(samples[name]))
    return agent, np.array(observations, np.int8), answer


@pytest.mark.parametrize("name", ["conv", "mlp", "sb3"])
def test_an_agent_of_the_first_release_scores_as_it_did(name):
    agent, observations, scores = unpickled("v1", name)
    assert np.allclose(agent.scores(observations), scores, atol=1e-4)


def test_a_module_with_a_one_cell_ship_still_runs_on_the_kernels():
    agent, observations, scores = unpickled("v2", "one-cell ship")
    assert agent.network.fused() is not None
    assert np.allclose(agent.scores(observations), scores, atol=1e-4)


def test_an_lstm_that_places_keeps_its_state_and_its_temperature():
    (agent, observations, state), rng = unpickled("v2", "lstm"), np.random.default_rng(0)
    after = agent.act_with_state(observations, np.ones((1, 12)), agent.initial_state(1, rng), rng)[
        1
    ]
    assert np.allclose(after, state, atol=1e-5)
    assert (agent.temperature, agent.placer.place(3, rng).shape) == (0.5, (3, 2))
