import csv
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from clusters import local_cluster
from hypothesis import given
from hypothesis import strategies as st
from tiny import STORED, tiny_config
from user_code import FirstOpen, Trunk

from battleship_agents import compare, load, sweep, train
from battleship_agents.support.threads import limit_threads
from battleship_agents.training.config.settings import read_settings
from battleship_agents.training.experiments import SweepError
from battleship_agents.training.experiments.grid import expand, read_grid, split_values
from battleship_agents.training.experiments.sweep_result import csv_text
from battleship_agents.training.plan import Sources
from battleship_env import InputError

pytestmark = [
    pytest.mark.filterwarnings("ignore:::distributed"),
    pytest.mark.usefixtures("undrawn"),
]


@pytest.fixture(scope="module")
def scheduler():
    """A cluster inside this process, whose worker need not import torch again."""
    with local_cluster(1) as cluster:
        yield cluster.scheduler_address


def results():
    with Path("run/results.csv").open() as file:
        return list(csv.DictReader(file))


def points_of(overrides=(), **keys):
    return expand(read_settings("ppo"), read_grid(overrides, keys, Sources()), 1)


def test_a_sweep_ranks_its_runs_and_skips_the_finished(cli, scheduler, capsys):
    result = sweep(tiny_config(), learning_rate=[0.02, 1e-9], seeds=2, scheduler=scheduler)
    assert capsys.readouterr() == ("", "")
    assert set(result) == {"learning_rate=0.02", "learning_rate=1e-09"}
    finals = [np.mean([curve[-1].mean_shots for curve in g.curves]) for g in result.values()]
    assert finals[0] < finals[1]
    table = results()
    assert [(float(row["mean_shots"]), row["seeds"]) for row in table] == [(f, "2") for f in finals]
    drawn = [line.get_ydata()[-1] for line in result.plot("again.png").axes[0].lines]
    assert drawn == finals
    assert Path("run/curves.png").read_bytes() == Path("again.png").read_bytes()
    assert compare(result).to_data() == result.to_data()

    swept = Path("run/learning_rate=0.02,seed=1")
    with limit_threads(1):
        alone = train(swept / "config.yaml", run_dir="alone").folder
    assert (swept / "last.safetensors").read_bytes() == (alone / "last.safetensors").read_bytes()

    shutil.rmtree(swept)
    command = ("sweep", "tiny.yaml", "learning_rate=0.02,1e-09", "--seeds", 2)
    again = cli(*command, "--scheduler", scheduler, "--json")
    assert "1 runs to do, 3 already finished" in again.err
    assert json.loads(again.out) == result.to_data()
    assert results() == table
    assert cli(*command).out.strip() == str(result).strip()
    assert "gamma changes" in cli(*command, "gamma=0.9").err


