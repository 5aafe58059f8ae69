import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from battleship_agents.support.importing import import_callable
from battleship_agents.training.config import ALGORITHMS, Config, PPOConfig
from battleship_agents.training.config.settings import (
    config_to_yaml,
    read_settings,
    shipped_configs,
    split_overrides,
    with_overrides,
)
from battleship_env import InputError, Rules, Ship
from battleship_env.formats.config_keys import CONFIG_KEYS, RENAMED_KEYS
from battleship_env.rules import as_rules

CLEAN = """\
algorithm: ppo
rules: ten-ship
total_timesteps: 1000000
learning_rate: 0.0003
n_envs: 4000
"""
MESSY = """\
# réglages
version: "1"
Algorithm: PPO
rules: Ten Ship
total-timesteps: 1_000_000
learning_rate:\t3e-4\x20
n_envs: 4e3
"""
BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


def read(tmp_path, content, *overrides):
    path = tmp_path / "ma config é.yml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return with_overrides(read_settings(str(path)), split_overrides(overrides)).validate()


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_default_config_is_what_one_line_gives(tmp_path, algorithm):
    assert read(tmp_path, f"algorithm: {algorithm}") == read_settings(algorithm).validate()


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_survive_storage(tmp_path, name):
    config = read_settings(name).validate()
    assert read(tmp_path, config_to_yaml(config)) == config
    assert as_rules(config.model_dump()) == config.rules  # no key is taken for a misspelt rule


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_key_is_described_and_documented(algorithm, pytestconfig):
    docs = pytestconfig.rootpath / "docs"
    manual = "".join(page.read_text(encoding="utf-8") for page in docs.glob("*.md"))
    kinds = [kind for kind in ALGORITHMS[algorithm].__mro__ if issubclass(kind, Config)]
    for key in ALGORITHMS[algorithm].model_fields:
        fields = [kind.model_fields[key] for kind in kinds if key in kind.model_fields]
        description = next(field.description for field in fields if field.description)
        assert key == "algorithm" or description in manual, key
        assert re.search(rf"^\| `{key}` \|", manual, re.MULTILINE), key


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_as_people_write_it(tmp_path, encoding, newline):
    assert read(tmp_path, MESSY.replace("\n", newline).encode(encoding)) == read(tmp_path, CLEAN)


def test_a_reader_of_rules_knows_every_key_of_a_config():
    keys = {key for kind in ALGORITHMS.values() for key in kind.model_fields}
    assert set(CONFIG_KEYS) == keys | RENAMED_KEYS.keys()


def test_a_key_deleted_from_a_runs_config_takes_its_default_unless_the_version_is_1(tmp_path):
    deleted = ("expected_reward_coef", "soft_labels", "length_power")
    lines = config_to_yaml(read(tmp_path, "version: 1")).splitlines()
    text = "\n".join(line for line in lines if not line.startswith(deleted))
    new, old = read(tmp_path, text), read(tmp_path, text.replace("version: 2", "version: 1"))
    assert [getattr(new, key) for key in deleted] == [100, True, 1.5]
    assert [getattr(old, key) for key in deleted] == [0, False, 0]
    assert read(tmp_path, config_to_yaml(old)) == old


@pytest.mark.parametrize(("old", "new"), RENAMED_KEYS.items())
def test_a_renamed_key_keeps_its_old_name_in_files_attributes_and_json(tmp_path, old, new):
    config = read(tmp_path, f"algorithm: league\n{new}: 0.75", f"{old.title()}=0.5")
    assert getattr(config, old) == getattr(config, new) == 0.5
    assert config.model_dump(by_alias=True)[old] == 0.5
    assert type(config)(**{old: 0.5}) == config
    vars(config)[old] = vars(config).pop(new)  # as an older pickle has it
    assert getattr(pickle.loads(pickle.dumps(config)), new) == 0.5


@pytest.mark.parametrize(
    ("name", "override"),
    [("ppo", "n_steps=1e9"), ("memory", "n_steps=7"), ("league", "newest_share=1")],
)
def test_an_override_that_clashes_with_the_file_takes_the_blame(name, override):
    with pytest.raises(InputError, match=r"^the command line: "):
        with_overrides(read_settings(name), split_overrides([override])).validate()


def test_a_class_given_as_the_network_is_kept_by_name():
    class Trunk:
        pass

    config = read_settings("ppo", {"network": Trunk, "network_kwargs.Depth": 2}).validate()
    assert (import_callable(config.network), config.network_kwargs) == (Trunk, {"Depth": 2})


def test_a_file_that_hides_a_shipped_config_is_noted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dqn").write_text("seed: 7")
    with pytest.warns(UserWarning, match="hides the built-in config"):
        assert read_settings("dqn").validate().seed == 7


