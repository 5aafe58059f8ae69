"""The spellings that a config, an override or a rules file may use."""

import pytest

from battleship_agents.training.config.settings import (
    read_settings,
    split_overrides,
    with_overrides,
)
from battleship_env import Rules, Ship
from battleship_env.rules import as_rules

SLOOP = (Ship("Sloop", 3), Ship("Skiff", 2))
OWN = "network: mine:Trunk\nnetwork_kwargs: "


def read(tmp_path, text, *overrides):
    path = tmp_path / "config.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return with_overrides(read_settings(str(path)), split_overrides(overrides)).validate()


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        *(
            (f"seed: {n}", "seed", 10)
            for n in ("010", "+10", "1_0", "1e1", "1.0E+1", "10.", "'10'")
        ),
        *((f"gamma: {n}", "gamma", 0.5) for n in (".5", "5e-1", "5E-01", "'0.5'", "!!float 0.5")),
        *((f"run_dir: {word}", "run_dir", None) for word in ("", "~", "null", "NULL", "nUll")),
        ("seed: 9007199254740993", "seed", 9007199254740993),
        ("miss_reward: −1", "miss_reward", -1),
        ("total_timesteps: !!float 2e3", "total_timesteps", 2000),
        ("run_dir: 7", "run_dir", "7"),
        ("run_dir: 'null'", "run_dir", "null"),
        ("run_dir: 2026-12-25", "run_dir", "2026-12-25"),
        ("run_dir: 12:30", "run_dir", "12:30"),
        ("run_dir: =", "run_dir", "="),
        (r"run_dir: C:\runs\a b  # mine", "run_dir", r"C:\runs\a b"),
        ("run_dir: >-\n  a\n  b", "run_dir", "a b"),
        ("device: CPU", "device", "cpu"),
        ("Total  Timesteps : 5", "total_timesteps", 5),
        ("seed:\t3\t# tabs\n\t\n\t# note", "seed", 3),
        ("seed:\u00a03\u00a0\nrules:\n\u00a0\u00a0rows: 8", "seed", 3),
        ("seed: 3\n\x1a", "seed", 3),
        ("%YAML 1.1\n---\nseed: 010\n...", "seed", 10),
        ('{"seed":3,"run_dir":null}', "seed", 3),
        ("seed: &n 4\nn_envs: *n", "n_envs", 4),
        ("<<: {seed: 1, gamma: 0}\nseed: 2", "seed", 2),
        ("version: 1.0", "version", 2),
        (
            OWN + "{Rate: 3e-4, n: 010, 'on': Yes, no: off, none: ~, y: n, sizes: [1, '2', x]}",
            "network_kwargs",
            {"Rate": 3e-4, "n": 10, "on": True, "no": False, "none": None, "y": "n"}
            | {"sizes": [1, "2", "x"]},
        ),
        (
            OWN + "{a: nan, b: 0x10, null: 1.0}",
            "network_kwargs",
            {"a": "nan", "b": "0x10", "null": 1.0},
        ),
    ],
)
def test_values(tmp_path, text, key, value):
    assert repr(getattr(read(tmp_path, text), key)) in (repr(value), f"{value}.0")


@pytest.mark.parametrize(
    ("override", "key", "value"),
    [
        ("Total-Timesteps=2e5", "total_timesteps", 200_000),
        (" seed = 3", "seed", 3),
        ("run_dir=[a] #1", "run_dir", "[a] #1"),
        ("init_from=007", "init_from", "007"),
        ("init_from=null", "init_from", None),
        ("network='mlp'", "network", "mlp"),
        ("network_kwargs={channels: 8}", "network_kwargs", {"channels": 8}),
        ("rules=rows: 8", "rules", Rules(rows=8)),
        ("rules.fleet={Sloop: 3, Skiff: 2}", "rules", Rules(fleet=SLOOP)),
        ("Rules.salvo=ON", "rules", Rules(salvo=True)),
    ],
)
def test_overrides(tmp_path, override, key, value):
    assert getattr(read(tmp_path, "init_from: x", override), key) == value


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        *((f"salvo: {word}", Rules(salvo=True)) for word in ("TRUE", "yes", "On", "1", "'1'")),
        *((f"touching: {word}", Rules(touching=False)) for word in ("False", "no", "off", "0.0")),
        ("version: '1'\nrows: 8.0\ncols: ' 9 '", Rules(8, 9)),
        ("rules: Ten Ship\nalgorithm: dqn\ntau: 0.5\nrounds: 2", Rules.preset("ten-ship")),
        ("fleet: [[Sloop, '3'], {name: Skiff, length: 2.0}]", Rules(fleet=SLOOP)),
        ("fleet: {<<: {Skiff: 2}, Sloop: 3}", Rules(fleet=SLOOP)),
        ("fleet: {no: 3, 007: 2}", Rules(fleet=(Ship("no", 3), Ship("007", 2)))),
        ("fleet: {Sloop: 3, sloop: 2}", Rules(fleet=(Ship("Sloop", 3), Ship("sloop", 2)))),
        ("fleet: [3,2]", Rules(fleet=(Ship("Ship 1", 3), Ship("Ship 2", 2)))),
    ],
)
def test_rules_files(tmp_path, text, rules):
    (tmp_path / "rules").write_text(text)
    assert as_rules(str(tmp_path / "rules")) == rules


@pytest.mark.parametrize(
    "name", ["Zoë", "×", "½", "€", "·X· ·X·", "船", "Крейсер", "Tug 👨\u200d🔧"]
)
def test_text_in_every_encoding(tmp_path, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        for text in (f"run_dir: {name}", f"# coding: cp1252\nrun_dir: {name}\n"):
            data = text.encode(encoding, "replace")
            if data.decode(encoding) == text:
                assert read(tmp_path, data).run_dir == name, encoding
