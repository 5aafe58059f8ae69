import io
import re
import runpy
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from battleship_env import Game

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = {"rows": 5, "cols": 5, "fleet": [3, 2]}
RANDOM_SHOTS = 5 * 26 / 6


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.stem)
def test_every_example_learns_and_passes_its_check(file, cli, monkeypatch, capsys):
    def run(**sizes):
        monkeypatch.syspath_prepend(EXAMPLES)  # so that a run can name the example's classes
        import_module(file.stem).main(SMALL, games=100, **sizes)
        return capsys.readouterr().out

    globals()[f"check_{file.stem}"](run, cli, monkeypatch)


def shots_of(name, out):
    return float(re.search(rf"^{name} +([\d.]+) ±", out, re.MULTILINE)[1])


def check_offline_dataset(run, cli, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd()))
    assert float(re.match(r"100 games, ([\d.]+) shots", run())[1]) < RANDOM_SHOTS - 8
    dataset = minari.load_dataset("battleship/expert-v0")
    env, game = dataset.recover_environment(), dataset[7]
    replayed = [env.reset(seed=7)[0], *(env.step(action)[0] for action in game.actions)]
    assert (game.observations == replayed).all()


def check_grpo(run, cli, monkeypatch):
    """TRL is not installed, so a scripted trainer names no cell at first, and then every cell."""
    libraries = {name: MagicMock() for name in ("datasets", "transformers", "trl")}
    tokenizer = libraries["transformers"].AutoTokenizer.from_pretrained()
    tokenizer.apply_chat_template = lambda chats, **_: [chat[0]["content"] for chat in chats]
    libraries["datasets"].Dataset.from_list = list
    cells, best = [f"{col}{row}" for col in "ABCDE" for row in range(1, 6)], []

    def trainer(model, score, config, train_dataset):
        for row in train_dataset:
            replies = cells if row["index"] else ["pass"] * len(cells)
            best.append(max(score(completions=replies, index=[row["index"]] * 25, prompts=None)))
        return MagicMock()

    libraries["trl"].GRPOTrainer = trainer
    for name, library in libraries.items():
        monkeypatch.setitem(sys.modules, name, library)
    runpy.run_path(str(EXAMPLES / "grpo.py"))["main"](SMALL, steps=3)
    assert best == [0, 1, 1]


def check_jax_memory(run, cli, monkeypatch):
    assert shots_of("mine", run(updates=200)) < RANDOM_SHOTS - 4


def check_library(run, cli, monkeypatch):
    assert shots_of("mine", run(steps=6144)) < RANDOM_SHOTS - 5
    assert len(list(Path("runs").glob("*/shots.png"))) == 1


def check_cleanrl_ppo(run, cli, monkeypatch):
    assert shots_of("mine", run(steps=16_384)) < RANDOM_SHOTS - 4


def check_planner(run, cli, monkeypatch):
    out = run()
    assert shots_of("planner", out) < shots_of("parity", out)


def check_pqn(run, cli, monkeypatch):
    assert shots_of("pqn", run(steps=12_288)) < RANDOM_SHOTS - 5


def check_transformer_memory(run, cli, monkeypatch):
    assert shots_of("transformer", run(steps=30_000)) < RANDOM_SHOTS - 3


def check_stock_sb3(run, cli, monkeypatch):
    assert shots_of("best", run(steps=6144)) < RANDOM_SHOTS - 5


def check_pettingzoo_selfplay(run, cli, monkeypatch):
    out = run(steps=2048, generations=2)
    assert float(re.search(r"^trained +\d+ +.*?untrained +([\d.]+)%", out, re.M | re.S)[1]) > 65
    command = out.split("To play against it: battleship ")[1].split()
    cells = [f"{row}{col}" for row in "ABCDE" for col in range(1, 6)]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["auto", "ready", *cells, ""])))
    game = cli(*command, "--plain", "--seed", 0, "--save", "game.json")
    assert game.status == 0, game.err
    assert Game.load("game.json").winner is not None
