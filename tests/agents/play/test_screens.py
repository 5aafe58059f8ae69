"""The full-screen game, a screen at a time."""

import re
import threading
from pathlib import Path

import opponents
import pytest
from driving import TINY, playing, resuming, started_game, synchronous
from textual.events import Paste

from battleship_agents import posterior
from battleship_agents.analysis import saves
from battleship_agents.analysis.board_view import ship_letters
from battleship_agents.networks.checkpoints import Checkpoint
from battleship_agents.networks.feed_forward import Network
from battleship_agents.play import hints, threads
from battleship_agents.play.hints import prepare
from battleship_agents.play.tui.game import BattleshipApp
from battleship_agents.play.tui.widgets.board import BoardWidget
from battleship_agents.play.tui.widgets.tiles import Peg
from battleship_env import Game, Rules, Ship, parse_cell

ROWS = ["A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9"]
SMALL = Rules(4, 4, (Ship("[bold]Tug[/]", 2), Ship("[/x] $y$", 1)))
SMALL_LAYOUT = ["A1-B1", "D4"]


def placing_game():
    game = Game(seed=0, first=0)
    game.notes["opponent"] = "random"
    game.place(0, ROWS)
    return game


def layout(person):
    return person.app.session.layouts[0].names()


@synchronous
async def test_the_start_screen_explains_the_chosen_rules_and_recovers_from_a_bad_path():
    async with playing() as person:
        await person.tap("down", "down", "question_mark")
        assert "A turn is a volley" in person.text
        assert "Hunting tips" in person.text
        await person.press("escape")
        await person.click("more…")
        await person.press("end")
        await person.click("checkpoint  ")
        await person.press(*"[b]q.safetensors", "enter")
        await person.until("there is no checkpoint or run folder at [b]q.safetensors")
        await person.tap("tab", "home")
        await person.click("hunt    ")
        await person.press("enter")
        await person.until("Place your fleet")
        assert (person.game.rules.salvo, person.game.notes["opponent"]) == (True, "hunt")


@synchronous
async def test_the_start_screen_carries_on_the_interrupted_game():
    async with resuming(started_game()) as person:
        await person.choose(55, "mouse")
        reports = person.game.reports
    async with playing() as person:
        await person.click("Carry on the last game")
        await person.until("Your turn")
        assert person.game.reports == reports


@synchronous
async def test_a_bad_flag_ends_the_app_with_its_reason():
    async with playing(opponent="densty", settle=False) as person:
        while person.app.return_value is None:
            await person.pilot.pause(0.01)
    assert "did you mean 'density'" in str(person.app.return_value)


@pytest.mark.parametrize("size", [(80, 24), pytest.param((150, 50), marks=pytest.mark.slow)])
@synchronous
async def test_ships_are_dragged_and_clicked_and_ready_waits_for_a_legal_fleet(size):
    async with resuming(placing_game(), size=size) as person:
        await person.drag(person.spot(parse_cell("C1")), person.spot(parse_cell("H2")))
        assert layout(person)[0] == "F2-J2"
        await person.drag(person.spot(parse_cell("A9")), (size[0] - 1, size[1] - 1))
        assert layout(person)[4] == "I10-J10"
        await person.click_at(person.spot(parse_cell("B3")))
        assert layout(person)[1] == "B2-B5"
        assert "Cruiser at A5-C5 overlaps Battleship at B2-B5" in person.text
        assert [person.glyph(parse_cell(cell)) for cell in ("B2", "A5", "A7")] == ["!", "!", "■"]
        await person.click("Ready ")
        await person.press("enter")
        assert person.page == "Placing"
        await person.click("Auto Place")
        await person.click("Ready ")
        assert person.page == "Battle"


@synchronous
async def test_the_keyboard_moves_and_turns_ships_and_an_illegal_fleet_is_kept():
    async with resuming(placing_game()) as person:
        await person.press("up", "right", "tab", "tab", "space", "down")
        assert layout(person)[:3] == ["B1-F1", "A3-D3", "A6-A8"]
    async with playing(resume=Path("game.json")) as person:
        assert "Submarine at A7-C7 overlaps Cruiser at A6-A8" in person.text


@synchronous
async def test_the_first_person_takes_ready_back_behind_the_curtain():
    async with playing(opponent="human") as person:
        await person.press("enter")
        first = layout(person)
        await person.click("takes Ready back")
        await person.tap("space", "enter", "space", "backspace")
        assert "Pass the keyboard to Player 1" in person.text
        assert not person.game.is_ready(0)
        await person.press("space")
        assert all(where in person.text for where in first)


