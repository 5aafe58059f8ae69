"""Opponents that see the duel, remember within a game, or learn from the saved games."""

import json
import shutil
from pathlib import Path

import opponents
import pytest
from driving import (
    TINY,
    finished_game,
    playing,
    save_in,
    ship_cells,
    started_game,
    synchronous,
)

from battleship_agents.analysis import saves
from battleship_agents.play import learning
from battleship_env import Game, Rules, cell_name, parse_cell
from battleship_env.notation.layouts import layout_names
from battleship_env.rules import rules_to_data

LEARNER = "play --opponent opponents:Learner --rules tiny.json --first opponent"


@pytest.fixture(autouse=True)
def _fresh_learner():
    opponents.Learner.histories.clear()
    Path("tiny.json").write_text(json.dumps(rules_to_data(TINY)))


def agents_shots(path):
    return [report.cell for report in Game.load(path).reports if report.player == 1]


def layouts_shown():
    return [layout_names(game.enemy_layout, TINY) for game in learning.past_games(TINY)]


def test_an_agent_is_shown_the_view_that_it_declares(battleship):
    started_game().save("game.json")
    battleship("play --resume game.json --opponent opponents:Mirror", "B4", "J9")
    assert agents_shots("game.json") == [parse_cell("B4"), parse_cell("J9")]


def test_an_agent_with_a_state_plays_a_resumed_game_as_it_would_have_the_whole(battleship):
    start = "play --opponent opponents:Planner --seed 3 --first me --save"
    battleship(f"{start} whole", "auto", "ready", "A1", "A2", "A3", "A4")
    battleship(f"{start} parts", "auto", "ready", "A1", "A2")
    battleship("play --resume parts --trust", "A3", "A4")
    assert agents_shots("parts") == agents_shots("whole")
    assert len(set(agents_shots("whole"))) == 4


def test_the_opponent_is_given_finished_games_from_its_own_side_and_says_so(battleship):
    save_in(finished_game(layout="A3-B3", won=False), finished_game(layout="B2-C2"))
    printed = battleship(LEARNER, "A1-A2", "ready").out
    assert "has learnt from your last 2 games" in printed
    assert "Learner fires at B2" in printed
    lost, won = opponents.Learner.histories[0]
    assert (lost.won, won.won) == (True, False)
    assert layout_names(lost.enemy_layout, TINY) == ["A3-B3"]
    assert layout_names(lost.own_layout, TINY) == ["A1-B1"]
    assert (lost.own_shots.tolist(), won.enemy_shots.tolist()) == ([6, 7], [0, 1])


def test_a_rematch_learns_the_game_just_played_and_never_the_one_in_progress(battleship):
    every_cell = [f"{letter}{row}" for row in "123" for letter in "ABC"]
    lines = ["B3-C3", "ready", *every_cell, "lessons", "rematch", "A1-A2", "ready"]
    printed = battleship(LEARNER, *lines).out
    assert "will learn from the games that you finish" in printed
    assert "has noticed:\n- you have played [b]1 games" in printed
    assert agents_shots(saves.last_played()) == [7]
    assert "has learnt from your last game" in battleship("play --continue --trust").out
    assert {len(games) for games in opponents.Learner.histories} == {1}


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        pytest.param("", "league", marks=pytest.mark.slow),
        ("--opponent Density+Memory", "density+memory"),
    ],
)
def test_a_built_in_that_remembers_soon_sinks_a_fleet_that_never_moves(battleship, flag, name):
    layout, wide_of_the_mark = "A1-E1, J1-J4, A8-A10, H10-J10, A4-A5", range(99, 0, -1)
    for seed in range(5):
        game = Game(seed=seed, first=0)
        game.notes["opponent"] = "random"
        for player, fleet in enumerate((layout, None)):
            game.place(player, fleet)
            game.ready(player)
        for hit, reply in zip(ship_cells(game, 1), wide_of_the_mark, strict=False):
            game.fire(hit)
            if game.winner is None:
                game.fire(reply)
        save_in(game)
    battleship(f"play {flag} --first opponent --save game.json", layout, "ready")
    printed = battleship("play --continue", *map(cell_name, range(30)), "lessons").out
    assert f"{name} wins in" in printed
    assert f"{name} has noticed:" in printed


def test_code_in_a_record_needs_consent_with_memory_too(battleship):
    started_game(opponent="opponents:InOrder+memory").save("game.json")
    assert "is Python code" in battleship("play --resume game.json", status=1).err