def test_overrides(tmp_path):
    config = read(
        tmp_path, CLEAN, "seed=010", "rules.rows=12", "network_kwargs.layers=2", "run_dir=a: #1"
    )
    assert (config.seed, config.network_kwargs, config.run_dir) == (10, {"layers": 2}, "a: #1")
    assert (config.rules.rows, config.rules.touching) == (12, False)


@pytest.mark.parametrize("text", ["2026_12_25", "007", "1e3", "1.10", "no", "1,2", "0x1F"])
def test_a_value_has_the_type_of_its_key_whatever_its_looks(tmp_path, text):
    config = read(tmp_path, f"run_dir: {text}\ninit_from: {text}")
    assert (config.run_dir, config.init_from, type(config.run_dir)) == (text, text, str)


def test_several_mappings_can_be_merged(tmp_path):
    config = read(tmp_path, "<<: [&a {seed: 1, gamma: 0}, {seed: 2, n_envs: 3}, *a]\ngamma: 1")
    assert (config.seed, config.n_envs, config.gamma) == (1, 3, 1)


@pytest.mark.parametrize(
    ("content", "overrides"),
    [
        ("rules: classic\nsalvo: true\nrows: 8", []),
        ("Rows: 8\nrules.Salvo: yes\nrules: {rows: 9}", []),
        ("rules: r.yaml", ["rules.Rows=8"]),
        ("rules: ten-ship", ["rules=r.yaml", "rules.rows=8"]),
        ("rules: ten-ship", ["rows=8", "rules=r.yaml"]),
        ("rules: {Rows: 9, salvo: on}\ncols: 7", ["rules.rows=8", "cols=10"]),
        ("rules: ten-ship\ncols: 12", ["rules={rows: 8, salvo: true}"]),
        ("rules: {rows: 8, cols: 1}", ["rules.cols=10", "rules.salvo=1"]),
    ],
)
def test_rules_are_changed_field_by_field(tmp_path, monkeypatch, content, overrides):
    monkeypatch.chdir(tmp_path)
    Path("r.yaml").write_text("salvo: true\nrows: 12")
    assert read(tmp_path, content, *overrides).rules == Rules(rows=8, salvo=True)


@pytest.mark.parametrize("override", ["network_kwargs.Channels='8'", "networkKwargs.channels=8.0"])
def test_a_built_in_networks_options_are_read_as_keys_are(tmp_path, override):
    config = read(tmp_path, "network_kwargs: {CHANNELS: 4, Layers: '2'}", override)
    assert repr(config.network_kwargs) == "{'channels': 8, 'layers': 2}"


