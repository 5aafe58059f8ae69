"""A seed stands for the game that it did in release 0.2.0, from which these values come."""

import numpy as np
import pytest
from driving import playing, synchronous

from battleship_agents.analysis import saves
from battleship_env import Game, Rules
from battleship_env.game.referee import record_of
from battleship_env.placement import uncompiled
from battleship_env.placement.uniform import uniform_placer

# The first shooter and both fleets, for a game and its rematch. Each person deals twice.
GAMES = {
    "--opponent hunt --seed 5": [
        (1, "E8-I8 A4-D4 G2-G4 G7-I7 C3-D3", "A4-E4 I4-I7 E9-G9 F5-H5 D6-D7"),
        (1, "F6-J6 G7-G10 I3-I5 G1-G3 H2-H3", "B10-F10 E9-H9 C8-E8 B6-D6 G1-G2"),
    ],
    "--opponent human --seed 7": [
        (1, "F2-J2 B5-B8 F8-H8 C3-C5 D7-D8", "A5-A9 D2-G2 I6-I8 A10-C10 G5-H5"),
        (0, "A2-E2 A3-D3 D6-D8 F1-H1 E3-F3", "G6-G10 A4-D4 C7-C9 E2-E4 G1-G2"),
    ],
}


def opening(game):
    record = record_of(game)
    return record.first, *map(" ".join, record.layouts)


@pytest.mark.parametrize("flags", GAMES)
def test_line_by_line(battleship, flags):
    placing = ["auto", "auto", "ready"] * (1 + ("human" in flags))
    battleship(f"play {flags}", *placing, "resign", "yes", "rematch", *placing)
    assert [opening(Game.load(file)) for _, file in saves.saved_games()] == GAMES[flags]


@synchronous
async def test_on_the_full_screen():
    async with playing(opponent="hunt", seed=5) as person:
        await person.tap("a", "enter")
        assert opening(person.game) == GAMES["--opponent hunt --seed 5"][0]


@pytest.mark.parametrize("tries", [5000, 0])
@pytest.mark.parametrize("rules", [Rules(), Rules.preset("ten-ship"), Rules(3, 3, (2,))])
def test_dealing_uncompiled_gives_the_compiled_placers_fleets(monkeypatch, rules, tries):
    monkeypatch.setattr(uncompiled, "_MOST_TRIES", tries)
    one, other = np.random.default_rng(1), np.random.default_rng(1)
    for _ in range(3):
        compiled = uniform_placer(rules).place(1, other)[0]
        assert uncompiled.uniform_layout(rules, one).tolist() == compiled.tolist()
