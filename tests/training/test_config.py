import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from battleship_agents.support.yaml_files import parse_yaml, read_rules
from battleship_agents.training.config import ALGORITHMS, PPOConfig
from battleship_agents.training.config_files import (
    config_to_yaml,
    read_settings,
    shipped_configs,
    split_overrides,
    with_overrides,
)
from battleship_env import Rules, Ship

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


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_key_is_described_and_documented(algorithm):
    docs = Path(__file__).parents[2] / "docs"
    manual = (docs / "training.md").read_text() + (docs / "league.md").read_text()
    for key, field in ALGORITHMS[algorithm].model_fields.items():
        assert key == "algorithm" or field.description in manual, key
        assert re.search(rf"^\| `{key}` \|", manual, re.MULTILINE), key


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_as_people_write_it(tmp_path, encoding, newline):
    assert read(tmp_path, MESSY.replace("\n", newline).encode(encoding)) == read(tmp_path, CLEAN)


def test_overrides(tmp_path):
    config = read(
        tmp_path, CLEAN, "seed=010", "rules.rows=12", "network_kwargs.layers=2", "run_dir=a: #1"
    )
    assert (config.seed, config.network_kwargs, config.run_dir) == (10, {"layers": 2}, "a: #1")
    assert (config.rules.rows, config.rules.touching) == (12, False)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("seed: 1\ngamma: 0\nseed: 2", "line 3: seed is given twice"),
        ("seed: 1\nSeed: 2", "line 2: seed is given twice"),
        ("rules:\n\trows: 8", "line 2: 'rows' is indented with a tab"),
        ("seed: 1\ngamma: 0,5", "line 2: gamma has a comma"),
        ("network_kwargs: {rate: 0,5}", "line 1: rate has a comma"),
        ("lerning_rate: 1", "line 1: unknown key 'lerning_rate'; did you mean 'learning_rate'"),
        ("buffer_size: 1", "buffer_size is a key of dqn, not of ppo"),
        ("algorithm: pop", "did you mean 'ppo'"),
        ("rules: slavo", "did you mean 'salvo'"),
        ("rules: {row: 3}", "did you mean 'rows'"),
        ("gamma: 2", "line 1: gamma: should be less than or equal to 1"),
        ("gamma: .nan", "gamma"),
        ("seed: yes", "expected a number"),
        ("seed: 1.5", "seed"),
        ("version: 2\nnew_key: 1", r"newer[^\n]*$"),
        ("n_envs: 1e9", "n_envs"),
        ("n_steps: 1e9", "over the limit"),
        ("algorithm: dqn\nbuffer_size: 1e11", "over the limit"),
        ("seed: !!python/object/apply:os.getpid []", "not allowed"),
        ("", "holds nothing"),
        ("seed: [", "not valid YAML"),
        (b"\x89PNG\x00\x00\x81", "not a text file"),
        pytest.param(BOMB, "aliases", id="aliases"),
        pytest.param("a: &a [*a]", "nesting", id="loop"),
        pytest.param("a: " + "[" * 5000, "nesting", id="deep"),
        pytest.param("#" * 2_000_000, "limit", id="large"),
    ],
)
def test_a_faulty_config_is_refused_with_its_line(tmp_path, content, reason):
    with pytest.raises(ValueError, match=reason):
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
    assert read_rules(str(tmp_path / "rules.yaml")) == Rules(6, 6, (Ship("Sloop", 2),))
    assert read(tmp_path, CLEAN, f"rules={tmp_path / 'rules.yaml'}").rules.rows == 6


@given(st.text() | st.text("a1:,-[]{}&*!|>'\"#?< \n\t", max_size=25))
def test_any_text_gives_a_config_or_a_value_error(tmp_path, text):
    for content, overrides in [
        (text.encode(errors="ignore"), []),
        (CLEAN, [f"gamma={text}"]),
        (CLEAN, [text]),
    ]:
        try:
            config = read(tmp_path, content, *overrides)
        except ValueError:
            continue
        assert 0 <= config.gamma <= 1


@given(st.text(min_size=1) | st.sampled_from(["1e3", "no", "0,5", "a\u00a0b", " x", "null"]))
def test_any_name_survives_storage(name):
    config = PPOConfig(run_dir=name)
    assert (
        parse_yaml(config_to_yaml(config))
        == yaml.safe_load(config_to_yaml(config))
        == config.model_dump()
    )
