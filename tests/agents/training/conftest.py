import contextlib
import shutil
from pathlib import Path

import pytest
from tiny import tiny_config


@pytest.fixture
def undrawn(tmp_path, monkeypatch):
    """Work in an empty folder, and leave runs' learning curves blank. Return the real `plot`."""
    from battleship_agents.training.result import TrainingRun

    plot = TrainingRun.plot
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(TrainingRun, "plot", lambda _, path, **__: Path(path).touch())
    return plot


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    from battleship_agents import train

    with contextlib.chdir(tmp_path_factory.mktemp("finished")):
        train(tiny_config())
        return Path.cwd()


@pytest.fixture
def finished_run(_finished, undrawn):
    """Put `tiny.yaml` and its run, `run`, into the working folder."""
    shutil.copytree(_finished, Path.cwd(), dirs_exist_ok=True)
