import json
import pickle
import subprocess
import sys

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from strategies import PRESETS, make_rules

from battleship_agents import evaluate, load
from battleship_agents.evaluation.solo import count_shots
from battleship_agents.networks.checkpoints import Checkpoint
from battleship_agents.networks.checkpoints.reader import load_checkpoint
from battleship_agents.networks.feed_forward import Network
from battleship_agents.networks.options import memory_options
from battleship_agents.networks.out_of_memory import explain_out_of_memory
from battleship_agents.networks.shooters import checkpoint_of
from battleship_agents.registry import find_checkpoint
from battleship_agents.support.importing import PortableImport, import_callable, import_path_of
from battleship_agents.training.config.settings import read_settings
from battleship_env import Plane, Rules
from battleship_env.placement.uniform import uniform_placer


def midgame(rules, count=8):
    envs, shooter = gym.make_vec("Battleship-v0", count, rules=rules), load("hunt", rules, seed=0)
    observations, _ = envs.reset(seed=0)
    for _ in range(envs.rules.cells // 4):
        observations = envs.step(shooter.act(observations))[0]
    return observations


def rewritten(path, change_weights=None, **changes):
    """Save the shipped ppo at `path`, with some of its weights or its header changed."""
    source = find_checkpoint("ppo", Rules())
    with safetensors.safe_open(source, "pt") as file:
        header = json.loads(file.metadata()["battleship"]) | changes
    weights = safetensors.torch.load(source.read_bytes())
    if change_weights:
        change_weights(weights)
    safetensors.torch.save_file(weights, path, {"battleship": json.dumps(header)})
    return path


@pytest.mark.parametrize("trunk", ["placement", "adaptive", "conv", "mlp"])
@pytest.mark.parametrize("rules", [Rules(), make_rules(3, 7, [5, 1], touching=False)])
def test_a_checkpoint_plays_as_its_network_did(tmp_path, trunk, rules):
    network, observations = Network(rules, trunk, {"channels": 8}), midgame(rules)
    Checkpoint.of(network).save(tmp_path / "a.safetensors")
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


@pytest.mark.parametrize(
    "preset", [pytest.param(p, marks=[pytest.mark.slow] * (p != "classic")) for p in PRESETS]
)
@pytest.mark.parametrize("name", ["ppo", "dqn", "league"])
def test_shipped_agents_are_small_strong_and_made_by_their_configs(name, preset):
    rules = Rules.preset(preset)
    path = find_checkpoint(name, rules)
    assert path.stat().st_size < 2_000_000
    config = (
        read_settings(path.stem)
        .validate()
        .model_dump(by_alias=True, exclude={"version", "run_dir", "network_kwargs"})
    )
    assert config.items() <= load_checkpoint(path).training["config"].items()
    shooters = {agent: load(agent, rules) for agent in (name, "density")}
    results = count_shots(shooters, rules, uniform_placer(rules), 300, seed=0)
    assert results[name].shots.mean() < results["density"].shots.mean() + 2


def test_loading_leaves_torchs_generator_alone():
    before = torch.get_rng_state()
    load("ppo")
    assert torch.equal(torch.get_rng_state(), before)


def test_a_checkpoint_imports_nothing_without_trust(tmp_path, monkeypatch):
    path = tmp_path / "own.safetensors"
    Checkpoint.of(Network(Rules(), "user_code:Trunk", {"width": 3})).save(path)
    monkeypatch.delitem(sys.modules, "user_code")
    with pytest.raises(ValueError, match="--trust"):
        load(path)
    assert "user_code" not in sys.modules
    assert load(path, trust=True).network.trunk.conv.out_channels == 3


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"version": 3}, "newer"),
        ({"observation_version": 2}, "upgrade"),
        ({"format": "other"}, "not a Battleship checkpoint"),
        (
            {"network": {"name": "placement", "options": {"channels": 4096, "layers": 64}}},
            "over the limit",
        ),
        ({"network": {"name": "placement", "options": {"channels": 10**9}}}, "channels must be"),
        ({"network": {"name": "conv", "options": {}}}, "do not fit"),
        ({"observation_view": "radar"}, "observation view"),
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


def test_a_checkpoints_own_rules_are_the_default(cli):
    path = find_checkpoint("ppo", Rules.preset("salvo"))
    rows = json.loads(cli("evaluate", "hunt", path, "--games", 2, "--json").out)
    assert [row["rules"] for row in rows] == ["salvo", "salvo"]


@pytest.mark.parametrize(
    "change",
    [
        lambda weights: weights.pop("network.value_head.2.bias"),
        lambda weights: weights.pop("network.trunk.layers.0.all_hit"),
        lambda weights: weights.update({"network.extra": torch.zeros(1)}),
        lambda weights: weights.update({"network.trunk.embed.bias": torch.zeros(1)}),
    ],
)
def test_weights_that_do_not_fit_are_refused_as_they_are_loaded(tmp_path, change):
    with pytest.raises(ValueError, match="do not fit the network"):
        load(rewritten(tmp_path / "a.safetensors", change))


