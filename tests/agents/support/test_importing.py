import sys
from pathlib import Path

import pytest

from battleship_agents.support.importing import import_callable
from battleship_env import InputError


@pytest.mark.parametrize("already_there", [False, True])
def test_importing_from_the_working_folder_leaves_the_path_alone(
    tmp_path, monkeypatch, already_there
):
    monkeypatch.chdir(tmp_path)
    if already_there:
        monkeypatch.syspath_prepend(Path.cwd())
    Path("sound_module.py").write_text("def make(): return 7")
    Path("faulty_module.py").write_text("1 / 0")
    before = list(sys.path)
    assert import_callable("sound_module:make")() == 7
    del sys.modules["sound_module"]
    with pytest.raises(InputError, match="importing faulty_module:make failed: ZeroDivisionError"):
        import_callable("faulty_module:make")
    assert sys.path == before
