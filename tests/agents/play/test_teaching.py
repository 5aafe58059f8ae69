"""Practice, trying again, the suggested level, house rules, and care for a new player."""

import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from driving import (
    TINY,
    finished_game,
    playing,
    resuming,
    save_in,
    ship_cells,
    showing,
    started_game,
    synchronous,
)
from textual._xterm_parser import XTermParser

from battleship_agents.analysis import saves
from battleship_agents.play import hints, house_rules, menu, options
from battleship_agents.play.learning import past_games
from battleship_agents.play.options import GameOptions, open_session
from battleship_agents.play.tui.screens.review import ReviewScreen
from battleship_env import Game, InputError, Rules, Ship, cell_name
from battleship_env.rules import PRESETS

ROWS = ["A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9"]
TINY_RULES = "rows=3,cols=3,fleet=[2]"


@synchronous
async def test_practice_shows_one_grid_and_then_the_experts_shots_beside_it():
    async with playing(opponent="practice", rules=TINY) as person:
        assert "Practice: shot 1" in person.text
        assert "Their aim" not in person.text
        for cell in ship_cells(person.game, 1):
            assert "expert's shots" not in person.text
            await person.press(*cell_name(cell, TINY), "enter")
        needed = int(re.search(r"The expert needs (\d) for this fleet", person.text)[1])
        assert len(re.findall(r"\d [A-C][1-3]: ", person.text)) == 2 + needed
        assert person.app.session.view(1, 0).latest == person.game.reports[-1:]
        assert {report.player for report in person.game.reports} == {0}
        await person.press("r")
        assert (person.game.solo, person.game.reports) == (True, ())
    assert past_games(TINY) == []


def test_practice_line_by_line_is_resumed_and_its_shots_are_tried_again(battleship):
    battleship(f"play --practice --rules {TINY_RULES} --seed 0 --save game.json", "hint")
    ships = ship_cells(Game.load("game.json"), 1)
    corner = next(cell for cell in (0, 2, 6, 8) if cell not in ships)
    shots = [cell_name(cell, TINY) for cell in (corner, *ships)]
    printed = battleship("play --continue", *shots, "try", "9", "1", "B2", "", "quit").out
    assert re.search(r"Your shots +The expert's \d shots", printed)
    assert "numbered from 1 to 3" in printed
    assert "as good as any shot! It had a 33% chance" in printed
    assert "cannot change" in battleship("play --resume game.json --opponent hunt", status=1).err


@synchronous
async def test_a_mistake_is_tried_again_without_its_map():
    async with showing(ReviewScreen(finished_game(layout="B2-C2", misses=1))) as person:
        await person.tap("right", "t")
        assert "Try shot 1 again. It was C1." in person.text
        assert person.glyph(4) == "·"
        await person.press(*"a3", "enter")
        assert "Much the same as before: 50% as good" in person.text
        await person.click_at(person.spot(4))
        assert "as good as any shot" in person.text


@pytest.mark.parametrize(
    ("beaten", "level"),
    [
        ([], "easy"),
        (["hunt", "random", "random"], "easy"),
        (["hunt", "density"], "medium"),
        (["league", "density"], "hard"),
    ],
)
def test_two_wins_earn_the_next_level(beaten, level):
    lost = [finished_game(opponent="expert", won=False)] * 2
    save_in(*lost, *(finished_game(opponent=name) for name in beaten))
    assert menu.suggested_level() == level


@pytest.mark.slow
@synchronous
async def test_the_start_screen_of_a_newcomer_and_of_a_winner():
    async with playing() as person:
        assert re.search("> easy .*Suggested for you", person.text)
        assert "Forget" not in person.text
        await person.tap("f", "f")
        assert "First shot: opponent" in person.text
        await person.tap("enter", "end", "enter")
        assert "> random" in person.text
        await person.press("escape")
        assert "> more…" in person.text
    save_in(finished_game(opponent="hunt"), finished_game(opponent="hunt"))
    async with playing() as person:
        assert re.search("> medium .*Suggested for you", person.text)
        assert "Forget my games" in person.text