def test_weights_and_outputs_that_are_not_finite_are_refused(tmp_path):
    def spoil(weights):
        weights["network.trunk.embed.bias"][0] = torch.inf

    with pytest.raises(ValueError, match="some of its weights are not finite"):
        load(rewritten(tmp_path / "a.safetensors", spoil))
    shooter = load("ppo")
    with torch.no_grad():
        shooter.network.trunk.embed.weight.fill_(3e38)
    for ask in (shooter.act, shooter.scores):
        with pytest.raises(ValueError, match="output is not a number"):
            ask(midgame("classic"))


def test_preferences_are_the_networks_own_with_closed_cells_at_minus_infinity():
    observations, shooter = midgame("classic")[[0, 1, 0, 2, 1]], load("league")
    found = shooter.preferences(observations)
    wanted = shooter.network.heads_in_torch(torch.from_numpy(observations))[0].detach().numpy()
    is_open = observations[:, Plane.OPEN].reshape(5, -1)
    assert np.allclose(found, np.where(is_open, wanted, -np.inf), atol=1e-4)
    assert shooter.act(observations[:0]).shape == (0,)


@pytest.mark.slow
def test_a_shipped_agent_plays_and_pickles_without_torch():
    script = (
        "import pickle, sys, gymnasium, battleship_agents;"
        "shooter = pickle.loads(pickle.dumps(battleship_agents.load('league')));"
        "shooter.act(gymnasium.make('Battleship-v0').reset()[0][None]);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_loaded_checkpoint_holds_on_to_no_file(tmp_path):
    path = rewritten(tmp_path / "a.safetensors")
    shooter, observations = load(path), midgame("classic")
    before = shooter.scores(observations)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert np.array_equal(shooter.scores(observations), before)


def test_a_users_network_may_hold_numbers_that_numpy_lacks(tmp_path):
    network = Network(Rules(), "user_code:Trunk", {}).bfloat16()
    Checkpoint.of(network).save(tmp_path / "a.safetensors")
    loaded = load(tmp_path / "a.safetensors", trust=True).network
    assert torch.equal(loaded.trunk.conv.weight, network.trunk.conv.weight.float())


def test_a_loaded_agent_knows_its_training_and_its_present_weights():
    agent = load("student")
    agent.network.cell_head.bias.data[0] = 7
    found = checkpoint_of(agent)
    assert found.training["config"]["algorithm"] == "imitation"
    assert found.weights["cell_head.bias"][0] == 7
    assert checkpoint_of(load("league")).trunk_name == "adaptive"
    assert checkpoint_of(load("density")) is None


def test_a_copy_with_a_temperature_leaves_the_agent_greedy():
    agent, observations = load("ppo"), np.repeat(midgame("classic", 1), 50, axis=0)
    first, second = (agent.with_sampling(5, seed=1).act(observations) for _ in range(2))
    assert np.array_equal(first, second)
    assert len(set(first)) > 5
    assert len(set(agent.act(observations))) == 1


def test_recurrent_networks_have_the_limits_of_the_others():
    assert memory_options("mine:Memory", {"channels": 4096, "a": 1}) == {"channels": 4096, "a": 1}
    assert memory_options("gru", {"channels": 2500}) == {"channels": 2500}
    with pytest.raises(ValueError, match="from 1 to 4,096"):
        memory_options("mine:Memory", {"channels": 4097})
    with pytest.raises(ValueError, match="over the limit of 50,000,000"):
        memory_options("lstm", {"channels": 2500})


def new_trunk():
    class Trunk(torch.nn.Conv2d):
        def __init__(self, rules):
            super().__init__(Plane.SHIPS + len(rules.fleet), 2, 1)

    return Trunk


def test_classes_of_one_name_have_paths_of_their_own():
    one, other = new_trunk(), new_trunk()
    paths = [import_path_of(each) for each in (one, other, one)]
    assert [import_callable(path) for path in paths] == [one, other, one]
    assert paths[0] == paths[2]


def test_a_notebooks_class_is_found_where_its_portable_import_is_unpickled(monkeypatch):
    trunk = new_trunk()
    with monkeypatch.context() as notebook:
        notebook.setattr(sys.modules["__main__"], "Travelling", trunk, raising=False)
        packed = cloudpickle.dumps(PortableImport("__main__:Travelling"))
    with pytest.raises(ValueError, match="importing __main__:Travelling failed"):
        import_callable("__main__:Travelling")
    pickle.loads(packed)
    assert isinstance(Network(Rules(), "__main__:Travelling", {}).trunk, trunk)


@pytest.mark.slow
def test_an_agent_takes_a_notebooks_trunk_to_its_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "Trunk", new_trunk(), raising=False)
    network = Network(make_rules(3, 4, [2]), "__main__:Trunk", {})
    Checkpoint.of(network).save(path := tmp_path / "a.safetensors")
    here, there = (evaluate({"a": path}, games=20, workers=n, trust=True)["a"] for n in (1, 2))
    assert np.array_equal(here.shots, there.shots)


def test_running_out_of_memory_is_one_message():
    shooter = load("ppo")
    shooter.network.register_forward_hook(lambda *_: torch.empty(1 << 60, dtype=torch.int8))
    with pytest.raises(MemoryError, match="too large for this machine"):
        shooter.act(midgame("classic"))
    with pytest.raises(RuntimeError, match="shape"), explain_out_of_memory("no"):
        torch.zeros(2).view(3)
