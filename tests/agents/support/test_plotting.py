import errno
from pathlib import Path

import pytest

from battleship_agents.support.plotting import check_figure_path
from battleship_env import InputError


@pytest.mark.parametrize(
    ("name", "reason"),
    [("a.txt", "must end in"), ("none/a.png", "does not exist"), ("folder.png", "is a folder")],
)
def test_a_path_that_cannot_take_a_plot_is_refused(tmp_path, name, reason):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(InputError, match=reason):
        check_figure_path(tmp_path / name, force=True)


def test_a_read_only_folder_is_refused_before_any_game(cli, monkeypatch):
    def refuse(path, *_, **__):  # permissions would not stop root
        raise OSError(errno.EROFS, "Read-only file system", path)

    Path("plots").mkdir()
    check_figure_path(Path("plots/a.png"), force=False)
    assert not list(Path("plots").iterdir())
    with monkeypatch.context() as patch:
        patch.setattr("os.open", refuse)
        result = cli("evaluate", "random", "--games", 2, "--plot", "plots/a.png")
    assert result.out == ""
    assert result.err == f"Error: cannot draw {Path('plots/a.png')}: Read-only file system\n"