def test_an_opponent_goes_by_the_name_that_was_chosen(battleship):
    lines = ["auto", "ready", "resign", "no", "resign", "yes", "rematch", "auto"]
    printed = battleship("play --opponent easy --first me", *lines).out
    printed += battleship("play --continue").out
    assert (printed.count("You against easy"), printed.count("easy wins")) == (3, 1)
    assert "hunt" not in printed
    assert "You against parity" in battleship("play --continue --opponent parity").out


@pytest.mark.slow
@synchronous
async def test_a_fleet_that_the_opponent_has_seen_comes_with_a_warning(battleship):
    save_in(finished_game(layout="B2-C2"))
    command = f"play --opponent opponents:Learner --rules {TINY_RULES}"
    assert battleship(command, "A1-B1", "C2-B2").out.count("has seen this fleet in 1 game") == 1
    async with playing(opponent="opponents:Learner", rules=TINY, seed=None) as person:
        await person.press(*"b2-c2", "enter")
        assert "has seen this fleet in 1 game" in person.text
        await person.press("down")
        assert "has seen" not in person.text
        await person.press("enter")
        assert "has learnt from" in person.lines[0]
        await person.until("Click a cell")


@synchronous
async def test_a_cell_typed_while_placing_moves_one_ship_and_starts_nothing():
    game = Game(seed=0, first=0)
    game.notes["opponent"] = "random"
    game.place(0, ROWS)
    async with resuming(game) as person:
        await person.press(*"a2", "enter", "tab", *"f6 down", "enter", *"sub h1-j1", "enter")
        assert person.page == "Placing"
        wanted = ["A2-E2", "F6-F9", "A5-C5", "H1-J1", "A9-B9"]
        assert person.app.session.layouts[0].names() == wanted


@pytest.mark.slow
@synchronous
async def test_placing_begins_while_the_opponent_loads_and_loses_no_move(monkeypatch):
    loaded, load = threading.Event(), options.load
    monkeypatch.setattr(options, "load", lambda *a, **k: loaded.wait(30) and load(*a, **k))
    async with playing(opponent="easy", settle=False) as person:
        await person.until("Place your fleet")
        await person.pilot.press(*", ".join(ROWS), "enter", "enter")
        await person.until("Loading easy")
        loaded.set()
        await person.until("Your turn")
        assert person.app.session.layouts[0].names() == ROWS


@pytest.mark.slow
@synchronous
async def test_marks_outlast_quitting_and_caps_lock_types_nothing():
    async with resuming(started_game("salvo")) as person:
        assert "Mark 5 cells" in person.text
        for event in XTermParser().feed("\x1b[57358;65;65u"):
            person.app.post_message(event)
        await person.press(*"b2 c3", "enter")
    async with playing(resume=Path("game.json")) as person:
        assert "Marked 2 of 5: B2 C3" in person.text
        await person.press(*"a1 a2 a3", "enter")
    assert "marked" not in Game.load("game.json").notes


@pytest.mark.slow
@synchronous
async def test_any_unfinished_game_is_carried_on_from_the_record():
    games = [started_game(TINY, layout=["A1-B1"]), started_game()]
    for game in games:
        game.fire("C3")
    older, _ = save_in(*games)
    async with playing() as person:
        await person.tap("s", "down", "enter")
        assert "Your turn" in person.text
        assert person.app.session.path == older


def test_a_prepared_hint_is_worked_out_once_a_turn(monkeypatch):
    asked = []
    monkeypatch.setattr(hints, "is_prepared", lambda: True)
    monkeypatch.setattr(hints, "hint", lambda game: asked.append(game) or len(game.reports))
    session = open_session(GameOptions("practice", seed=0))
    for turn in range(2):
        session.prepare_hint()
        assert (session.hint([]).result(), len(asked)) == (turn, turn + 1)
        session.fire(turn)


