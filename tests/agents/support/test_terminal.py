import shlex
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from battleship_agents.support.terminal import shell_command


@given(st.lists(st.text()))
def test_a_posix_shell_reads_back_the_same_words(words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.platform", "linux")
        assert shlex.split(shell_command(*words)) == words


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (PureWindowsPath("C:/runs/ppo-2"), r"C:\runs\ppo-2"),
        ("--resume", "--resume"),
        (r"My Games\it's.json", r'''"My Games\it's.json"'''),
        ("gamma=0.1,seed=0", '"gamma=0.1,seed=0"'),
        ("R&D", '"R&D"'),
        ("my runs\\", r'"my runs\\"'),
        (r"a\"b", r'"a\\\"b"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes(word, quoted):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        command = shell_command("battleship", word)
    assert command == f"battleship {quoted}"