def test_a_mapping_and_keywords_are_read_as_a_file_is(tmp_path):
    keywords = {"total_timesteps": 2e5, "run_dir": Path("a"), "rules.rows": np.int64(8)}
    settings = read_settings({"Algorithm": "DQN", "rules": Rules(salvo=True)}, keywords)
    text = "algorithm: dqn\nrules: {rows: 8, salvo: true}\ntotal_timesteps: 200000\nrun_dir: a"
    assert settings.path.stem == "dqn"
    assert settings.validate() == read(tmp_path, text)
    assert read_settings(settings.validate()).validate() == settings.validate()
    with pytest.raises(InputError, match=r"the arguments: .* did you mean 'seed'"):
        read_settings("ppo", {"sede": 1}).validate()
    with pytest.raises(InputError, match="network_kwargs: a run stores them"):
        read_settings("ppo", {"network": "mine:Trunk", "network_kwargs.kind": int}).validate()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("seed: 1\ngamma: 0\nseed: 2", "line 3: seed is given twice"),
        ("seed: 1\nSeed: 2", "line 2: seed is given twice"),
        ("rules:\n\trows: 8", "line 2: 'rows' is indented with a tab"),
        ("seed: 1\ngamma: 0,5", "line 2: gamma: there is a comma"),
        ("network_kwargs: {rate: 0,5}", "line 1: rate: there is a comma"),
        ("lerning_rate: 1", "line 1: unknown key 'lerning_rate'; did you mean 'learning_rate'"),
        ("buffer_size: 1", "buffer_size is a key of dqn, not of ppo"),
        ("algorithm: pop", "did you mean 'ppo'"),
        ("rules: slavo", "did you mean 'salvo'"),
        ("rules: {row: 3}", "did you mean 'rows'"),
        ("gamma: 2", "line 1: gamma: should be less than or equal to 1"),
        ("gamma: .nan", "gamma"),
        ("seed: yes", "expected a number"),
        ("seed: 1.5", "seed"),
        ("version: 3\nnew_key: 1", r"newer[^\n]*$"),
        ("n_envs: 1e9", "n_envs"),
        ("seed: 1e30", "seed: should be less than"),
        ("seed: 1\nn_steps: 1e9", "line 2: n_steps times n_envs is over the limit"),
        ("worth_coef: 1\nexpected_reward_coef: 2", "expected_reward_coef is given twice"),
        ("algorithm: dqn\nbuffer_size: 1e11\ntotal_timesteps: 1e11", "over the limit"),
        ("seed: !!python/object/apply:os.getpid []", "not allowed"),
        ("", "holds nothing"),
        ("seed: [", "not valid YAML"),
        ('run_dir: "\\UFFFFFFFF"', "not valid YAML"),
        ("%YAML 1.7\n---\nseed: 1", "not valid YAML"),
        ("<<: {gamma: 0}\nseed: 1\nseed: 2", "line 3: seed is given twice"),
        ("<<: 3", "line 1: not valid YAML: expected a mapping"),
        ("seed: 1\n---\nseed: 2", "line 2: not valid YAML: a second document"),
        ("seed: *n", "undefined alias 'n'"),
        ("[a]: 1", "a key must be a name"),
        ("rows: 8\nrules.Rows: 9", "line 2: rules.rows is given twice"),
        ("network_kwargs: {layers: 1, Layers: 2}", "given twice"),
        ("network_kwargs:\n  rate: 0,5", "line 1: network_kwargs: there is a comma"),
        ("rules.wind: 2", "unknown rule 'wind'"),
        ("seed: 1\nseed.x: 2", "no keys to set"),
        ("rules: absent.yaml", "no rules file at absent.yaml"),
        ("n_timesteps: !!float 2e3", "line 1: our key for n_timesteps is total_timesteps"),
        ("policy: MlpPolicy", "write network: mlp"),
        ("learning_rate: lin_3e-4", "write 3e-4, not lin_3e-4"),
        ("clip_range: lin_0.2", "write 0.2"),
        ('policy_kwargs: "dict(net_arch=[32])"', "write network_kwargs: {channels"),
        ('network_kwargs: "dict(net_arch=[32])"', "write network_kwargs: {channels"),
        ("network_kwargs: {net_arch: [32]}", "channels, the width"),
        ("normalize: true", "planes of 0 and 1"),
        ("algorithm: dqn\ntrain_freq: [1, episode]", "write one number"),
        ("Battleship-v0: {n_envs: 4}", "not under an environment's id"),
        pytest.param("a: [" + "1," * 40_000 + "]", "10,000 values", id="wide"),
        (b"\x89PNG\x00\x00\x81", "not a text file"),
        pytest.param(BOMB, "aliases", id="aliases"),
        pytest.param("a: &a [*a]", "nesting", id="loop"),
        pytest.param("a: " + "[" * 5000, "nesting", id="deep"),
        pytest.param("#" * 2_000_000, "limit", id="large"),
    ],
)
def test_a_faulty_config_is_refused_with_its_line(tmp_path, content, reason):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "text",
    [
        "rows: 6\ncols: 6\nfleet: {Sloop: 2}",
        "rules: {rows: 6, cols: 6, fleet: [[Sloop, 2]]}\nseed: 1",
        '{\n\t"rows": 6,\n\t"cols": 6,\n\t"fleet": [{"name": "Sloop", "length": 2}]\n}',
    ],
)
def test_rules_from_a_file(tmp_path, text):
    (tmp_path / "rules.yaml").write_text(text)
    assert as_rules(str(tmp_path / "rules.yaml")) == Rules(6, 6, (Ship("Sloop", 2),))
    assert read(tmp_path, CLEAN, f"rules={tmp_path / 'rules.yaml'}").rules.rows == 6


@given(st.text() | st.text("a1:,-[]{}&*!|>'\"#?< \n\t", max_size=25))
def test_any_text_gives_a_config_or_an_input_error(tmp_path, text):
    for content, overrides in [
        (text.encode(errors="ignore"), []),
        (CLEAN, [f"gamma={text}"]),
        (CLEAN, [text]),
    ]:
        try:
            config = read(tmp_path, content, *overrides)
        except InputError:
            continue
        assert 0 <= config.gamma <= 1


@given(
    st.text(min_size=1)
    | st.sampled_from(["1e3", "nO", "y", "0,5", "a:\u00a0b", "a\tb", " x", "nULL", "007", "−1"])
)
def test_any_name_survives_storage(tmp_path, name):
    options = {"<<": 1, "label": name, "rate": 1e-5, "wide": True, "sizes": [1, "2"]}
    config = PPOConfig(run_dir=name, network="mine:Trunk", network_kwargs=options)
    text = config_to_yaml(config)
    assert read(tmp_path, text) == config
    assert "rate: 1.0e-05" in text  # without the point, a reader of YAML 1.1 would see text
    assert YAML(typ="safe").load(text) == config.model_dump()
