import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from strategies import make_rules
from torch.nn.utils import prune

from battleship_agents import BattleshipPolicy, export, exporting, load, make_sb3_env
from battleship_agents.networks.checkpoints import Checkpoint
from battleship_agents.networks.feed_forward import Network
from battleship_agents.networks.shooters import NetworkShooter
from battleship_env import InputError

onnxruntime = pytest.importorskip("onnxruntime")
SMALL = make_rules(3, 4, [3, 2])


def shooter_of(trunk, **options):
    return NetworkShooter(Network(SMALL, trunk, options), SMALL)


def assert_plays_as(path, shooter):
    session = onnxruntime.InferenceSession(path)
    assert [each.name for each in session.get_outputs()] == ["preferences", "occupancy", "value"]
    about = json.loads(session.get_modelmeta().custom_metadata_map["battleship"])
    arguments = {key: about[key] for key in ("rules", "observation_view")}
    envs = gym.make_vec("BattleshipDuel-v0", 7, **arguments)
    observations, _ = envs.reset(seed=0)
    for batch in (1, 2, 7, 5):
        observations = envs.step(shooter.act(observations))[0]
        found = session.run(None, {"observations": observations[:batch].astype(np.float32)})[0]
        wanted = shooter.preferences(observations[:batch])
        assert np.allclose(found, np.maximum(wanted, -1e6), atol=1e-3)


@pytest.mark.slow
def test_the_command_writes_the_model_and_overwrites_only_when_told(cli):
    network = Network(SMALL, "adaptive", {"channels": 4, "layers": 1}, "duel")
    Checkpoint.of(network).save(Path("a.safetensors"))
    Path("a.onnx").write_text("mine")
    assert "pass --force" in cli("export", "a.safetensors", "a.onnx").err
    assert Path("a.onnx").read_text() == "mine"
    done = cli("export", "a.safetensors", "a.onnx", "--force")
    assert (done.status, len(done.err.splitlines()), len(done.out.splitlines())) == (0, 1, 1)
    assert_plays_as("a.onnx", load("a.safetensors"))
    assert sorted(path.name for path in Path().iterdir()) == ["a.onnx", "a.safetensors"]
    assert b"placement.py" not in Path("a.onnx").read_bytes()


@pytest.mark.slow
def test_an_agent_in_memory_is_exported_pruned_and_however_unlikely_it_finds_a_ship(tmp_path):
    shooter = shooter_of("conv", channels=4, layers=1)
    shooter.network.cell_head.bias.data[0] = -30
    prune.l1_unstructured(shooter.network.cell_head, "weight", 0.5)
    before = torch.get_rng_state()
    assert_plays_as(export(shooter, tmp_path / "a.onnx"), shooter)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.slow
def test_a_model_that_plays_differently_is_not_written(tmp_path):
    shooter = shooter_of("user_code:Trunk")
    shooter.network.trunk.register_forward_hook(lambda *call: call[2] + torch.rand(()))
    with pytest.raises(InputError, match="outputs differ"):
        export(shooter, tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("agent", "file", "reason"),
    [
        ("density", "a.onnx", "cannot export density"),
        ("ppo", "a.safetensors", "must end in .onnx"),
        ("ppo", "nowhere/a.onnx", "does not exist"),
    ],
)
def test_what_cannot_be_exported_says_why(cli, agent, file, reason):
    assert reason in cli("export", agent, file).err


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"file": None}, "file must be a path, not None"),
        ({"file": "a.onnx", "overwrite": "perhaps"}, "overwrite must be true or false"),
        ({"file": "a.onnx", "force": True}, "unknown argument 'force'"),
    ],
)
def test_wrong_arguments_are_named(arguments, reason):
    with pytest.raises(InputError, match=reason):
        export("ppo", **arguments)


class Greedy(torch.nn.Module):
    """The wrapper that the manual of stable-baselines3 gives for exporting a policy."""

    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observations):
        return self.policy(observations, deterministic=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.slow
def test_torch_exports_a_module_that_calls_our_policy(tmp_path, dynamo):
    envs = make_sb3_env(5, SMALL, opponent="random", place_ships=True, seed=0)
    network = {"network": "adaptive", "network_kwargs": {"channels": 4, "layers": 1}}
    module = Greedy(PPO(BattleshipPolicy, envs, policy_kwargs=network, seed=0).policy).eval()
    example = torch.randn(2, *envs.observation_space.shape)
    batch = {"dynamic_shapes": ({0: "n"},)} if dynamo else {"dynamic_axes": {"seen": {0: "n"}}}
    path = tmp_path / "a.onnx"
    torch.onnx.export(module, (example,), path, input_names=["seen"], dynamo=dynamo, **batch)
    session, seen = onnxruntime.InferenceSession(path), envs.reset()
    for _ in range(5):
        _, *found = session.run(None, {"seen": seen.astype(np.float32)})
        for theirs, ours in zip(found, module(torch.tensor(seen))[1:], strict=True):
            assert np.allclose(theirs, ours.detach(), atol=1e-3)
        seen = envs.step(envs.action_masks().argmax(axis=1))[0]


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(exporting, "find_spec", lambda name: name != "onnxscript")
    assert 'needs onnxscript: pip install ".[export]"' in cli("export", "ppo", "a.onnx").err