@synchronous
async def test_stray_clicks_and_keys_cost_no_turn():
    async with resuming(started_game()) as person:
        await person.press("enter", "tab", "x", "escape", "backspace", "r", "v", "n", "enter")
        assert "'rvn' is not a cell" in person.text
        await person.press(*"k1", "enter")
        assert "K1 is off the board" in person.text
        x, y = person.spot(0, 1)
        for spot in (person.spot(0, 0), (x, y - 1), (x - 3, y), (x, y + 10), (0, 0)):
            await person.click_at(spot)
        await person.click_at((x, y), button=3)
        assert person.game.reports == ()
        await person.press("down", "right", "enter")
        await person.press("enter")
        assert "F5 has already been fired at" in person.text
        assert [report.cell for report in person.game.reports if report.player == 0] == [45]
        assert person.looks([person.game.reports[-1].cell], 0)[0][0] in ("(●)", "(X)")


@synchronous
async def test_a_volley_can_be_changed_until_it_is_fired():
    async with resuming(started_game("salvo")) as person:
        for cell in (0, 1, 2, 3, 4, 5):
            await person.choose(cell, "mouse")
        assert "the volley is full" in person.text
        await person.choose(1, "mouse")
        await person.choose(2, "keyboard")
        await person.press("backspace")
        await person.click("Fire!")
        assert person.game.reports == ()
        assert [person.glyph(cell, 1) for cell in range(5)] == list("?··?·")
        await person.press(*"h1", "enter", *"i1", "enter", "right", "enter", "enter")
        assert [report.cell for report in person.game.reports[:5]] == [0, 3, 7, 8, 9]