@pytest.mark.parametrize("refusals", [1, 1000])
def test_a_refused_rename_loses_no_run(refusals, cli, scheduler, monkeypatch):
    refused, rename = [], Path.replace

    def scanned(source, target):
        if Path(target).name == "seed=0" and len(refused) < refusals:
            refused.append(source)
            raise PermissionError(13, "Access is denied")
        return rename(source, target)

    command = ("sweep", tiny_config(), "total_timesteps=256", "--seeds", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", scanned)
        patch.setattr("battleship_env.formats.files._PAUSES", (0, 0))
        first = cli(*command, "--scheduler", scheduler)
    assert refused
    assert (first.status, "holds a finished run" in first.err) == (refusals > 1, refusals > 1)
    assert Path("run/seed=1").is_dir()
    Path("run/.incoming-seed=2").mkdir()  # as a kill leaves it
    assert "0 runs to do, 2 already finished" in cli(*command, "--scheduler", scheduler).err
    assert results()[0]["seeds"] == "2"
    assert not list(Path("run").glob(".incoming*"))


@pytest.mark.slow
def test_a_dead_worker_is_replaced_and_a_failed_run_loses_no_other(cli, tmp_path):
    fatal = ("network=user_code:FatalTrunk", f"network_kwargs={{flag: {tmp_path / 'died'}}}")
    result = cli("sweep", tiny_config(), *fatal, "learning_rate=1e30,0.01", "--workers", 1)
    assert Path("died").exists()
    assert result.status == 1
    assert "learning_rate=1e30,seed=0 failed: " in result.err
    assert "learning_rate=0.01" in result.out
    assert [row["learning_rate"] for row in results()] == ["0.01"]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_or_lacks_a_module(cli, tmp_path):
    Path("elsewhere").mkdir()
    Path("client_only.py").write_text("import user_code\nclass Trunk(user_code.Trunk): pass")
    fatal = ("network=user_code:FatalTrunk", f"network_kwargs={{flag: {tmp_path / 'died'}}}")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("elsewhere")  # so that the workers cannot lean on the client's folder
        with local_cluster(1, processes=True) as cluster:
            remote = ("--seeds", 2, "--scheduler", cluster.scheduler_address)
            config = (tmp_path / "elsewhere" / tiny_config(), f"run_dir={tmp_path / 'run'}")
            assert cli("sweep", *config, *fatal, *remote).status == 0
            patch.chdir(tmp_path)
            own = ("network=client_only:Trunk", "network_kwargs={}", "run_dir=other")
            lacking = cli("sweep", config[0], *own, *remote)
    del sys.modules["client_only"]
    assert Path("died").exists()
    assert results()[0]["seeds"] == "2"
    assert load("run/seed=1", trust=True).rules.rows == 4
    assert lacking.err.count("client_only") == 1
    assert "Error: a worker cannot import the module client_only" in lacking.err


def test_trunk_classes_are_swept_by_name(scheduler):
    class Local(Trunk):
        pass

    keys = {"network": [Trunk, Local], "network_kwargs": {}, "total_timesteps": 256}
    result = sweep(tiny_config(), scheduler=scheduler, **keys)
    assert set(result) == {"network=user_code:Trunk", f"network={__name__}:Local"}


@pytest.mark.slow
def test_a_trunk_from_a_notebook_travels_to_the_workers():
    notebook = f"""
import user_code
from battleship_agents import sweep

class Mine(user_code.Trunk):
    pass

keys = dict(network="__main__:Mine", network_kwargs={{}}, total_timesteps=256)
sweep({tiny_config()!r}, workers=1, **keys)
"""
    environment = os.environ | {"PYTHONPATH": str(STORED.parent)}
    subprocess.run([sys.executable, "-c", notebook], env=environment, check=True)
    assert read_settings("run/seed=0").validate().network == "__main__:Mine"


def test_cuda_is_checked_where_the_run_trains(cli, scheduler, monkeypatch):
    client = threading.current_thread()
    monkeypatch.setattr("torch.cuda.is_available", lambda: threading.current_thread() is client)
    with pytest.raises(SweepError, match=r"on a worker, device is cuda.*\n3 of 3") as error:
        sweep(tiny_config(), device="cuda", seeds=3, scheduler=scheduler)
    assert not error.value.result


def test_agent_objects_are_swept_and_one_that_cannot_travel_is_named(cli, scheduler):
    class Locked(FirstOpen):
        lock = threading.Lock()

    opponents = ["random", FirstOpen()]
    result = sweep(tiny_config(), opponent=opponents, total_timesteps=256, scheduler=scheduler)
    assert set(result) == {"opponent=random", "opponent=<FirstOpen object>"}
    with pytest.raises(InputError, match=r"the opponents cannot be sent to workers: .*lock"):
        sweep(tiny_config(), opponent=Locked(), run_dir="other", scheduler=scheduler)
    assert not Path("other").exists()


def test_a_version_1_sweep_resumes_with_the_settings_that_it_began_with(cli, scheduler):
    shutil.copytree(STORED / "v1/sweep", "run")
    # The stored config left these to the defaults of its day, which today's need not be.
    for path in Path("run").glob("*/config.yaml"):
        path.write_text(path.read_text().replace("clip_range: 0.2", "clip_range: 0.123"))
    command = ("sweep", STORED / "v1/config.yaml", "gamma=0.1,0.5,0.9", "run_dir=run")
    resumed = cli(*command, "--scheduler", scheduler)
    assert resumed.status == 0
    assert "1 runs to do, 2 already finished" in resumed.err
    old, new = (read_settings(f"run/gamma={g},seed=0").validate() for g in (0.1, 0.9))
    assert {key for key, value in old if getattr(new, key) != value} == {"gamma", "run_dir"}
    assert {row["gamma"]: row["mean_shots"] for row in results()}["0.5"] == "15.1"
    assert "clip_range changes" in cli(*command, "clip_range=0.3").err
    assert "began with" in cli(*command, "rules=classic").err


@pytest.mark.parametrize(
    ("marker", "reason"), [("{", "is damaged"), ('{"version": 2}', "format version 2")]
)
def test_a_folder_from_a_later_release_or_damaged_is_left_alone(cli, marker, reason):
    Path("run").mkdir()
    Path("run/sweep.json").write_text(marker)
    assert reason in cli("sweep", tiny_config()).err
    assert Path("run/sweep.json").read_text() == marker


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("gamma=0.1,2", "gamma: should be less than or equal to 1"),
        ("gamma=0.1,0.1", "must all differ"),
        ("Seed=1,01", "must all differ"),
        ("seed=1,2 --seeds 2", "not both"),
        ("gamma=0,1 --seeds 1500", "over the limit"),
        ("run_dir=.", "not a sweep's folder"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "either"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_run(cli, arguments, reason):
    result = cli("sweep", tiny_config(), *arguments.split())
    assert result.status == 1
    assert reason in result.err
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"gamma": []}, "none may be empty"),
        ({"run_dir": ["a", "b"]}, "one run_dir"),
        ({"seed": range(10**12)}, "limit"),
        ({"overrides": {"Gamma": 0.1}, "gamma": 0.2}, "given twice"),
        ({"worth_coef": [1, 2], "expected_reward_coef": [3, 4]}, "given twice"),
        ({"overrides": {"rules.rows": [8, 9]}, "rows": [6, 7]}, "given twice"),
        ({"gamma": [0.5, 2]}, "the overrides: gamma"),
    ],
)
def test_a_faulty_python_grid_is_refused(keys, reason):
    with pytest.raises(InputError, match=reason):
        points_of(**keys)


