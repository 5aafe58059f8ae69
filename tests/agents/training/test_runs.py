import errno
import os
import platform
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.summary.writer.record_writer import RecordWriter
from tiny import STORED, logged_steps, tiny_config

from battleship_agents import load, train
from battleship_agents.networks.shooters import NetworkShooter
from battleship_agents.training import loop
from battleship_agents.training.algorithms.build import build_trainee
from battleship_agents.training.config import PPOConfig
from battleship_agents.training.plan import Sources
from battleship_agents.training.process import choose_device
from battleship_agents.training.resume_state import RunHistory, Validation, read_history
from battleship_agents.training.run import make_plan
from battleship_env.envs.memory_tasks import MEMORY_TASKS

ALGORITHMS = ["ppo", "dqn"]
STATE = Path("run/resume.safetensors")

pytestmark = pytest.mark.usefixtures("undrawn")


def same_tensors(one, other):
    one, other = (load_file(each) if not isinstance(each, dict) else each for each in (one, other))
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("algorithm", ["ppo", pytest.param("dqn", marks=pytest.mark.slow)])
def test_a_run_leaves_its_folder_and_repeats_from_its_seed(cli, algorithm):
    result = cli("train", tiny_config(algorithm), "checkpoint_interval=512")
    assert result.status == 0
    assert {"run", "random", "density"} <= {line.split()[0] for line in result.out.splitlines()}
    assert {name.split(".tfevents")[0] for name in contents("run")} - {".lock"} == {
        *("config.yaml", "events.out", "learning_curve.png"),
        *(f"{name}.safetensors" for name in ("best", "last", "resume")),
        *(f"step-{steps:012}.safetensors" for steps in (512, 1024)),
    }
    for tag in ("train/occupancy_loss", "time/fps"):
        assert logged_steps("run", tag) == [512, 1024]
    assert logged_steps("run", "eval/mean_shots") == [0, 512, 1024]
    assert same_tensors(
        "run/best.safetensors", f"run/step-{read_history(STATE).best.steps:012}.safetensors"
    )
    cli("train", "run/config.yaml", "run_dir=again")
    cli("train", "run/config.yaml", "run_dir=other", "seed=1")
    assert same_tensors("run/last.safetensors", "again/last.safetensors")
    assert not same_tensors("run/last.safetensors", "other/last.safetensors")


@pytest.mark.parametrize(
    "overrides",
    ["placement=edges", "network=conv", "network=MLP", "rules=ten-ship"],
)
def test_other_ways_to_train(cli, overrides):
    assert cli("train", tiny_config(), overrides).status == 0
    assert read_history(STATE).steps == 1024


@pytest.mark.parametrize(
    ("algorithm", "keys"),
    [
        ("ppo", {"sinkings": "unnamed", "opponent": "self", "shots_per_turn": 2}),
        ("dqn", {"sinkings": "silent", "salvo": True, "shots_per_turn": 3, "objective": "shots"}),
        ("imitation", {"sinkings": "shown", "teacher": "density", "n_steps": 8, "n_epochs": 1}),
        (
            "recurrent-ppo",
            {"sinkings": "unnamed", "observation_view": "last-shot", "network_kwargs": {}},
        ),
        pytest.param("league", {"sinkings": "silent"}, marks=pytest.mark.slow),
    ],
)
def test_every_algorithm_trains_under_house_rules(algorithm, keys):
    run = train(tiny_config(algorithm), total_timesteps=512, **keys)
    assert (run.steps, load("run").rules.sinkings) == (512, keys["sinkings"])


def test_a_run_on_a_task_is_measured_chosen_and_reported_in_its_return(undrawn):
    keys = {
        "n_envs": 8,
        "network_kwargs": {"channels": 8},
        "learning_rate": 1e-9,
        "eval_games": 100,
    }
    run = train({"algorithm": "recurrent-ppo", "task": "popgym-easy"}, total_timesteps=64, **keys)
    floor = MEMORY_TASKS["popgym-easy"].random_return(repeats=True)
    assert run.curve[-1].mean_return == pytest.approx(floor, abs=0.06)
    assert run.curve[-1].mean_shots <= 64
    assert run.evaluation[str(run.folder)].mean_return == pytest.approx(floor, abs=0.06)
    assert logged_steps(run.folder, "eval/mean_return") == [0, 64]
    lines = {line.get_label(): line.get_ydata()[0] for line in undrawn(run).axes[0].lines}
    assert (lines["this run"], lines["random"]) == (run.curve[0].mean_return, floor)
    assert lines["reference"] == pytest.approx(0.63, abs=0.05)
    better, worse = (Validation(0, 60, 1, mean_return=r, return_ci95=0.1) for r in (0.5, 0.2))
    assert RunHistory(0, [better, worse]).best is better


