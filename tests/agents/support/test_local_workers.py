import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor

import pytest

from battleship_agents.support.executors import open_executor
from battleship_agents.support.jobs import check_sendable, pack, run_job
from battleship_agents.support.threads import limit_threads, usable_threads
from battleship_env import InputError

SCRIPT = """\
import sys, tempfile, time
from battleship_agents.support.executors import open_executor

print("started", flush=True)

class Agent:
    def act(self):
        return 42

def long_job():
    tempfile.mkdtemp()
    print("working", flush=True)
    time.sleep(600)

with open_executor(1, None) as executor:
    print(executor.submit(Agent().act).result(), flush=True)
    executor.submit(long_job).result()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_an_unguarded_script_runs_once_and_leaves_nothing_when_stopped(tmp_path, name):
    (tmp_path / "script.py").write_text(SCRIPT)
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as script:
        lines = [script.stdout.readline().strip() for _ in range(3)]
        had_files = any(scratch.iterdir())
        script.send_signal(signal.Signals[name])
        _, errors = script.communicate(timeout=60)  # the worker holds these pipes while it lives
    assert lines == ["started", "42", "working"]
    assert had_files
    assert not list(scratch.iterdir())
    if name == "SIGTERM":
        assert (script.returncode, errors) == (143, "")


@pytest.mark.slow
def test_a_job_that_kills_its_worker_is_tried_three_times_and_harms_no_other(tmp_path):
    def die():
        with (tmp_path / "deaths").open("a") as file:
            file.write("x")
        os._exit(1)

    def process_state():
        threads = {thread for thread in threading.enumerate() if not thread.daemon}
        return signal.getsignal(signal.SIGTERM), dict(os.environ), list(sys.path), threads

    before = process_state()
    with open_executor(1, None) as executor:
        fatal, harmless = executor.submit(die), executor.submit(os.getenv, "NUMBA_NUM_THREADS")
        with pytest.raises(BrokenExecutor, match="died 3 times"):
            fatal.result()
        assert harmless.result() == "1"
    assert (tmp_path / "deaths").read_text() == "xxx"
    assert process_state() == before


def test_a_job_gets_one_thread():
    with limit_threads(8):
        assert run_job(pack(usable_threads)) == 1


def test_what_cannot_travel_is_named_with_the_cause():
    class Locked:
        lock = threading.Lock()

    class Brittle:
        def __reduce__(self):
            return int, ("not a number",)

    with pytest.raises(InputError, match=r"mine cannot be sent to workers: .*_thread.lock"):
        check_sendable("mine", Locked())
    with pytest.raises(InputError, match=r"cannot rebuild .*not a number"):
        run_job(pack(Brittle()))


@pytest.mark.parametrize("workers", [0, -1, 1.5, 5000])
def test_a_senseless_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="workers"):
        open_executor(workers, None)
