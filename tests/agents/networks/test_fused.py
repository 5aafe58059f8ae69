"""The fused kernels against the torch modules that define the network."""

import copy
import os
import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium as gym
import numba
import numpy as np
import pytest
import torch
from strategies import make_rules
from torch import nn
from torch.nn.utils import parametrizations, prune

from battleship_agents import load
from battleship_agents.networks import fused as backend
from battleship_agents.networks.feed_forward import Network
from battleship_agents.networks.fused import passes
from battleship_agents.networks.shooters import NetworkShooter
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


def openings(network, batch):
    envs = gym.make_vec(
        "BattleshipDuel-v0", batch, rules=network.rules, observation_view=network.view
    )
    envs.reset(seed=0)
    return torch.from_numpy(envs.step(np.arange(batch))[0])


def in_torch(network, observations):
    preferences, occupancy, for_value = network.heads_in_torch(observations)
    return preferences, occupancy, network.value_head(for_value)[:, 0]


def gradients(network, outputs, **options):
    rng = torch.Generator().manual_seed(0)
    directions = [torch.randn(each.shape, generator=rng).to(each) for each in outputs]
    return torch.autograd.grad(outputs, list(network.parameters()), directions, **options)


def assert_same_pass(network, observations):
    exact = copy.deepcopy(network).double()  # in float32, torch's own rounding would count too
    fused, plain = tuple(network(observations)), tuple(exact(observations))
    assert ["Fused" in each[0].grad_fn.name() for each in (fused, plain)] == [True, False]
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4, check_dtype=False)
    with torch.no_grad():
        assert all(map(torch.equal, network(observations), fused))
    singles = gradients(network, in_torch(network, observations))
    found = zip(gradients(network, fused), singles, gradients(exact, plain), strict=True)
    for ours, single, wanted in found:
        limit, torchs_error = 1e-4 * (1 + wanted.abs().max()), (single - wanted).abs().max()
        if torchs_error > limit:  # a sum that cancels, which float32 cannot give more exactly
            limit = 3 * torchs_error
        torch.testing.assert_close(ours.double(), wanted, atol=limit, rtol=0)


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
    envs, shooter = gym.make_vec("Battleship-v0", 2), load(name, seed=0)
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


class Doubled(nn.Linear):
    def forward(self, inputs):
        return 2 * super().forward(inputs)


class Raised(Network):
    def heads_in_torch(self, observations):
        preferences, *others = super().heads_in_torch(observations)
        return preferences.where(preferences == -1e6, preferences + 1), *others


def doubling_hook(module, inputs, outputs):
    return 2 * outputs if isinstance(module, nn.Linear) and module.bias is None else None


def renormed(linear):
    parametrizations.weight_norm(linear).parametrizations.weight.original0.mul_(2)


CHANGES = {
    "a layer appended": lambda n: n.trunk.layers.append(copy.deepcopy(n.trunk.layers[0])),
    "a layer repeated": lambda n: n.trunk.layers.append(n.trunk.layers[0]),
    "a layer removed": lambda n: n.trunk.layers.pop(1),
    "layers tied": lambda n: n.trunk.layers.__setitem__(1, n.trunk.layers[0]),
    "weights tied": lambda n: setattr(n.trunk.layers[1].read, "bias", n.trunk.layers[0].read.bias),
    "a head wrapped": lambda n: setattr(n, "cell_head", nn.Sequential(n.cell_head, nn.Tanh())),
    "a bias added": lambda n: setattr(n.trunk.layers[0], "from_cells", nn.Linear(7, 7)),
    "a pool replaced": lambda n: setattr(n.trunk.layers[0], "pool", nn.Identity()),
    "a layer's subclass": lambda n: setattr(n.trunk.embed, "__class__", Doubled),
    "the network's subclass": lambda n: setattr(n, "__class__", Raised),
    "forward replaced": lambda n: setattr(n.trunk.layers[1], "forward", lambda cells, *_: cells),
    "a hook": lambda n: n.trunk.layers[0].from_maps.register_forward_hook(doubling_hook),
    "a pre-hook": lambda n: n.cell_head.register_forward_pre_hook(lambda _, given: -given[0]),
    "a buffer changed": lambda n: n.trunk.positions.off_board[0, 0, 0].fill_(-1e4),
    "pruning": lambda n: prune.l1_unstructured(n.trunk.embed, "weight", 0.5),
    "weight norm": lambda n: renormed(n.trunk.layers[0].read),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_network_plays_and_learns_in_torch(change):
    network = random_network(RULES["fits one way"])
    shooter, observations = NetworkShooter(network), openings(network, 3)
    before = shooter.preferences(observations.numpy())
    with torch.no_grad():
        CHANGES[change](network)
    after = shooter.preferences(observations.numpy())
    assert not np.allclose(after, before, atol=1e-3)
    for _ in range(2):  # a pruned weight that is not made anew fails the second time
        outputs = network(observations)
        assert all(each.any() for each in gradients(network, outputs, allow_unused=True)[:2])
    for found in (outputs, in_torch(network, observations)):
        assert np.allclose(np.maximum(after, -1e6), found[0].detach(), rtol=0, atol=1e-6)


def test_global_and_backward_hooks_fire():
    network, seen = random_network(RULES["fits one way"]), []
    observations = random_bits(network, 3)
    with nn.modules.module.register_module_forward_hook(doubling_hook):
        hooked = network(observations).occupancy
    assert not torch.allclose(hooked, network(observations).occupancy, atol=1e-3)
    with network.trunk.layers[1].read.register_full_backward_hook(lambda *_: seen.append(1)):
        network(observations).occupancy.sum().backward()
    assert seen == [1]
    assert_same_pass(network, observations)  # with the hooks gone, the kernels run again


@pytest.mark.parametrize("trunk", ["placement", "adaptive", "conv", "mlp"])
@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16], ids=str)
def test_a_network_of_another_dtype_plays_alike(trunk, dtype):
    network = random_network(RULES["fits one way"], trunk, view="duel")
    shooter, observations = NetworkShooter(network), openings(network, 3).numpy()
    before = shooter.preferences(observations)
    network.to(dtype)
    assert np.allclose(shooter.preferences(observations), before, atol=0.1)


