import os
import subprocess
import sys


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


def test_version_and_completion(cli, monkeypatch):
    assert cli("--version").out.startswith("battleship 0.")
    variables = {
        "_BATTLESHIP_COMPLETE": "complete_bash",
        "COMP_WORDS": "battleship to",
        "COMP_CWORD": "1",
    }
    monkeypatch.setattr(os, "environ", os.environ | variables)
    assert cli().out.split() == ["tournament"]