@synchronous
async def test_water_fills_in_around_a_sunk_ship():
    game = started_game("ten-ship")
    async with resuming(game) as person:
        cell = parse_cell(person.app.session.layouts[1].names()[-1])
        await person.choose(cell, "mouse")
        assert person.text.count("You sank my Submarine 4!") == 2  # under the grid, and in the log
        around = [
            n for n in range(100) if max(abs(n // 10 - cell // 10), abs(n % 10 - cell % 10)) == 1
        ]
        assert {person.glyph(n, 1) for n in around} == {"-"}


@synchronous
async def test_heat_maps_show_the_posterior_and_the_opponents_aim():
    async with resuming(started_game(layout=ROWS), opponent="opponents:InOrder") as person:
        await person.press("m", "o")
        await person.choose(0, "mouse")
        chances = posterior(person.game.observation(0)).probabilities
        for cell in (1, 10, 55):
            assert int(person.looks([cell], 1)[0][0]) == round(100 * chances.flat[cell])
        assert [look[0] for look in person.looks([1, 2, 9], 0)] == ["■99", "■ 0", "  0"]
        await person.press("m", "t")
        assert "The expert would fire at" in person.text
        assert person.glyph(55, 1) == "·"


@synchronous
async def test_the_screen_answers_while_the_agent_loads_and_thinks():
    opponents.may_load.clear()
    opponents.may_answer.clear()
    game = started_game(first=1)
    async with resuming(game, opponent="opponents:Slow", settle=False) as person:
        await person.until("Loading opponents:Slow")
        opponents.may_load.set()
        await person.until("Your turn")
        await person.pilot.press(*"b4", "enter", *"c5", "enter")
        assert "is aiming" in person.text
        assert "Waiting for your turn: C5" in person.text
        opponents.may_answer.set()
        await person.settle()
        assert [report.cell for report in person.game.reports] == [0, 31, 1, 42, 2]


@synchronous
async def test_a_small_terminal_says_so_takes_no_shot_and_recovers():
    async with resuming(started_game()) as person:
        await person.press("down")
        spot = person.spot(0, 1)
        await person.pilot.resize_terminal(79, 20)
        await person.until("The terminal is too small: 79×20")
        await person.press("enter", *"b4", "enter")
        await person.click_at(spot)
        assert person.game.reports == ()
        await person.pilot.resize_terminal(160, 50)
        await person.until("Your turn")
        assert person.app.screen.query(BoardWidget).first().size == (73, 31)
        await person.choose(99, "mouse")
        assert person.game.reports[0].cell == 99


@synchronous
async def test_a_large_board_asks_at_once_for_the_room_that_the_whole_game_needs():
    async with playing(rules=Rules(15, 15), opponent="random") as person:
        assert "Enlarge it to 104×27" in person.text
        await person.pilot.resize_terminal(104, 27)
        await person.until("Place your fleet")
        await person.press("enter")
        await person.choose(224, "keyboard")
        assert person.glyph(224, 1) in "●X"
        await person.press("t")
        assert "The expert would fire at" in person.text


@pytest.mark.parametrize("height", [1, 2, 3])
def test_every_peg_has_a_shape_of_its_own(height):
    assert len({peg.value[height] for peg in Peg}) == len(Peg)


@synchronous
async def test_names_stay_text_through_the_battle_the_review_and_a_rematch():
    game = started_game(SMALL, layout=SMALL_LAYOUT)
    async with resuming(game, opponent="opponents:InOrder") as person:
        assert "■■ [bold]Tug[/]" in person.text
        for cell in (5, 15, 0):
            await person.choose(cell, "mouse")
        assert "It sank your [bold]Tug[/]!" in person.text
        assert "You sank my [/x] $y$!" in person.text
        await person.choose(1, "mouse")
        await person.click("Review")
        await person.until("chance of winning")
        await person.tap("right")
        assert "Shot 1 " in person.text
        await person.press("right", "down")
        await person.until("Shot 3 ")
        assert [person.glyph(cell) for cell in (5, 15)] == ["█", "▒"]
        await person.press("escape")
        await person.press("r")
        assert "> [bold]Tug[/]" in person.text
        await person.press("enter")
        assert person.game.winner is None
    assert Game.load("game.json").winner == 0
    assert saves.last_unfinished()[0].parent.name == "games"


@synchronous
async def test_a_sinking_does_not_show_which_hits_were_the_ships_own():
    game = started_game(layout=["A1-E1", "A3-D3", "A5-C5", "F2-H2", "F1-G1"], opponent="human")
    for cell, reply in zip(("E1", "G1", "F1"), range(90, 93), strict=True):
        game.fire(cell)
        game.fire(reply)
    async with resuming(game) as person:
        assert [person.glyph(cell, 1) for cell in (4, 5, 6)] == ["X", "▒", "X"]


def own_shots(person):
    return [report.cell for report in person.game.reports if report.player == 0]


@synchronous
async def test_shots_typed_or_pasted_in_a_burst_wait_for_their_turn():
    async with playing(opponent="random", first=1) as person:
        await person.press("enter", *"j1", "enter", *"j2", "enter", *"j2", "enter", *"j3", "enter")
        assert own_shots(person) == [9, 19, 29]
        assert "J2 has already been fired at" in person.text
        person.app.post_message(Paste("fire a1\r\nB1.\nc1"))
        await person.settle()
        assert own_shots(person)[3:] == [0, 1]
        assert "Fire at: C1" in person.text


@synchronous
async def test_a_volley_is_typed_on_one_line():
    async with resuming(started_game("salvo")) as person:
        await person.press(*"b2 c3 d4", "enter")
        assert "3 of 5: B2 C3 D4" in person.text
        await person.press(*"a1 a2 a3", "enter")
        assert "that is 3 more cells, but the volley has room for 2" in person.text
        await person.press(*"a1,a2", "enter", *"j1 j2 j3 j4 j5", "enter")
        assert own_shots(person) == [11, 22, 33, 0, 10, 9, 19, 29, 39, 49]


@synchronous
async def test_the_answer_is_shown_under_its_grid_while_the_reply_pauses(monkeypatch):
    monkeypatch.setattr(threads, "PAUSE", 30)
    async with resuming(started_game(layout=ROWS)) as person:
        await person.pilot.press(*"a1", "enter")
        x, y = person.spot(90, 1)
        assert "A1: Hit." in person.lines[y + 1][x:]
        assert len(person.game.reports) == 1


@synchronous
async def test_named_hits_show_the_ships_letter_and_its_damage():
    async with resuming(started_game("named-hits", layout=ROWS)) as person:
        await person.press(*"a1", "enter", *"a5", "enter", *"b5", "enter")
        assert [person.glyph(cell, 1) for cell in (0, 40, 41, 42)] == list("CRR·")
        enemy = "\n".join(line[40:] for line in person.lines)
        assert "C■■■■ Carrier" in enemy
        assert "RR■ Cruiser" in enemy


def test_every_ship_has_a_letter_of_its_own():
    assert ship_letters(Rules()) == tuple("CBRSD")
    crowd = Rules(26, 26, tuple(Ship(f"{'Xß船'[n % 3]} {n}", 1) for n in range(32)))
    assert len(set(ship_letters(crowd)) - {"X"}) == 32


@synchronous
async def test_the_keys_scroll_the_log():
    async with resuming(started_game()) as person:
        await person.press(*(key for row in range(1, 8) for key in ("a", str(row), "enter")))
        assert " 1 A1:" not in person.text
        await person.tap("pageup", "pageup")
        await person.until(" 1 A1:")


@synchronous
async def test_resigning_reveals_the_fleet_and_the_menu_keeps_a_game():
    async with resuming(started_game(layout=ROWS)) as person:
        await person.tap("escape", "enter")
        assert person.glyph(0, 1) == "·"
        await person.tap("escape", "down", "down", "enter", "enter")
        assert "resigned" not in person.game.notes
        await person.tap("escape", "down", "down", "enter", "down", "enter")
        assert "You resign. random wins.  Score: You 0, random 1." in person.text
        assert person.glyph(0, 1) == "■"
        await person.press("r")
        await person.press("enter")
        assert "Score: You 0, random 1." in person.text
        await person.tap("escape", "down", "enter")
        await person.until("Carry on the last game")
    assert Game.load("game.json").notes["resigned"] == 0


@synchronous
async def test_hints_and_heat_maps_are_noted_and_a_wait_for_the_compiler_is_named(monkeypatch):
    compiled, odds = threading.Event(), hints.odds
    monkeypatch.setattr(hints, "_prepared", threading.Event())
    monkeypatch.setattr(hints, "prepare", prepare)
    monkeypatch.setattr(hints, "odds", lambda *given: compiled.wait(30) and odds(*given))
    async with resuming(started_game()) as person:
        await person.pilot.press("m", "t")
        assert "compiling the solver" in person.text
        assert "Compiling the solver, which is slow only the first time" in person.text
        compiled.set()
        await person.settle()
        await person.choose(0, "keyboard")
        while not hints.is_prepared():  # it has begun in the background, unasked
            await person.pilot.pause(0.01)
    notes = Game.load("game.json").notes
    assert (notes["hints"], notes["heat_maps"]) == ([[1], []], [[1, 2], []])


@synchronous
async def test_the_menu_takes_names_and_the_first_shooter_in_one_burst():
    async with playing() as person:
        assert re.search(r"> easy.*\n.*medium.*\n.*hard.*\n.*practice.*\n.*human", person.text)
        await person.press(
            "f", "f", "enter", "end", "up", "enter", *"[b]Al", "enter", *"Bo[/]", "enter"
        )
        assert "[b]Al: place your fleet" in person.text
        assert "[b]Al's waters" in person.text
        await person.press("enter")
        assert "I am Bo[/]" in person.text
        await person.tap("space", "enter")
        assert "Bo[/]'s turn" in person.text


@synchronous
async def test_a_checkpoint_chosen_in_the_menu_brings_its_rules():
    Checkpoint.of(Network(TINY, "mlp", {"channels": 8})).save(Path("mine.safetensors"))
    async with playing() as person:
        await person.press("enter", "end", "enter", "end", "enter", *"mine.safetensors", "enter")
        assert person.game.rules == TINY
        assert "custom (3x3, ships 2) rules: You against mine.safetensors" in person.text


@synchronous
async def test_a_favourite_fleet_is_kept_and_placed():
    async with resuming(placing_game()) as person:
        await person.press("k", "a")
        assert layout(person) != ROWS
        await person.click("Favourite fleet")
        assert layout(person) == ROWS


@synchronous
async def test_an_agent_that_raises_is_named():
    async with resuming(started_game(), opponent="opponents:Moody") as person:
        await person.press("o")
        assert "Moody's scores failed: KeyError: 'mood'" in person.text
        await person.press(*"a1", "enter", *"a2", "enter")
    assert "Moody failed: KeyError: 'powder'" in str(person.app.return_value)


@synchronous
async def test_no_frame_is_blank_or_shows_a_grid_that_is_not_laid_out(monkeypatch):
    frames = []

    def note(app):
        if app.session and not app._batch_count:
            frames.append("\n".join(strip.text for strip in app.screen._compositor.render_strips()))

    monkeypatch.setattr(BattleshipApp, "post_display_hook", note)
    async with playing((120, 40), drawn=True, opponent="random") as person:
        await person.until("Place your fleet")
        await person.press("enter")
        await person.until("Your turn")
    shown = [frame for frame in frames if "Loading" not in frame]
    assert len(shown) >= 2
    for frame in shown[next(n for n, frame in enumerate(shown) if frame.strip()) :]:
        assert re.findall(r"(?m)^ *[│┃] ? ?(\d+) [ ▗▐▝▟█▜╭]", frame)[:11] in (
            [str(row) for row in range(1, 11)],
            [*map(str, range(1, 11)), "1"],
        ), frame
        assert re.search("A {3,}B {3,}C", frame), frame
