import gc
import os
import signal
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side
gc.set_threshold(50_000)  # with torch loaded, collecting takes a tenth of the time by default
# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