def test_runs_without_a_named_folder_get_new_ones(cli):
    for _ in range(2):
        cli("train", tiny_config(), "run_dir=null")
    cli("train", "tiny.yaml", "run_dir=null", "total_timesteps=2048", "--resume")
    assert [read_history(run / STATE.name).steps for run in sorted(Path("runs").iterdir())] == [
        1024,
        2048,
    ]


def test_a_run_in_a_folder_named_as_a_shipped_config_resumes(finished_run):
    Path("run").rename("ppo")
    assert train("tiny.yaml", run_dir="ppo", resume=True, total_timesteps=1280).steps == 1280


def test_resuming_takes_the_latest_run_whatever_its_number(finished_run):
    for age, name in enumerate(["tiny-x", "tiny-3", "tiny-4", "tiny-10"]):
        shutil.copytree("run", f"runs/{name}")
        os.utime(f"runs/{name}/config.yaml", (0, 1000 - age))
    assert train("tiny.yaml", run_dir=None, resume=True).folder == Path("runs/tiny-3")
    os.utime("runs/tiny-3/config.yaml", (0, 1000))
    assert train("tiny.yaml", run_dir=None, total_timesteps=1).folder == Path("runs/tiny")
    assert train("tiny.yaml", run_dir=None, resume=True).folder == Path("runs/tiny")


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("step", [0, 512, 1024])
def test_a_kill_around_a_save_neither_loses_nor_repeats_a_point(step, saved, monkeypatch):
    save = loop.Monitor._save

    def die(self):
        fatal = self._history.curve and self._history.steps == step
        if saved or not fatal:
            save(self)
        if fatal:
            raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(loop.Monitor, "_save", die)
        train(tiny_config())
    if (step, saved) == (0, False):  # a name of this second that sorts after the next file's
        next(Path("run").glob("events.*")).rename(f"run/events.out.tfevents.{int(time.time())}.~")
    train("run", resume=True)
    assert logged_steps("run", "eval/mean_shots") == [0, 512, 1024]


def test_init_from_takes_the_network_and_its_weights(cli):
    cli("train", tiny_config("dqn"), "run_dir=first")
    cli("train", tiny_config(), "init_from=first", "network_kwargs={}", "learning_rate=1e-12")
    first, second = load_file("first/best.safetensors"), load_file("run/last.safetensors")
    assert all(torch.allclose(first[key], second[key]) for key in first)
    Path("first/best.safetensors").unlink()
    assert cli("train", "run", "total_timesteps=1280", "--resume").status == 0


def test_an_adaptive_network_begins_by_playing_as_the_placement_network_it_came_from():
    plan = make_plan(PPOConfig(init_from="ppo", network="adaptive"), Sources())
    network = build_trainee(plan, None, seed=0).agent.network
    game = gym.make("Battleship-v0")
    game.reset(seed=0)
    observations = np.array([game.step(cell)[0] for cell in range(0, 100, 7)])
    scores = NetworkShooter(network, network.rules).scores(observations)
    assert network.trunk_name == "adaptive"
    assert np.allclose(scores, load("ppo").scores(observations), atol=1e-3)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("", "already holds a run"),
        ("rules=salvo --resume", "with rules salvo"),
        ("network=conv --resume", "with network conv"),
        ("network_kwargs.layers=2 --resume", "with network_kwargs"),
        ("algorithm=dqn --resume", "with algorithm dqn"),
        ("observation_view=duel --resume", "with observation_view duel"),
        ("anchor_coef=1 --resume", "with anchor_coef 1"),
        ("run_dir=new init_from=run network=conv", "do not fit the conv network"),
        ("run_dir=new init_from=run network_kwargs.layers=2", "init_from has the network"),
        ("run_dir=new --resume", "no run to resume"),
        ("run_dir=.", "not empty"),
        ("run_dir=tiny.yaml", "is a file"),
        ("run_dir=new init_from=run rules=classic", "made for custom"),
        ("run_dir=new init_from=hunt", "must be a trained network"),
        ("run_dir=new network=placment", "did you mean 'placement'"),
        ("run_dir=new network=user_code:Trunk", "unexpected keyword"),
        ("run_dir=new network_kwargs.chanels=3", "did you mean 'channels'"),
        ("run_dir=new opponent=densty", "did you mean 'density'"),
        ("run_dir=new seed", "key=value"),
    ],
)
def test_a_refused_run_touches_nothing(cli, finished_run, arguments, reason):
    before = contents("run")
    result = cli("train", "tiny.yaml", *arguments.split())
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert reason in result.err
    assert contents("run") == before
    assert not Path("new").exists()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_resuming_restores_the_state_and_goes_on_to_new_games(cli, algorithm, monkeypatch):
    starts = []

    class Spy(loop.Monitor):
        def _on_training_start(self):
            super()._on_training_start()
            starts.append((load_file(STATE), self.model.env.games.hidden_fleets().tobytes()))

    monkeypatch.setattr(loop, "Monitor", Spy)
    cli("train", tiny_config(algorithm))
    end, curve = {k: v.clone() for k, v in load_file(STATE).items()}, read_history(STATE).curve
    assert any(key.endswith("exp_avg_sq") for key in end)
    assert "total_timesteps changes" in cli("train", "run", "total_timesteps=2048", "--resume").err
    assert same_tensors({k: v for k, v in starts[1][0].items() if not k.startswith("state.")}, end)
    assert starts[1][1] != starts[0][1]
    assert read_history(STATE).curve[:3] == curve
    assert logged_steps("run", "eval/mean_shots") == [0, 512, 1024, 1536, 2048]


