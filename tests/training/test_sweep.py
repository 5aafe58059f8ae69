import csv
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import tiny_config

from battleship_agents import load
from battleship_agents.training.config_files import read_settings
from battleship_agents.training.sweep.grid import expand, split_values
from battleship_agents.training.sweep.report import csv_text


def results():
    with Path("run/results.csv").open() as file:
        return list(csv.DictReader(file))


def test_a_sweep_ranks_its_runs_and_skips_the_finished(cli):
    arguments = ("sweep", tiny_config(), "learning_rate=1e-9,0.02", "--seeds", 2, "--workers", 1)
    assert cli(*arguments).status == 0
    table = results()
    assert [(row["learning_rate"], row["seeds"]) for row in table] == [("0.02", "2"), ("1e-9", "2")]
    assert Path("run/curves.png").stat().st_size > 0
    cli("train", "run/learning_rate=0.02,seed=1/config.yaml", "run_dir=alone")
    swept = Path("run/learning_rate=0.02,seed=1/last.safetensors")
    assert swept.read_bytes() == Path("alone/last.safetensors").read_bytes()
    shutil.rmtree(swept.parent)
    assert "1 runs to do, 3 already finished" in cli(*arguments).err
    assert results() == table
    assert "gamma changes" in cli(*arguments, "gamma=0.9").err


def test_a_dead_worker_is_replaced_and_a_failed_run_loses_no_other(cli, tmp_path):
    fatal = ("network=user_code:FatalTrunk", f"network_kwargs={{flag: {tmp_path / 'died'}}}")
    result = cli("sweep", tiny_config(), *fatal, "learning_rate=1e30,0.01", "--workers", 1)
    assert Path("died").exists()
    assert result.status == 1
    assert "learning_rate=1e30,seed=0 failed: " in result.err
    assert [row["learning_rate"] for row in results()] == ["0.01"]


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker(cli, tmp_path):
    from distributed import LocalCluster

    Path("elsewhere").mkdir()
    fatal = ("network=user_code:FatalTrunk", f"network_kwargs={{flag: {tmp_path / 'died'}}}")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("elsewhere")  # so that the workers cannot lean on the client's folder
        cluster = LocalCluster(
            host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )  # fmt: skip
    with cluster:
        remote = ("--scheduler", cluster.scheduler_address)
        assert cli("sweep", tiny_config(), *fatal, "--seeds", 3, *remote).status == 0
        evaluation = ("evaluate", "hunt", "--games", 1100, "--json")
        assert json.loads(cli(*evaluation, *remote).out) == json.loads(cli(*evaluation).out)
    assert Path("died").exists()
    assert results()[0]["seeds"] == "3"
    assert load("run/seed=2", trust=True).rules.rows == 4


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("gamma=0.1,2", "gamma: should be less than or equal to 1"),
        ("gamma=0.1,0.1", "must all differ"),
        ("seed=1,2 --seeds 2", "not both"),
        ("gamma=0,1 --seeds 100000", "over the limit"),
        ("run_dir=.", "not a sweep's folder"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "either"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_run(cli, arguments, reason):
    result = cli("sweep", tiny_config(), *arguments.split())
    assert result.status == 1
    assert reason in result.err
    assert not Path("run").exists()


@given(st.text())
def test_splitting_loses_nothing(text):
    assert "".join(",".join(split_values(text)).split()) == "".join(text.split())


def test_values_stay_text_in_paths_and_cells():
    root, points = expand(
        read_settings("ppo"), ["opponent=../../a,../../A", "network_kwargs={a: 1, b: 2}"], 1
    )
    folders = [Path(point.configs[0].run_dir) for point in points]
    assert {folder.parent for folder in folders} == {root}
    assert len({folder.name.lower() for folder in folders}) == 2
    assert [csv_text(text) for text in ("=1+1", "@a", "-0.5", "ppo")] == [
        "'=1+1",
        "'@a",
        "-0.5",
        "ppo",
    ]
