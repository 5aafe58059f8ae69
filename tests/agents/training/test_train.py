"""`train` as a library function."""

import json
import random
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import (
    BaseCallback,
    StopTrainingOnMaxEpisodes,
    StopTrainingOnRewardThreshold,
)
from stable_baselines3.common.logger import KVWriter
from tiny import STORED, logged_steps, tiny_config

from battleship_agents import BattleshipPolicy, load, make_sb3_env, train
from battleship_agents.training.config.settings import read_settings
from battleship_agents.training.resume_state import RunHistory, Validation, read_history
from battleship_env.errors import InputError
from battleship_env.formats.yaml_text import read_document

pytestmark = pytest.mark.usefixtures("undrawn")


def same_weights(one, other):
    pairs = zip(one.network.parameters(), other.network.parameters(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def process_state():
    return (
        torch.get_num_threads(),
        torch.get_rng_state().tolist(),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        random.getstate(),
        sys.float_info.min / 2,
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        sys.stdout,
    )


def test_the_function_and_the_command_give_the_same_run(cli, undrawn):
    printed = cli("train", tiny_config(), "seed=3").out
    shutil.move("run", "by-command")
    run = train(Path("tiny.yaml"), seed=np.int64(3), total_timesteps=1.024e3, run_dir=Path("run"))
    assert str(run) == printed.rstrip("\n")
    assert same_weights(run.agent, load("by-command"))
    data = json.loads(run.to_json())
    assert (data["folder"], data["steps"], data["config"]["seed"]) == ("run", 1024, 3)
    assert [point["steps"] for point in data["curve"]] == [0, 512, 1024]
    lines = {line.get_label(): line.get_ydata() for line in undrawn(run).axes[0].lines}
    assert list(lines["this run"]) == [score.mean_shots for score in run.curve]
    assert lines["density"][0] < lines["hunt"][0]


def test_a_mapping_is_a_config_and_the_curve_is_dense_at_first():
    keys = read_settings(tiny_config()).values | {"run_dir": None, "eval_interval": None}
    run = train(keys, n_steps=1, total_timesteps=1280)
    assert run.folder == Path("runs/ppo")
    assert [score.steps for score in run.curve] == [0, 16, 32, 64, *range(128, 1281, 128)]


@pytest.mark.parametrize("flushing", [False, True])
@pytest.mark.slow
def test_the_process_is_left_as_it_was(flushing, capfd):
    torch.set_flush_denormal(flushing)
    try:
        before = process_state()
        str(train(tiny_config("dqn" if flushing else "league"), threads=2))
        assert process_state() == before
    finally:
        torch.set_flush_denormal(False)
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_runs_in_threads_get_the_weights_of_their_seed(algorithm):
    config, lockstep = tiny_config(algorithm), threading.Barrier(2, timeout=120)

    def run(name, callback=None):
        return train(config, run_dir=name, total_timesteps=512, callback=callback)

    def meddle(*_):
        lockstep.wait()
        torch.rand(1)

    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(run, "ab", [meddle] * 2))
    alone = run("alone")
    assert all(each.steps == 512 and same_weights(each.agent, alone.agent) for each in runs)


class Noisy(torch.nn.Sequential):
    def __init__(self, rules):
        super().__init__(torch.nn.Conv2d(10, 4, 1), torch.nn.Dropout())


def test_a_seed_fixes_the_weights_of_a_users_network_with_dropout_in_threads_too():
    keys = {"network": f"{__name__}:Noisy", "network_kwargs": {}, "total_timesteps": 512}
    config = tiny_config()
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda name: train(config, run_dir=name, **keys), "ab"))
    assert same_weights(*(run.agent for run in runs))
    assert runs[0].needs_trust


@pytest.mark.parametrize("name", ["resume", "trust", "progress"])
def test_a_flag_that_is_no_flag_is_refused(name):
    with pytest.raises(InputError, match=f"{name} must be true or false"):
        train(tiny_config(), **{name: "maybe"})


def test_ctrl_c_reaches_the_caller_once_the_run_is_saved(capsys):
    def press(variables, _):
        if variables["self"].num_timesteps == 320:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(tiny_config(), callback=press, trust=True, progress=True)
    assert "battleship train ./run --resume --trust" in capsys.readouterr().err
    assert read_history(Path("run/resume.safetensors")).steps == 256  # that rollout's start
    assert not Path("run/best.safetensors").exists()
    assert train("run", resume=True).steps >= 1024