def test_dqn_refills_its_buffer_before_it_learns_again(cli):
    def updates(*arguments):
        cli("train", *arguments)
        return int(next(v for key, v in load_file(STATE).items() if key.endswith(".step")))

    # An update follows each step of 16 games, from the one that has stored 128 steps on.
    first = updates(tiny_config("dqn"))
    assert first == (1024 - 128) // 16 + 1
    second = updates("run", "total_timesteps=1408", "--resume")
    assert second - first == (384 - 128) // 16 + 1
    # A short extension spends only half of itself on that.
    assert updates("run", "total_timesteps=1504", "--resume") - second == 48 // 16 + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "number"),
    [
        ("ppo", signal.SIGKILL),
        ("dqn", signal.SIGKILL),
        ("ppo", signal.SIGINT),
        ("dqn", signal.SIGTERM),
    ],
)
def test_a_real_process_is_killed_and_resumed(cli, algorithm, number):
    script = STORED.parents[1] / "train.py"
    command = [
        sys.executable,
        script,
        tiny_config(algorithm),
        "total_timesteps=1e9",
        "save_interval=1",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (STATE.exists() and read_history(STATE).steps > 1024):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            assert "another process" in cli("train", "run", "--resume").err
            process.send_signal(number)
            message = process.stderr.read()
        except BaseException:
            process.kill()
            raise
    steps = read_history(STATE).steps
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert f"saved at step {steps:,}" in message
    assert load("run").rules.rows == 4
    assert cli("train", "run", f"total_timesteps={steps + 512}", "--resume").status == 0
    logged = logged_steps("run", "time/fps")
    assert logged == sorted(set(logged))
    assert logged[0] < steps < logged[-1] == steps + 512


def test_a_nan_loss_stops_the_run_and_spares_the_checkpoint(cli):
    result = cli("train", tiny_config(), "network=user_code:NanTrunk", "network_kwargs={}")
    assert result.status == 1
    assert "stopped being a finite number" in result.err
    assert all(tensor.isfinite().all() for tensor in load_file("run/last.safetensors").values())


def test_a_full_disk_stops_the_run_and_spares_the_checkpoint(cli, finished_run, monkeypatch):
    room = iter(range(3))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        result = cli("train", "run", "total_timesteps=2048", "--resume")
    assert result.status == 1
    assert "safetensors: No space left on device" in result.err
    assert read_history(STATE).steps == 1024
    assert not list(Path("run").glob("*.partial"))
    assert cli("train", "run", "--resume").status == 0


@pytest.mark.parametrize("records", [0, 6])
def test_a_disk_that_fills_under_the_log_gives_one_message(cli, monkeypatch, records):
    room, tracebacks = iter(range(records)), []

    def write(*_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(RecordWriter, "write", write)
    monkeypatch.setattr(threading, "excepthook", tracebacks.append)
    result = cli("train", tiny_config())
    assert result.status == 1
    assert result.err.endswith("run: No space left on device\n")
    assert not tracebacks


FAULTS_IN_A_SESSION = """
import resource, numpy as np
from battleship_agents.training.process import torch_session
with torch_session(1):
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        [np.ones(1 << 20, np.uint8) for _ in range(8)]
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
def test_freed_memory_is_kept_under_the_setting_that_dask_makes():
    environment = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    faults = subprocess.check_output([sys.executable, "-c", FAULTS_IN_A_SESSION], env=environment)
    assert int(faults) < 100  # of 2,048 pages


def test_auto_takes_a_gpu_only_for_networks_that_the_kernels_do_not_run(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    devices = [choose_device(PPOConfig(network=name)) for name in ("placement", "adaptive", "conv")]
    assert devices == ["cpu", "cpu", "cuda"]
    assert choose_device(PPOConfig(device="cuda")) == "cuda"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_training_on_a_gpu(cli, algorithm):
    assert cli("train", tiny_config(algorithm), "device=cuda").status == 0


def test_cuda_without_a_gpu_is_refused(cli, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "finds no GPU" in cli("train", tiny_config(), "device=CUDA").err