@pytest.mark.slow
@synchronous
async def test_house_rules_are_chosen_on_their_page_and_remembered():
    wanted = Rules(8, 9, (4, 3, 2), touching=False, sinkings="unnamed", shots_per_turn=3)
    async with playing(first=0) as person:
        await person.tap("end", "enter", *"8x")
        assert "8×8 grid" in person.text
        await person.press("9", "down", *"4 3 2", "down", "right", "down", "right", "down", "3")
        assert "no answer says which ship" in person.text
        await person.tap("enter", "enter", "enter")
        assert person.game.rules == wanted
        assert "Your turn, shot 1 of 3" in person.text
    async with playing() as person:
        assert "House rules: 8x9, ships 4-3-2, no touching" in person.text


def test_house_rules_are_asked_for_line_by_line(battleship):
    started_game(TINY).save("game.json")
    clash = ["house", "6", "3, 2", "", "silent", "ships", ""]
    answers = ["house", "6", "3, 2", "", "silent", "2", "yes", "", "me"]
    printed = battleship("play --resume game.json", "menu", *clash, *answers, "auto", "ready").out
    assert "would give each sinking away" in printed
    assert "Fire at (2 left in this volley)" in printed
    wanted = Rules(6, 6, (3, 2), salvo=True, sinkings="silent", shots_per_turn=2)
    assert house_rules.remembered() == wanted
    assert json.loads((saves.data_folder() / "house-rules.json").read_text())["version"] == 1


def test_stored_house_rules_and_practice_are_read(battleship, data_folder):
    stored = Path(__file__).parents[2] / "stored" / "v3"
    data_folder.mkdir()
    shutil.copy(stored / "house-rules.json", data_folder)
    assert house_rules.remembered() == Rules(6, 7, (3, 2), sinkings="unnamed", shots_per_turn=2)
    shutil.copy(stored / "practice.json", "game.json")
    assert "practice, with nobody firing back" in battleship("play --resume game.json", "B2").out
    assert [shot.cell for shot in Game.load("game.json").reports] == [0, 11]


@pytest.mark.parametrize("rules", PRESETS.values())
def test_unchanged_answers_keep_the_rules(rules):
    assert house_rules.from_answers(house_rules.as_answers(rules), rules) == rules


@pytest.mark.parametrize("change", [{"size": ""}, {"size": "30"}, {"fleet": "2x3"}, {"shots": "?"}])
def test_bad_house_rules_are_refused(change):
    with pytest.raises(InputError):
        house_rules.from_answers(house_rules.as_answers(Rules()) | change, Rules())


@pytest.mark.parametrize(
    ("sinkings", "fleets"),
    [
        ("silent", (["A1-B1", "A4-C4"], ["A4-B4", "A1-C1"])),
        ("unnamed", (["B1-C1", "A1-A3"], ["A3-B3", "A1-C1"])),
    ],
)
@pytest.mark.slow
@synchronous
async def test_fleets_that_give_the_same_answers_look_the_same(battleship, sinkings, fleets):
    rules = Rules(4, 4, (Ship("Tug", 2), Ship("Barge", 3)), sinkings=sinkings)
    calls, looks = ["A1", "B1", "C1"][: 2 + (sinkings == "unnamed")], []
    for fleet in fleets:
        game = Game(rules, first=0)
        game.notes["opponent"] = "opponents:InOrder"
        for player, layout in enumerate((["A4-B4", "B3-D3"], fleet)):
            game.place(player, layout)
            game.ready(player)
        game.save("game.json", overwrite=True)
        printed = battleship("play --resume game.json --trust", *calls, "hint", "map").out
        async with playing(resume=Path("game.json"), trust=True) as person:
            looks.append((printed, person.text))
    assert looks[0] == looks[1]
    assert ("1 of 2 sunk" in looks[0][1]) == (sinkings == "unnamed")
