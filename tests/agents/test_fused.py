"""The fused kernels against the torch modules that define the network."""

import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from strategies import make_rules

from battleship_agents import load
from battleship_agents.networks.network import Network
from battleship_env import Plane, Rules

RULES = {
    "classic": Rules(),
    "ten-ship": Rules.preset("ten-ship"),
    "fits one way": make_rules(3, 7, [5, 1], touching=False),
    "one column": make_rules(5, 1, [2, 2]),
    "one cell": make_rules(1, 1, [1]),
}


def random_network(rules, trunk="placement", channels=7, layers=2, view="board"):
    """Return a network in which no weight is 0, so that every path carries a gradient."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        network = Network(rules, trunk, {"channels": channels, "layers": layers}, view)
        for weight in network.parameters():
            weight += 0.05 * torch.randn_like(weight)
    return network


def random_bits(network, batch):
    shape = (batch, *network.observation_shape)
    return torch.from_numpy(np.random.default_rng(0).integers(2, size=shape, dtype=np.int8))


def in_torch(network, observations):
    preferences, occupancy, for_value = network.heads_in_torch(observations)
    return preferences, occupancy, network.value_head(for_value)[:, 0]


def gradients(network, outputs, **options):
    rng = torch.Generator().manual_seed(0)
    directions = [torch.randn(each.shape, generator=rng) for each in outputs]
    return torch.autograd.grad(outputs, list(network.parameters()), directions, **options)


def assert_same_pass(network, observations):
    fused, plain = tuple(network(observations)), in_torch(network, observations)
    assert "Fused" in fused[0].grad_fn.name()
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        assert all(map(torch.equal, network(observations), fused))
    for ours, wanted in zip(gradients(network, fused), gradients(network, plain), strict=True):
        torch.testing.assert_close(ours, wanted, atol=1e-4 * (1 + wanted.abs().max()), rtol=0)


@pytest.mark.parametrize("view", ["board", "duel"])
@pytest.mark.parametrize("trunk", ["placement", "adaptive"])
@pytest.mark.parametrize("rules", RULES)
def test_outputs_and_gradients_are_those_of_torch(rules, trunk, view):
    network = random_network(RULES[rules], trunk, view=view)
    assert_same_pass(network, random_bits(network, 19))


@pytest.mark.parametrize(
    ("channels", "layers", "batch"), [(1, 1, 1), (2, 5, 16), (41, 1, 33), (4, 3, 600)]
)
def test_any_size_of_network_and_batch(channels, layers, batch):
    network = random_network(make_rules(4, 5, [3, 2]), "adaptive", channels, layers)
    assert_same_pass(network, random_bits(network, batch))


@pytest.mark.parametrize("name", ["ppo", "dqn", "league"])
def test_trained_weights_agree_over_whole_games(name):
    envs, shooter = gym.make_vec("Battleship-v0", 2), load(name)
    seen = [envs.reset(seed=0)[0]]
    for _ in range(40):
        seen.append(envs.step(shooter.act(seen[-1]))[0])
    assert_same_pass(shooter.network, torch.from_numpy(np.concatenate(seen)))


def test_neither_threads_nor_the_rest_of_the_batch_change_a_bit():
    network = random_network(make_rules(4, 5, [3, 2]), "adaptive")
    observations, before, found = random_bits(network, 200), torch.get_num_threads(), []
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            output = network(observations)
            found.append([*output[:2], *gradients(network, output[:2], materialize_grads=True)])
    finally:
        torch.set_num_threads(before)
    assert all(map(torch.equal, *found))
    assert torch.equal(network(observations[37:38]).preferences[0], found[0][0][37])


def test_each_pass_keeps_its_own_activations():
    network = random_network(RULES["fits one way"])
    observations = random_bits(network, 8)
    wanted = gradients(network, network(observations[:4]))
    first = network(observations[:4])
    network(observations[4:])
    for _ in range(2):
        assert all(map(torch.equal, gradients(network, first, retain_graph=True), wanted))


def test_a_gradient_of_a_gradient_is_that_of_torch():
    network = random_network(RULES["fits one way"])
    observations, found = random_bits(network, 3), []
    for outputs in (network(observations), in_torch(network, observations)):
        size = sum(each.square().sum() for each in gradients(network, outputs, create_graph=True))
        found.append(torch.autograd.grad(size, network.trunk.embed.weight)[0])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)


def test_what_the_kernels_cannot_read_goes_to_torch():
    network = random_network(RULES["fits one way"])
    bits = random_bits(network, 3)
    for same in (bits.bool(), bits.double(), bits.repeat(1, 2, 1, 1), bits.mT.contiguous().mT):
        assert torch.equal(network(same).preferences, network(bits).preferences)
    assert torch.equal(network(bits / 2).occupancy, in_torch(network, bits / 2)[1])
    watched = bits.float().requires_grad_()
    assert torch.autograd.grad(network(watched).occupancy.sum(), watched)[0].any()
    assert network(bits[:0]).preferences.shape == (0, 21)


@pytest.mark.parametrize("cut", [np.s_[:, :-1], np.s_[:, :, :-1], np.s_[0], np.s_[0, 0, 0]])
def test_observations_of_another_shape_are_refused(cut):
    network = random_network(RULES["fits one way"])
    with pytest.raises(ValueError, match=r"reads the board view, of shape \(batch, 10, 3, 7\)"):
        network(random_bits(network, 3)[cut])


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_weight_that_is_not_finite_shows_wherever_it_does_in_torch(value):
    for name, _ in random_network(RULES["fits one way"]).trunk.named_parameters():
        network = random_network(RULES["fits one way"])
        observations = random_bits(network, 3)
        observations[:, Plane.OPEN] = 1
        with torch.no_grad():
            network.trunk.get_parameter(name).fill_(value)
            assert not in_torch(network, observations)[0].isfinite().all()
            assert not network(observations).preferences.isfinite().all(), name


def test_the_kernels_mean_the_same_as_plain_python():
    script = (
        "import test_fused as t;"
        "network = t.random_network(t.make_rules(2, 3, [2, 1]), 'adaptive', 2, 1, 'duel');"
        "t.assert_same_pass(network, t.random_bits(network, 3))"
    )
    folders = os.pathsep.join(map(str, Path(__file__).parents[:2]))
    variables = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": folders}
    subprocess.run([sys.executable, "-c", script], env=os.environ | variables, check=True)
