import json
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest
import safetensors
import safetensors.torch
import sb3_contrib
import stable_baselines3
import torch
from hypothesis import given
from hypothesis import strategies as st
from strategies import PRESETS, make_rules

from battleship_agents import load
from battleship_agents.arena.evaluation import evaluate
from battleship_agents.loading import find_checkpoint
from battleship_agents.networks.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from battleship_agents.networks.network import Network
from battleship_agents.training.config_files import read_settings
from battleship_env import Plane, Rules
from battleship_env.dealing import uniform_placer


def midgame(rules, count=8):
    envs, shooter = gym.make_vec("Battleship-v0", count, rules=rules), load("hunt", rules, seed=0)
    observations, _ = envs.reset(seed=0)
    for _ in range(envs.rules.cells // 4):
        observations = envs.step(shooter.act(observations))[0]
    return observations


def rewritten(path, **changes):
    """Save the shipped ppo at `path`, with some of its header changed."""
    source = find_checkpoint("ppo", Rules())
    with safetensors.safe_open(source, "pt") as file:
        header = json.loads(file.metadata()["battleship"]) | changes
    safetensors.torch.save_file(
        safetensors.torch.load_file(source), path, {"battleship": json.dumps(header)}
    )
    return path


@pytest.mark.parametrize("trunk", ["placement", "adaptive", "conv", "mlp"])
@pytest.mark.parametrize("rules", [Rules(), make_rules(3, 7, [5, 1], touching=False)])
def test_a_checkpoint_plays_as_its_network_did(tmp_path, trunk, rules):
    network, observations = Network(rules, trunk, {"channels": 8}), midgame(rules)
    save_checkpoint(tmp_path / "a.safetensors", Checkpoint(network))
    shooter = pickle.loads(pickle.dumps(load(tmp_path / "a.safetensors")))
    preferences = network(torch.from_numpy(observations)).preferences.detach().numpy()
    assert shooter.rules == rules
    assert np.allclose(
        preferences[np.arange(8), shooter.act(observations)], preferences.max(1), atol=2e-4
    )


@pytest.mark.parametrize("turn", [lambda x: x[..., ::-1], lambda x: x.swapaxes(-1, -2)])
@pytest.mark.parametrize("name", ["ppo", "league"])
def test_the_placement_and_adaptive_networks_are_symmetric(name, turn):
    observations, shooter = midgame("classic"), load(name)
    turned = turn(observations).copy()
    turned[:, [Plane.AFLOAT, Plane.SHOTS_LEFT]] = observations[:, [Plane.AFLOAT, Plane.SHOTS_LEFT]]
    assert np.allclose(shooter.scores(turned), turn(shooter.scores(observations)), atol=1e-3)


def test_a_network_is_greedy_unless_given_a_temperature():
    observations = np.repeat(midgame("classic", 1), 100, axis=0)
    assert len(set(load("ppo").act(observations))) == 1
    assert len(set(load("ppo", temperature=5, seed=0).act(observations))) > 5
    with pytest.raises(ValueError, match="only a network"):
        load("density", temperature=1)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["ppo", "dqn", "league"])
def test_shipped_agents_are_small_strong_and_made_by_their_configs(name, preset):
    rules = Rules.preset(preset)
    path = find_checkpoint(name, rules)
    assert path.stat().st_size < 2_000_000
    config = read_settings(path.stem).validate().model_dump(exclude={"run_dir", "network_kwargs"})
    assert config.items() <= load_checkpoint(path).training["config"].items()
    shooters = {agent: load(agent, rules) for agent in (name, "density")}
    results = evaluate(shooters, rules, uniform_placer(rules), 300, seed=0)
    assert results[name].shots.mean() < results["density"].shots.mean() + 2


def test_loading_leaves_torchs_generator_alone():
    before = torch.get_rng_state()
    load("ppo")
    assert torch.equal(torch.get_rng_state(), before)


def test_a_checkpoint_imports_nothing_without_trust(tmp_path, monkeypatch):
    path = tmp_path / "own.safetensors"
    save_checkpoint(path, Checkpoint(Network(Rules(), "user_code:Trunk", {"width": 3})))
    monkeypatch.delitem(sys.modules, "user_code")
    with pytest.raises(ValueError, match="--trust"):
        load(path)
    assert "user_code" not in sys.modules
    assert load(path, trust=True).network.trunk.conv.out_channels == 3


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"version": 2}, "newer"),
        ({"observation_version": 2}, "upgrade"),
        ({"format": "other"}, "not a Battleship checkpoint"),
        (
            {"network": {"name": "placement", "options": {"channels": 4096, "layers": 64}}},
            "over the limit",
        ),
        ({"network": {"name": "placement", "options": {"channels": 10**9}}}, "channels must be"),
        ({"network": {"name": "conv", "options": {}}}, "do not fit"),
        ({"network": None}, "damaged"),
    ],
)
def test_a_wrong_header_is_refused(tmp_path, changes, reason):
    with pytest.raises(ValueError, match=reason):
        load(rewritten(tmp_path / "a.safetensors", **changes))


@given(
    st.sampled_from(["version", "rules", "network", "temperature", "training"]),
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.text(max_size=3),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["name", "options"]), inner)
        ),
    ),
)
def test_any_header_gives_a_shooter_or_a_value_error(tmp_path, key, value):
    try:
        shooter = load(rewritten(tmp_path / "a.safetensors", **{key: value}))
    except ValueError:
        return
    assert shooter.rules == Rules()


def test_a_cut_off_or_foreign_file_says_which(tmp_path):
    whole, path = find_checkpoint("ppo", Rules()).read_bytes(), tmp_path / "a.safetensors"
    foreign = safetensors.torch.save({"weight": torch.zeros(2)})
    cases = [(whole[:n], "cut off") for n in (0, 4, 100, -1)]
    for content, reason in [
        *cases,
        (foreign, "not a Battleship"),
        (b"hello world", "not a Battleship"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=reason):
            load(path)


def test_other_rules_are_refused_and_a_checkpoints_own_are_the_default(cli):
    path = find_checkpoint("ppo", Rules.preset("salvo"))
    assert "made for salvo rules, not classic" in cli("evaluate", path, "--rules", "classic").err
    rows = json.loads(cli("evaluate", "hunt", path, "--games", 2, "--json").out)
    assert [row["rules"] for row in rows] == ["salvo", "salvo"]
    with pytest.raises(ValueError, match="no ppo is shipped for custom"):
        load("ppo", Rules(rows=9))


@pytest.mark.parametrize(
    "algorithm",
    [
        sb3_contrib.MaskablePPO,
        stable_baselines3.PPO,
        stable_baselines3.A2C,
        stable_baselines3.DQN,
        sb3_contrib.QRDQN,
    ],
)
def test_a_stock_model_plays_masked_but_only_with_trust(cli, algorithm):
    options = {"buffer_size": 100} if "DQN" in algorithm.__name__ else {"n_steps": 64}
    algorithm("MlpPolicy", gym.make("Battleship-v0"), seed=0, **options).learn(64).save("model.zip")
    assert "unpickles" in cli("evaluate", "model.zip").err
    before = torch.get_rng_state(), np.random.get_state()[1:3]  # noqa: NPY002
    assert cli("evaluate", "model.zip", "--trust", "--games", 5).status == 0
    assert torch.equal(torch.get_rng_state(), before[0])
    assert pickle.dumps(np.random.get_state()[1:3]) == pickle.dumps(before[1])  # noqa: NPY002
    assert "shape" in cli("evaluate", "model.zip", "--trust", "--rules", "ten-ship").err
