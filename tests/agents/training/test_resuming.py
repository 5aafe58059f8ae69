"""A run that is stopped and resumed ends with the weights of one that was not."""

import shutil
import signal
from importlib.metadata import version
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import STORED, logged_steps, tiny_config

from battleship_agents import train
from battleship_agents.training import snapshot

pytestmark = pytest.mark.usefixtures("undrawn")


class Noisy(torch.nn.Sequential):
    def __init__(self, rules):
        super().__init__(torch.nn.Conv2d(10, 4, 1), torch.nn.Dropout())


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def stop_at(step, how):
    def callback(variables, _):
        if variables["self"].num_timesteps < step:
            return True
        if how == "signal":
            return signal.raise_signal(signal.SIGINT)
        if how == "kill":
            raise SystemExit
        return False

    return callback


def stopped(config, step, how, **keys):
    if how == "callback":
        return train(config, callback=stop_at(step, how), **keys)
    with pytest.raises(KeyboardInterrupt if how == "signal" else SystemExit):
        train(config, callback=stop_at(step, how), **keys)
    return None


def same_weights(one, other):
    one, other = (load_file(f"{run}/last.safetensors") for run in (one, other))
    return all(torch.equal(one[key], other[key]) for key in one)


RECURRENT = {"network": "lstm", "network_kwargs": {"channels": 8}, "n_steps": 8}
SELF_PLAY = {"opponent": ["self", "hunt"], "salvo": True, "pool_size": 2, "eval_interval": 200}


@pytest.mark.parametrize(
    ("algorithm", "keys"),
    [
        ("ppo", SELF_PLAY),
        ("dqn", {"train_freq": 3, "target_update_interval": 80, "exploration_fraction": 0.8}),
        ("recurrent-ppo", RECURRENT),
        slow(
            "recurrent-ppo", RECURRENT | {"network": "linear", "n_steps": None, "use_mask": False}
        ),
        slow("ppo", {"objective": "shots", "n_steps": 5}),
        slow("ppo", {"observation_view": "duel", "placement": "edges"}),
        slow("ppo", {"network": Noisy, "network_kwargs": {}}),
        slow("dqn", SELF_PLAY | {"objective": "shots", "return_steps": 2}),
        slow("imitation", {"teacher": "reference", "n_steps": 8, "n_epochs": 1}),
    ],
)
def test_every_kind_of_stop_leaves_the_weights_and_the_curve_alone(algorithm, keys):
    config = tiny_config(algorithm)
    whole = train(config, run_dir="whole", **keys)
    stopped(config, 300, "callback", save_interval=100, **keys)
    stopped("run", 630, "signal", resume=True)
    stopped("run", 900, "kill", resume=True)
    run = train("run", resume=True)
    assert same_weights("run", "whole")
    assert set(whole.curve) <= set(run.curve)
    assert logged_steps("run", "eval/mean_shots") == [each.steps for each in run.curve]


@pytest.mark.slow
def test_a_league_resumes_exactly():
    def in_round_two(variables, module):
        return stop_at(300, "signal")(variables, module) if Path("run/round-02").exists() else True

    train(tiny_config("league"), run_dir="whole")
    with pytest.raises(KeyboardInterrupt):
        train("tiny.yaml", callback=in_round_two)
    train("run", resume=True)
    assert same_weights("run", "whole")


def test_a_changed_key_or_an_oversized_position_means_new_games(monkeypatch):
    stopped(tiny_config("dqn"), 300, "callback")
    monkeypatch.setattr(snapshot, "MAX_BYTES", 1000)
    assert stopped("run", 400, "callback", resume=True, n_envs=8).steps == 400
    assert not any(key.startswith("state.") for key in load_file("run/resume.safetensors"))
    assert train("run", resume=True, total_timesteps=480).steps == 480


def test_a_stored_run_that_was_stopped_within_a_rollout_resumes():
    shutil.copytree(STORED / "v3/stopped-run", "run")
    assert [each.steps for each in train("run", resume=True).curve] == [0, 512]


def test_a_run_folder_names_each_release_that_trained_it(finished_run):
    config = Path("run/config.yaml")
    line = config.read_text().splitlines()[0]
    assert line.startswith(f"# Trained with battleship-rl {version('battleship-rl')}, torch ")
    config.write_text(config.read_text().replace(line, "# Trained with battleship-rl 0.0.1"))
    train("run", resume=True)
    assert config.read_text().splitlines()[:2] == ["# Trained with battleship-rl 0.0.1", line]