def test_a_module_around_the_network_is_not_bypassed():
    class Reversed(nn.Sequential):
        def forward(self, observations):
            output = self[0](observations)
            return output._replace(preferences=-output.preferences)

    shooter, opening = load("ppo"), gym.make_vec("Battleship-v0", 1).reset(seed=0)[0]
    before = shooter.preferences(opening)
    shooter.network = Reversed(shooter.network)
    assert np.array_equal(shooter.preferences(opening), -before)


def test_torchs_function_transforms_work():
    network = random_network(RULES["fits one way"])
    bits, weights = random_bits(network, 3), dict(network.named_parameters())
    mapped = torch.vmap(lambda one: network(one[None]).occupancy[0])(bits)
    torch.testing.assert_close(mapped, network(bits).occupancy, atol=1e-4, rtol=1e-4)
    found = torch.func.grad(lambda w: torch.func.functional_call(network, w, bits)[1].sum())(
        weights
    )
    wanted = torch.autograd.grad(network(bits).occupancy.sum(), network.trunk.embed.weight)[0]
    torch.testing.assert_close(found["trunk.embed.weight"], wanted, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("kernel", ["forward", "backward"])
def test_where_a_kernel_does_not_compile_torch_runs_after_one_warning(kernel, monkeypatch, request):
    request.addfinalizer(backend._compiled.cache_clear)
    opening = gym.make_vec("Battleship-v0", 1).reset(seed=0)[0]
    wanted, network = load("ppo").preferences(opening), random_network(RULES["fits one way"])
    backend._compiled.cache_clear()
    monkeypatch.setattr(passes, kernel, numba.njit(lambda *arrays: arrays.unknown))
    with warnings.catch_warnings(record=True, action="always") as warned:
        assert np.allclose(load("ppo").preferences(opening), wanted, atol=1e-4)
        for _ in range(2):
            network(random_bits(network, 3)).occupancy.sum().backward()
        assert not backend.kernels_for("placement", gradients=True)
    assert ["networks run in torch" in str(each.message) for each in warned] == [True]
    assert network.trunk.embed.weight.grad.any()


@pytest.mark.slow
def test_where_numba_lacks_a_private_part_torch_runs_after_one_warning():
    script = (
        "import gymnasium, numba.core.codegen, battleship_agents;"
        "seen = gymnasium.make_vec('battleship_env:Battleship-v0', 1).reset(seed=0)[0];"
        "del numba.core.typeconv.Conversion;"
        "print(*(battleship_agents.load('ppo').act(seen)[0] for _ in range(2)))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    cell = load("ppo").act(gym.make_vec("Battleship-v0", 1).reset(seed=0)[0])[0]
    assert (run.stdout, run.stderr.count("networks run in torch")) == (f"{cell} {cell}\n", 1)


@pytest.mark.slow
def test_the_kernels_mean_the_same_as_plain_python():
    script = (
        "import test_fused as t;"
        "network = t.random_network(t.make_rules(2, 3, [2, 1]), 'adaptive', 2, 1, 'duel');"
        "t.assert_same_pass(network, t.random_bits(network, 3))"
    )
    folders = os.pathsep.join(map(str, Path(__file__).parents[:3]))
    variables = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": folders}
    subprocess.run([sys.executable, "-c", script], env=os.environ | variables, check=True)
