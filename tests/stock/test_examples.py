import io
import re
import runpy
from pathlib import Path

import pytest

from battleship_env import Game

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"rows": 5, "cols": 5, "fleet": [3, 2]}
RANDOM_SHOTS = 5 * 26 / 6


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_example(name, **sizes):
        runpy.run_path(f"{EXAMPLES}/{name}.py")["main"](SMALL, games=100, **sizes)
        return capsys.readouterr().out

    return run_example


def shots_of(name, out):
    return float(re.search(rf"^{name} +([\d.]+) ±", out, re.MULTILINE)[1])


def test_every_example_is_tested_here():
    assert all(f'run("{file.stem}"' in Path(__file__).read_text() for file in EXAMPLES.glob("*.py"))


def test_the_library_from_end_to_end(run):
    out = run("library", steps=6144)
    assert shots_of("mine", out) < RANDOM_SHOTS - 5
    assert len(list(Path("runs").glob("*/shots.png"))) == 1


def test_the_single_file_ppo_learns(run):
    assert shots_of("mine", run("cleanrl_ppo", steps=16_384)) < RANDOM_SHOTS - 4


def test_stock_ppo_learns_and_its_best_zip_plays(run):
    assert shots_of("best", run("stock_sb3", steps=6144)) < RANDOM_SHOTS - 5


def test_self_play_improves_and_is_then_played_against(run, cli, monkeypatch):
    out = run("pettingzoo_selfplay", steps=2048, generations=2)
    assert float(re.search(r"^trained +\d+ +.*?untrained +([\d.]+)%", out, re.M | re.S)[1]) > 65
    command = out.split("To play against it: battleship ")[1].split()
    cells = [f"{row}{col}" for row in "ABCDE" for col in range(1, 6)]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["auto", "ready", *cells, ""])))
    game = cli(*command, "--plain", "--seed", 0, "--save", "game.json")
    assert game.status == 0, game.err
    assert Game.load("game.json").winner is not None
