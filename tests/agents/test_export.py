import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from strategies import make_rules

from battleship_agents import export, exporting, load
from battleship_agents.networks.checkpoints import Checkpoint
from battleship_agents.networks.network import Network
from battleship_agents.networks.shooter import NetworkShooter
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


def test_an_agent_in_memory_is_exported_however_unlikely_it_finds_a_ship(tmp_path):
    shooter = shooter_of("conv", channels=4, layers=1)
    shooter.network.cell_head.bias.data[0] = -30
    before = torch.get_rng_state()
    assert_plays_as(export(shooter, tmp_path / "a.onnx"), shooter)
    assert torch.equal(torch.get_rng_state(), before)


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


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(exporting, "find_spec", lambda name: name != "onnxscript")
    assert 'needs onnxscript: pip install ".[export]"' in cli("export", "ppo", "a.onnx").err