@pytest.mark.parametrize("switch", ["--no-learn", "--seed 0"])
def test_learning_is_turned_off_and_stays_off_when_the_game_is_resumed(battleship, switch):
    save_in(finished_game())
    printed = battleship(f"{LEARNER} {switch}", "auto").out
    printed += battleship("play --continue --trust", "ready").out
    assert "learn" not in printed.replace("Learner", "")
    assert not opponents.Learner.histories


def test_forgetting_deletes_no_game_and_later_games_count(battleship, data_folder):
    (old,) = save_in(finished_game(layout="A3-B3"))
    assert "have forgotten" in battleship(f"{LEARNER} --forget").err
    assert (layouts_shown(), old.exists()) == ([], True)
    (data_folder / "forgotten.json").write_text("{ cut off")
    with pytest.warns(UserWarning, match="forgotten.json"):
        assert layouts_shown() == []
    saves.forget()
    save_in(finished_game(layout="B2-C2"))
    assert layouts_shown() == [["B2-C2"]]


def test_the_stored_mark_of_forgetting_is_read(data_folder):
    (game,) = save_in(finished_game())
    shutil.copy(Path(__file__).parents[2] / "stored" / "v1" / "forgotten.json", data_folder)
    shutil.copy(game, game.with_name("2020-01-03-000000-abcd.json"))
    game.rename(game.with_name("2020-01-01-000000-abcd.json"))
    assert len(layouts_shown()) == 1


def test_damaged_unfinished_and_foreign_records_are_passed_over(battleship, data_folder):
    resigned, watched = started_game(TINY), finished_game()
    resigned.notes["resigned"], watched.notes["watched"] = 0, "hunt"
    other_rules = finished_game(Rules(3, 3, TINY.fleet, named_hits=True))
    others = (started_game(TINY), resigned, watched, other_rules, finished_game(opponent="human"))
    good, *_ = save_in(finished_game(layout="B2-C2"), *others)
    text = good.read_text()
    damaged = ["", "[]", text[:-30], text.replace('"B1"', '"A1"'), text.replace('"random"', "3")]
    for number, content in enumerate([*(each.encode() for each in damaged), b"\0\xff\0"]):
        good.with_name(f"{number}.json").write_bytes(content)
    good.with_name("folder.json").mkdir()
    (data_folder / "recent.json").write_text(json.dumps(["gone.json", "\0", 7]))
    assert layouts_shown() == [["B2-C2"]]
    assert "has learnt from your last game" in battleship(LEARNER).out


def test_few_of_very_many_records_are_opened(monkeypatch):
    (game,) = save_in(finished_game())
    for number in range(2 * learning.MOST_FILES):
        game.with_name(f"2020-01-01-{number:06}.json").hardlink_to(game)
    opened, read_text = [], learning.read_text
    monkeypatch.setattr(learning, "read_text", lambda file: opened.append(file) or read_text(file))
    assert len(learning.past_games(TINY)) == learning.MOST_GAMES
    assert learning.past_games(Rules()) == []
    assert len(opened) <= learning.MOST_GAMES + learning.MOST_FILES + 2


def test_a_game_saved_elsewhere_is_not_forgotten_as_others_are_played():
    finished_game(layout="B2-C2").save("elsewhere.json")
    saves.remember(Path("elsewhere.json"))
    for _ in range(25):
        saves.remember(saves.new_game_path())
    assert layouts_shown() == [["B2-C2"]]


def test_a_game_is_learnt_once_by_whatever_path_it_was_resumed(battleship, monkeypatch):
    battleship("play --opponent random --rules tiny.json --save game.json", "B2-C2", "ready")
    Path("deeper").mkdir()
    monkeypatch.chdir("deeper")
    battleship("play --resume ../game.json", *(cell_name(cell, TINY) for cell in range(9)))
    assert layouts_shown() == [["B2-C2"]]


@synchronous
async def test_the_screens_say_what_is_learnt_and_can_make_it_forget():
    save_in(finished_game(layout="B2-C2"))
    async with playing(opponent="opponents:Learner", rules=TINY, seed=None) as person:
        assert "has learnt from your last game" in person.text
        await person.press("enter", *"resign", "enter")
        await person.tap("down", "enter")
        await person.press("l")
        assert "you have played [b]1 games" in person.text
        await person.tap("escape", "n", "l")
        assert "Learning from you: off" in person.text
        await person.tap("x", "enter")
        assert layouts_shown()
        await person.tap("x", "down", "enter")
        assert "have forgotten" in person.text
        assert not layouts_shown()