@pytest.mark.parametrize(
    "wrong",
    [
        {"seeds": "2"},
        {"seeds": 0},
        {"workers": 1.5},
        {"scheduler": 8786},
        {"trust": "maybe"},
        {"overrides": 5},
        {"overrides": [0.1]},
        {"overrides": {1: 2}},
    ],
)
def test_a_wrong_argument_is_refused_by_name(wrong, cli):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} must be"):
        sweep(tiny_config(), **wrong)
    assert not Path("run").exists()


def test_python_values_give_the_runs_that_typed_ones_do():
    typed = points_of(["gamma=0.25,0.5", "network_kwargs={layers: 1},{layers: 2}", "seed=3,4"])
    given = points_of(
        gamma=np.array([0.25, 0.5]), network_kwargs=({"layers": 1}, {"layers": 2}), seed=range(3, 5)
    )
    assert len(given[1]) == 4
    assert [(p.config, p.folders) for p in typed[1]] == [(p.config, p.folders) for p in given[1]]


@given(st.text("a1, []{}"))
def test_splitting_loses_nothing(text):
    assert "".join(",".join(split_values(text)).split()) == "".join(text.split())


def test_values_stay_text_in_paths_and_cells():
    root, points = points_of(["opponent=../../a,../../A", "network_kwargs={a: 1, b: 2}"])
    folders = [point.folders[0] for point in points]
    assert {folder.parent for folder in folders} == {root}
    assert len({folder.name.lower() for folder in folders}) == 2
    cells = {"=1+1": "'=1+1", "@a": "'@a", "-0.5": "-0.5", "ppo": "ppo"}
    assert {text: csv_text(text) for text in cells} == cells
