import gc
import os
import signal
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side
gc.set_threshold(50_000)  # with torch loaded, collecting takes a tenth of the time by default
# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=100)
settings.load_profile("quick")  # `make test-all` passes --hypothesis-profile=thorough


@pytest.fixture(scope="session", autouse=True)
def _compile_each_kernel_in_one_worker(tmp_path_factory, worker_id):
    """Make a worker wait for a kernel that another is compiling, and then load it."""
    if worker_id == "master":
        return
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    locks, compile_now = tmp_path_factory.getbasetemp().parent, Dispatcher.compile

    def compile_in_turn(self, signature):
        if not self.py_func.__module__.startswith("battleship_"):
            return compile_now(self, signature)
        lock = locks / f"{self.py_func.__module__}.{self.py_func.__name__}.lock"
        with global_compiler_lock, FileLock(lock, is_singleton=True):
            return compile_now(self, signature)

    Dispatcher.compile = compile_in_turn


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder. A fault of ours fails the test."""
    from battleship_agents.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BATTLESHIP_DEBUG", raising=False)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert "BATTLESHIP_DEBUG" not in err, err
        return SimpleNamespace(status=exit_info.value.code or 0, out=out, err=err)

    return run
