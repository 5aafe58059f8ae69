import io

import pytest

from battleship_agents.play import advice, saves, threads


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """Keep every test's games out of the user's own folder."""
    folder = tmp_path / "data"
    monkeypatch.setattr(saves, "data_folder", lambda: folder)
    monkeypatch.setattr(threads, "PAUSE", 0)
    monkeypatch.setattr(advice, "prepare", lambda rules: None)  # no test waits for it unasked
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def battleship(cli, monkeypatch):
    """Run a command on some lines of input, and return what it printed."""

    def run(command, *lines, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        printed = cli(*command.split())
        assert printed.status == status, printed.err
        return printed

    return run
