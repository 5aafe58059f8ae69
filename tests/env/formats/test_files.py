"""Writing files and printing on systems that refuse things."""

import errno
import io
import sys
from pathlib import Path

import numpy as np
import pytest

from battleship_env import InputError
from battleship_env.formats import files
from battleship_env.notation.board import CellState
from battleship_env.notation.rendering import render


@pytest.fixture
def held_open(monkeypatch):
    """Refuse renames as Windows does while a reader has the target open, for so many seconds."""

    def hold(seconds):
        waited, replace = [], Path.replace

        def guarded(source, target):
            if sum(waited) < seconds:
                raise PermissionError(errno.EACCES, "Access is denied", str(source))
            return replace(source, target)

        monkeypatch.setattr(files.time, "sleep", waited.append)
        monkeypatch.setattr(Path, "replace", guarded)

    return hold


def test_a_write_waits_for_a_reader(tmp_path, held_open):
    held_open(3)
    files.write_atomically(tmp_path / "a", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_reader_that_never_leaves_costs_nothing_but_the_write(tmp_path, held_open):
    (tmp_path / "a").write_text("old")
    held_open(60)
    with pytest.raises(PermissionError, match="another program") as caught:
        files.write_atomically(tmp_path / "a", "new")
    assert caught.value.filename == str(tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_read_only_disk_is_reported_with_the_name_that_was_asked_for(tmp_path, monkeypatch):
    def refuse(path, *arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        patch.setattr(Path, "unlink", refuse)
        with pytest.raises(OSError, match="Read-only") as caught:
            files.write_atomically(tmp_path / "plot.png", b"")
    assert caught.value.filename == str(tmp_path / "plot.png")


def test_a_folder_is_renamed_once_its_reader_leaves(tmp_path, held_open):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "run").write_text("finished")
    held_open(3)
    files.rename_patiently(tmp_path / "old", tmp_path / "new")
    assert (tmp_path / "new" / "run").read_text() == "finished"


def test_a_guard_keeps_what_another_wrote_since(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, first, second = tmp_path / "a", files.FileGuard(), files.FileGuard()
    first.write(path, "one")
    with pytest.raises(FileExistsError, match="already exists"):
        second.write(path, "two")
    assert second.read("a") == "one"
    second.write(path, "two")
    for _ in range(2):
        with pytest.raises(FileExistsError, match="changed by another"):
            first.write(path, "three")
    assert path.read_text() == "two"
    first.write(path, "three", overwrite=True)
    first.write(path, "four")
    path.unlink()
    second.write(path, "five")
    assert path.read_text() == "five"


def test_a_file_that_cannot_be_read_is_the_users_mistake_and_still_an_os_error(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone.txt: No such file") as caught:
        files.read_text(tmp_path / "gone.txt")
    assert isinstance(caught.value, FileNotFoundError)
    with pytest.raises(InputError, match="cannot read"):
        files.read_text(tmp_path)


@pytest.mark.parametrize(("encoding", "miss"), [("cp437", "o"), ("ascii", "o"), ("cp1252", "•")])
def test_a_board_prints_under_any_code_page(monkeypatch, encoding, miss):
    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, encoding, write_through=True))
    render("human", [np.array([[CellState.MISS, CellState.HIT]])])
    assert f" 1 {miss} X" in output.getvalue().decode(encoding)


def test_a_write_through_a_link_reaches_its_target(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "game")
    files.write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "game").read_text() == "new"


def test_a_users_path_is_expanded_kept_or_refused():
    assert files.user_path("~/a") == Path.home() / "a"
    assert files.user_path("~old game.json") == Path("~old game.json")
    for name in ("x" * 5000, "a\0b"):
        with pytest.raises(InputError, match="cannot be the name of a file"):
            files.user_path(name)
