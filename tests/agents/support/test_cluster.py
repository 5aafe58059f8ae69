import json
import subprocess
import sys
import time
from importlib import import_module

import pytest
from clusters import local_cluster

from battleship_agents.support.executors import open_executor
from battleship_agents.support.jobs import WorkerError, release
from battleship_agents.support.threads import usable_threads

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def address():
    with local_cluster(1) as cluster:
        yield cluster.scheduler_address


def run(address, job, *arguments):
    with open_executor(None, address) as executor:
        return executor.submit(job, *arguments).result(timeout=60)


def test_a_job_takes_one_thread_whatever_the_worker_has(address, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "8")
    assert (usable_threads(), run(address, usable_threads)) == (8, 1)


def test_a_module_that_workers_lack_is_named(address):
    class FromElsewhere:
        def __reduce__(self):
            return import_module, ("only_on_the_client",)

    with pytest.raises(WorkerError, match="cannot import the module only_on_the_client"):
        run(address, print, FromElsewhere())


def test_a_worker_with_other_source_is_refused(address, monkeypatch):
    monkeypatch.setattr("battleship_agents.support.cluster.release", lambda: "9.9 (source 0)")
    with pytest.raises(WorkerError) as error:
        run(address, abs, 1)
    assert f"has battleship-rl {release()}, but this program has 9.9" in str(error.value)


def test_a_worker_without_the_package_is_refused(address, monkeypatch):
    import_module("battleship_agents.support.cluster")
    monkeypatch.setitem(sys.modules, "battleship_agents.support.jobs", None)
    with pytest.raises(WorkerError, match="a worker lacks battleship-rl"):
        run(address, abs, 1)


@pytest.mark.slow
def test_a_scheduler_that_dies_gives_one_error_and_no_log(tmp_path, caplog):
    file = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--scheduler-file", file]
    local = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0"
    with subprocess.Popen([*command, *local.split()], stderr=subprocess.DEVNULL) as scheduler:
        try:
            while not (file.exists() and file.read_text().endswith("}")):
                assert scheduler.poll() is None
                time.sleep(0.05)
            with open_executor(None, json.loads(file.read_text())["address"]) as executor:
                waiting = executor.submit(abs, 1)
                scheduler.kill()
                with pytest.raises(WorkerError, match="stopped or is out of reach"):
                    waiting.result(timeout=60)
        finally:
            scheduler.kill()
    assert not [record for record in caplog.records if record.name == "distributed.client"]


@pytest.mark.parametrize(
    "text", ["", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "tpc://127.0.0.1:1"]
)
def test_a_malformed_scheduler_address_is_refused_before_connecting(cli, monkeypatch, text):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it tried to connect"))
    assert "cannot reach a Dask scheduler" in cli("evaluate", "hunt", "--scheduler", text).err
