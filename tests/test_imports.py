import importlib
import os
import pkgutil
import subprocess
import sys

import pytest
from numba.core.dispatcher import Dispatcher

import battleship_agents
import battleship_env


def imported_by(code):
    script = f"import sys, atexit; atexit.register(lambda: print(*sys.modules)); {code}"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(run.stdout.split())


def test_help_imports_neither_torch_nor_numba():
    modules = imported_by("from battleship_agents.cli import main; main(['--help'])")
    assert "typer" in modules
    assert not {"torch", "numba"} & modules


def test_the_game_and_the_heuristics_import_no_torch():
    modules = imported_by(
        "import gymnasium, battleship_agents; opponent = battleship_agents.load('density');"
        "gymnasium.make('BattleshipDuel-v0', opponent=opponent).reset()"
    )
    assert "numba" in modules
    assert "torch" not in modules


@pytest.mark.parametrize("package", [battleship_env, battleship_agents])
def test_no_kernel_calls_one_from_another_file(package):
    """Numba's cache would keep running the old code after that other file changed."""
    kernels = 0
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        names = vars(importlib.import_module(found.name))
        for function in (each.py_func for each in names.values() if isinstance(each, Dispatcher)):
            kernels += 1
            for name in function.__code__.co_names:
                if isinstance(callee := function.__globals__.get(name), Dispatcher):
                    assert callee.py_func.__module__ == function.__module__, name
    assert kernels


def test_version_and_completion(cli, monkeypatch):
    assert cli("--version").out.startswith("battleship 0.")
    variables = {
        "_BATTLESHIP_COMPLETE": "complete_bash",
        "COMP_WORDS": "battleship to",
        "COMP_CWORD": "1",
    }
    monkeypatch.setattr(os, "environ", os.environ | variables)
    assert cli().out.split() == ["tournament"]
