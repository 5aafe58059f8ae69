"""The two promises: released interfaces keep working, and stored files keep opening.

Nothing in `stored/` may ever be rewritten, and no line may leave `stored/interface.txt`. Add the
files of a new format version beside the old ones.
"""

import dataclasses
import enum
import inspect
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import typer

import battleship_agents
import battleship_env
from battleship_agents import load
from battleship_agents.cli import app
from battleship_agents.training.config import ALGORITHMS
from battleship_agents.training.config.settings import read_settings
from battleship_agents.training.resume_state import read_history
from battleship_env import Game

STORED = Path(__file__).parent / "stored"


def signature(name, function):
    """Yield a line per parameter, so that adding one is seen apart from changing one."""
    yield name
    for index, each in enumerate(inspect.signature(function).parameters.values()):
        place = {each.KEYWORD_ONLY: "keyword", each.VAR_KEYWORD: "others"}.get(each.kind, index)
        default = "" if each.default is each.empty else f" = {each.default!r}"
        if each.name != "self":
            yield f"{name}({place}: {each.name}{default})"


def members(name, thing):
    if isinstance(thing, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in thing)
    elif isinstance(thing, type) and issubclass(thing, Exception):
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-3])
    else:
        if not getattr(thing, "_is_protocol", False):
            yield from signature(name, thing)
        for key, member in vars(thing).items() if isinstance(thing, type) else ():
            if isinstance(member, property):
                yield f"{name}.{key}"
            elif callable(member) and not key.startswith("_"):
                yield from signature(f"{name}.{key}", getattr(thing, key))


def interface():
    for package in (battleship_env, battleship_agents):
        for name in package.__all__:
            yield from members(f"{package.__name__}.{name}", getattr(package, name))
    for field in dataclasses.fields(battleship_agents.posterior(Game().observation(0))):
        if not field.name.startswith("_"):
            yield f"battleship_agents.posterior().{field.name}"
    for env_id in ("Battleship-v0", "BattleshipDuel-v0"):
        yield from signature(f"make {env_id}", type(gym.make(env_id).unwrapped))
        yield from signature(f"make_vec {env_id}", type(gym.make_vec(env_id)))
    for env_id, spec in gym.registry.items():
        if str(spec.entry_point).startswith("battleship_env"):
            yield f"environment {env_id}"
    for name, command in typer.main.get_command(app).commands.items():
        flags = (flag for each in command.params for flag in each.opts if flag.startswith("-"))
        yield from (f"battleship {name} {flag}" for flag in flags)
    for algorithm, kind in ALGORITHMS.items():
        for key, field in kind.model_fields.items():
            yield from (f"{algorithm} config: {name}" for name in (key, field.alias or key))


def test_the_public_interface_is_as_pinned():
    pinned = set((STORED / "interface.txt").read_text(encoding="utf-8").splitlines())
    assert not pinned - set(interface()), "a released name or signature has changed"
    assert not set(interface()) - pinned, "pin what is newly public, or make it private"


@pytest.mark.parametrize(
    "name", ["ppo-run", "dqn-run", "league-run", "conv.safetensors", "mlp.safetensors"]
)
def test_version_1_checkpoints_score_shots_as_they_did(name):
    observation = Game.load(STORED / "v1/game.json").observation(0)
    expected = json.loads((STORED / "v1/scores.json").read_text())[name]
    assert np.allclose(load(STORED / "v1" / name).scores(observation[None]), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "more"), [("ppo-run", []), ("dqn-run", []), ("league-run", ["rounds=2"])]
)
def test_version_1_runs_resume(cli, name, more):
    shutil.copytree(STORED / "v1" / name, "run")
    before = read_history(Path("run/resume.safetensors"))
    assert cli("train", "run", "total_timesteps=1024", *more, "--resume").status == 0
    after = read_history(Path("run/resume.safetensors"))
    assert (before.steps, after.steps, after.curve[0]) == (512, 1024, before.curve[0])


def test_the_version_1_config_opens():
    config = read_settings(str(STORED / "v1/config.yaml")).validate()
    assert (config.rules.lengths, config.total_timesteps, config.n_envs) == ((3, 2), 512, 16)


def test_the_version_1_record_opens(cli):
    game = Game.load(STORED / "v1/game.json")
    assert (game.turn, game.notes) == (0, {"opponent": "density"})
    assert [(report.cell, report.outcome) for report in game.reports[::2]] == [
        (0, "hit"),
        (5, "miss"),
    ]
    assert cli("review", STORED / "v1/game.json").status == 0