class Tracker(BaseCallback, KVWriter):
    """Takes every logged value, as experiment trackers do, and logs one of its own."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def _on_training_start(self):
        self.logger.output_formats.append(self)

    def _on_step(self):
        self.logger.record("mine/calls", self.n_calls)
        return True

    def write(self, key_values, key_excluded, step=0):
        self.seen.append((step, "eval/mean_shots" in key_values))

    def close(self):
        pass


def test_callbacks_read_and_write_the_log():
    tracker, steps = Tracker(), []
    train(tiny_config(), callback=[tracker, lambda local, _: steps.append(local["curve"][-1][0])])
    assert tracker.seen == [(512, True), (1024, True)]
    assert logged_steps("run", "mine/calls") == [512, 1024]
    assert steps == [0] * 32 + [512] * 32


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "league"])
def test_a_callback_ends_a_run_early_and_leaves_an_agent(algorithm):
    run = train(tiny_config(algorithm), callback=StopTrainingOnMaxEpisodes(1))
    assert 0 < run.steps == run.curve[-1].steps < 512
    assert run.agent.rules.rows == 4
    assert train("run", resume=True).steps > 512


@pytest.mark.parametrize(
    ("callback", "reason"),
    [(lambda: None, "a callback failed: TypeError"), (Tracker, "an instance of"), (3, "not 3")],
)
def test_a_bad_callback_is_the_users_mistake(callback, reason):
    with pytest.raises(InputError, match=reason):
        train(tiny_config(), callback=callback)


def test_an_object_serves_as_init_from(finished_run):
    first = train(Path("run").rename("first"), resume=True)
    by_object = train("tiny.yaml", init_from=first.agent)
    assert same_weights(by_object.agent, train("tiny.yaml", init_from="first", run_dir="b").agent)
    assert same_weights(first.agent, load("first"))
    assert train("run", resume=True, total_timesteps=1280).steps == 1280


def test_a_stock_model_serves_as_init_from_and_as_the_opponent():
    rules = read_settings(tiny_config()).validate().rules
    options = {"network_kwargs": {"channels": 8, "layers": 1}}
    model = MaskablePPO(BattleshipPolicy, make_sb3_env(2, rules=rules), policy_kwargs=options)
    run = train("tiny.yaml", init_from=model, opponent=model, learning_rate=1e-20)
    pairs = zip(run.agent.network.parameters(), model.policy.network.parameters(), strict=True)
    assert all(torch.allclose(*pair) for pair in pairs)
    assert run.curve[-1].win_rate == 0.5  # mirrored games between two copies of one agent


def test_init_from_serves_another_board_and_brings_its_network():
    board = {"rows": 7, "cols": 8}
    with pytest.warns(UserWarning, match="may shoot less well here"):
        run = train({"rules": board}, init_from="league", total_timesteps=1, eval_games=20)
    assert run.config.network == "adaptive"
    assert run.agent.rules.cols == 8
    assert run.curve[0].mean_shots < 36  # an untrained network needs over 50


def test_stock_callbacks_evaluate_save_and_stop():
    rules = read_settings(tiny_config()).validate().rules
    callback = MaskableEvalCallback(
        make_sb3_env(4, rules=rules),
        StopTrainingOnRewardThreshold(-17),
        eval_freq=20,
        best_model_save_path="stock",
        verbose=0,
    )
    assert train("tiny.yaml", callback=callback).steps == 20 * 16
    assert Path("stock/best_model.zip").exists()
    assert logged_steps("run", "eval/mean_reward") == [320]


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "league"])
def test_a_stored_run_gets_the_former_value_of_every_newer_key(algorithm):
    former = {"curve_games": None, "pool_size": 4, "observation_view": "board", "score": "shots"}
    former |= {
        "soft_labels": False,
        "objective": "hits",
        "worth_coef": 0,
        "anchor_coef": None,
    }
    former |= {"sink_reward": 0, "length_power": 0, "repeat_share": 1, "return_steps": 1}
    config = read_settings(str(STORED / f"v1/{algorithm}-run")).validate().model_dump(by_alias=True)
    stored = read_document(STORED / f"v1/{algorithm}-run/config.yaml")
    newer = config.keys() - {*stored, "run_dir"}
    assert len(newer) >= 10
    assert {key: config[key] for key in newer} == {key: former[key] for key in newer}
    assert read_settings(tiny_config(algorithm)).validate().curve_games == 128


def test_resuming_by_a_configs_name_keeps_the_runs_own_settings():
    shutil.copytree(STORED / "v1/ppo-run", "runs/ppo")
    stored = read_settings("runs/ppo").validate()
    run = train("ppo", resume=True, total_timesteps=768)
    assert run.config == stored.model_copy(update={"total_timesteps": 768})
    Path("longer.yaml").write_text("run_dir: runs/ppo\ntotal_timesteps: 1024\n")
    run = train("longer.yaml", resume=True)
    assert run.config == stored.model_copy(update={"total_timesteps": 1024})


def test_best_is_the_latest_unless_it_is_clearly_worse():
    def best(*means):
        return RunHistory(
            0, [Validation(step, mean, 0.5) for step, mean in enumerate(means)]
        ).best.steps

    assert best(95, 44.0, 44.6) == 2
    assert best(95, 44.0, 44.8) == 1
    assert best(95, 44.0, 44.5, 45.0, 45.5) == 2  # a slow decline is not followed


def test_a_cpu_run_never_touches_a_broken_cuda_driver(monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("the driver is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("get_rng_state", "current_device", "manual_seed", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, name, broken)
    assert train(tiny_config(), device="cpu").steps == 1024


def test_torch_running_out_of_memory_gives_one_message(cli, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "backward", lambda *_: torch.empty(1 << 60, dtype=torch.int8))
    result = cli("train", tiny_config())
    assert result.status == 1
    assert result.err.splitlines()[-1].startswith("Error: training ran out of memory; lower")


def test_a_checkpoint_that_a_reader_holds_open_does_not_end_the_run(monkeypatch):
    replace = Path.replace

    def as_on_windows(source, target):
        if Path(target).name == "last.safetensors" and Path(target).exists():
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.warns(UserWarning, match="new-last.safetensors"):
            assert train(tiny_config()).steps == 1024
    train("run", resume=True)
    whole = train("tiny.yaml", run_dir="whole")
    assert same_weights(load("run/last.safetensors"), load(whole.folder / "last.safetensors"))
    assert not list(Path("run").glob("new-*"))
