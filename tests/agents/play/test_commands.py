"""The table of commands, and that the front ends and the manual agree with it."""

from pathlib import Path

import pytest

import battleship_env
from battleship_agents.play.commands import COMMANDS, Stage, command_in, commands_of
from battleship_agents.play.help import plain_help
from battleship_agents.play.tui.battle.screen import BattleScreen
from battleship_agents.play.tui.screens.placing import PlacingScreen
from battleship_env import Rules

IN_A_GAME = (Stage.PLACING, Stage.BATTLE, Stage.OVER, Stage.ALWAYS)


@pytest.mark.parametrize("stage", [None, Stage.ADVICE, Stage.WATCHING])
def test_every_word_means_its_own_command_however_it_is_typed(stage):
    for name, command in commands_of(stage).items():
        for word in (name, *command.synonyms.split()):
            assert {command_in(line, stage) for line in (word, f" {word.upper()}!")} == {name}
    assert {command_in(line, stage) for line in ("", "B4", "A1 down")} == {None}


def test_the_help_and_the_manual_name_every_command_of_the_game():
    manual = Path(battleship_env.__file__).parents[1].joinpath("docs", "playing.md")
    listed = plain_help(Rules()).split("\n\n")[1].replace(",", " ").split()
    for command in (command for stage in IN_A_GAME for command in COMMANDS[stage]):
        assert command.name in listed
        assert f"`{command.name}`" in manual.read_text("utf-8")


@pytest.mark.parametrize(
    ("stage", "screen"),
    [(Stage.PLACING, PlacingScreen), (Stage.BATTLE, BattleScreen), (Stage.OVER, BattleScreen)],
)
def test_a_screen_obeys_and_binds_every_command_of_its_stage(stage, screen):
    keys = {binding.action: binding.key for binding in screen.BINDINGS}
    for command in COMMANDS[stage]:
        assert hasattr(screen, f"action_{command.name}")
        assert keys.get(command.name, "") == command.key
