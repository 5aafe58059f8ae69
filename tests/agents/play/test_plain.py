"""`battleship play --plain`, and the saving that both forms share."""

import json
import re
import threading
from pathlib import Path

import opponents
import pytest
from driving import TINY, ship_cells, started_game
from hypothesis import given
from hypothesis import strategies as st

from battleship_agents.analysis import saves
from battleship_agents.networks.checkpoints import Checkpoint
from battleship_agents.networks.feed_forward import Network
from battleship_agents.play import hints
from battleship_agents.play.options import GameOptions, open_session
from battleship_agents.play.plain import prompts
from battleship_env import Game, Rules, Ship, cell_name
from battleship_env.game.referee import record_of
from battleship_env.rules import PRESETS

ROWS = ["A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9"]
EVERY_CELL = [cell_name(cell) for cell in range(100)]
RESUME = "play --resume game.json"


def shots(player=0, path="game.json"):
    return [report.cell for report in Game.load(path).reports if report.player == player]


def grid_rows(printed):
    """Return each printed row of a grid as its left and its right half."""
    rows = re.findall(
        r"^[ \d]\d((?: [~•A-Z#?-]){10})(?: +\d+((?: [~•A-Z#?-]){10}))?", printed, re.M
    )
    assert rows
    return rows


@pytest.mark.parametrize(
    "preset",
    [pytest.param(name, marks=[pytest.mark.slow] * (name != "salvo")) for name in PRESETS],
)
def test_a_whole_game_hides_the_enemy_until_the_end(battleship, preset):
    command = f"play --plain --rules {preset} --opponent density --seed 1 --save game.json"
    printed = battleship(command, "auto", "ready", *EVERY_CELL).out
    enemy = ["#" in right for _, right in grid_rows(printed)]
    assert not any(enemy[:-10])
    game = Game.load("game.json")
    unhit = set(ship_cells(game, 1)) - set(shots())
    revealed = "".join(right for _, right in grid_rows(printed)[-10:]).split()
    assert {cell for cell, mark in enumerate(revealed) if mark == "#"} == unhit
    assert ("You win in", "density wins in")[game.winner] in printed
    assert "It sank your" in printed


def test_the_same_seed_gives_the_same_game_whatever_advice_is_taken(battleship):
    for name, extra in (("a", []), ("b", ["hint", "map", "help", "board"])):
        battleship(
            f"play --seed 5 --opponent hunt --save {name}", "auto", "ready", *extra, "A1", "B2"
        )
    plain, helped = (json.loads(Path(name).read_text()) for name in "ab")
    assert helped == plain | {
        "notes": {"opponent": "hunt", "hints": [[1], []], "heat_maps": [[1], []]}
    }


@pytest.mark.parametrize(
    ("preset", "call"), [("classic", "Hit.\n"), ("named-hits", "Hit. Destroyer.")]
)
def test_calls_name_ships_as_the_rules_say(battleship, preset, call):
    started_game(preset, layout=ROWS).save("game.json")
    printed = battleship(RESUME, "A9", "B9", "J10").out
    assert f"You fire at A9: {call}" in printed
    assert "B9: You sank my Destroyer!" in printed
    assert "J10: Miss." in printed
    assert re.search("Destroyer +2 sunk", printed)


@pytest.mark.parametrize("line", ["b4", " B 4 ", "B-4", "4B", "fire b4", "B4."])
def test_spellings_of_a_cell(battleship, line):
    started_game().save("game.json")
    battleship(RESUME, line)
    assert shots() == [31]


def test_bad_lines_get_a_reason_and_cost_no_turn(battleship):
    started_game().save("game.json")
    reasons = {
        "b4": "B4 has already been fired at",
        "K1": "K1 is off the board",
        "": "that line is empty",
        "[/oops]": "'[/oops]' is not a cell",
        "hnit": "did you mean hint?",
        "A1 A2": "that is 2 cells",
        "auto": "firing has started",
    }
    printed = battleship(RESUME, "B4", *reasons, "quit", "C5").out
    assert all(reason in printed for reason in reasons.values())
    assert (len(shots(0)), len(shots(1))) == (1, 1)


@given(
    st.lists(st.text() | st.text("AB14 ,-"), max_size=4), st.sampled_from([[], ["auto", "ready"]])
)
def test_any_input_ends_normally_with_a_record_that_loads(battleship, lines, opening):
    battleship("play --rules salvo --opponent random --seed 0 --save g --force", *opening, *lines)
    assert Game.load("g").winner is None


def test_a_volley_is_typed_on_one_line_or_several_and_survives_an_interruption(battleship):
    started_game("salvo").save("game.json")
    assert "(2 left in this volley)" in battleship(RESUME, "A1", "B1, C1", "D1 A1").out
    assert shots() == []
    battleship(RESUME, "D1 E1")
    assert shots() == [0, 1, 2, 3, 4]


def test_a_hint_follows_up_a_hit(battleship):
    started_game(layout=ROWS).save("game.json")
    assert re.search(
        "The expert would fire at ([B-E]1|A[2-5])", battleship(RESUME, "A1", "hint").out
    )


def test_a_half_placed_fleet_is_kept_and_can_be_moved_until_ready(battleship):
    printed = battleship("play --opponent random --save game.json", *ROWS[:2], "ready").out
    assert "you have yet to place Cruiser, Submarine, Destroyer" in printed
    battleship(RESUME, *ROWS[2:], "destroyer J1 down", "ready")
    record = record_of(Game.load("game.json"))
    assert (record.layouts[0], record.ready) == ([*ROWS[:4], "J1-J2"], [True, True])
    assert record.notes == {"opponent": "random"}


def test_two_people_get_a_cleared_screen_and_see_only_their_own_ships(battleship, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    lines = ["auto", "ready", "back", ", ".join(ROWS), "ready", "auto", "ready", "A1", "A2", "A3"]
    printed = battleship("play --opponent human --seed 0 --save game.json", *lines).out
    game = Game.load("game.json")
    assert record_of(game).layouts[0] == ROWS
    screens = [re.sub(r"\x1b\[[0-9;]*\w", "", part) for part in printed.split("\x1b[2J")]
    assert len(screens) >= 7
    for screen in screens[1:]:
        assert len(set(re.findall(r"Player (\d)\. ", screen))) == 1
        assert not any("#" in right for _, right in grid_rows(screen))
    own = "".join(left for left, _ in grid_rows(screens[-1])).split()
    assert {cell for cell, mark in enumerate(own) if mark == "#"} <= set(
        ship_cells(game, game.turn)
    )


@pytest.mark.parametrize("no_color", ["", "1"])
def test_hits_are_red_and_misses_white_unless_colour_is_off(battleship, monkeypatch, no_color):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": no_color}.items():
        monkeypatch.setenv(name, value)
    started_game(layout=ROWS).save("game.json")
    printed = battleship(RESUME, "A1", "J10").out
    assert ("31mX" in printed, "97m•" in printed) == (not no_color, not no_color)


def test_names_stay_text(battleship):
    started_game(Rules(3, 3, (Ship("[red]:ship:[/]", 1),)), layout=["A1"]).save("game.json")
    printed = battleship(RESUME, "A1").out
    assert "You sank my [red]:ship:[/]!" in printed
    assert "[red]:ship:[/] 1 afloat" in printed


def test_ctrl_c_loses_nothing(battleship, monkeypatch):
    lines = ["auto", "ready", "B4"]

    def read():
        if not lines:
            raise KeyboardInterrupt
        return lines.pop(0)

    monkeypatch.setattr("builtins.input", read)
    assert "play --continue" in battleship("play --opponent hunt", status=130).err
    assert shots(path=saves.last_unfinished()[0]) == [31]


def test_the_last_game_is_found_without_a_name_wherever_it_was_saved(battleship):
    assert "no unfinished game" in battleship("play --continue", status=1).err
    battleship("play --opponent random", "auto", "ready", "A1")
    battleship("play --opponent random --save game.json", "auto", "ready", "B1")
    battleship("play --opponent random", "quit")
    battleship("play --continue", "C1")
    assert shots() == [1, 2]
    assert saves.last_played() == Path("game.json").absolute()
    Path("game.json").unlink()
    assert shots(path=saves.last_unfinished()[0]) == [0]


def test_saving_replaces_no_file_unasked(battleship):
    Path("notes.txt").write_text("precious")
    started_game().save("game.json")
    for command in ("play --opponent random", RESUME):
        assert "already exists" in battleship(f"{command} --save notes.txt", status=1).err
    assert Path("notes.txt").read_text() == "precious"
    battleship(f"{RESUME} --save notes.txt --force", "A1")
    assert (shots(path="notes.txt"), shots()) == ([0], [])


@pytest.mark.parametrize(
    ("first_window", "note"), [(["resign", "yes"], "resigned"), (["map", "C3"], "heat_maps")]
)
def test_a_second_window_goes_on_in_a_file_of_its_own(battleship, first_window, note):
    started_game().save("game.json")
    second = open_session(GameOptions(resume=Path("game.json")))
    battleship(RESUME, *first_window)
    kept = Path("game.json").read_text()
    with pytest.warns(UserWarning, match="changed by another window"):
        second.fire(31)
    second.fire(second.agent_call())
    assert Path("game.json").read_text() == kept
    assert note in json.loads(kept)["notes"]
    assert saves.last_unfinished()[0] == second.path
    assert (shots(0, second.path), len(shots(1, second.path))) == ([31], 1)


def test_play_goes_on_with_a_warning_when_the_data_folder_cannot_be_written(
    battleship, data_folder
):
    data_folder.write_text("a file in the way")
    printed = battleship("play --opponent random", "auto", "ready", "B4")
    assert "You fire at B4" in printed.out
    assert "The game is not being saved" in printed.err


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"shots": ["A1", "A1", "A1"]}, "shot 3: A1 has already been fired at"),
        ({"notes": {"opponent": ["hunt"]}}, "opponent must be an agent's name"),
        ({"notes": {"drafts": 3}}, "drafts must have one entry"),
        ({"ready": [False, True], "notes": {"drafts": [["A1"], None]}}, "draft of player 0"),
    ],
)
def test_an_edited_record_is_refused_and_left_alone(battleship, change, reason):
    text = json.dumps(json.loads(record_of(started_game()).to_json()) | change)
    Path("game.json").write_text(text)
    assert reason in battleship(RESUME, "B4", status=1).err
    assert Path("game.json").read_text() == text


def test_a_checkpoint_brings_its_rules_and_is_found_again_from_another_folder(
    battleship, monkeypatch, tmp_path
):
    Path("[b]run").mkdir()
    network = Network(PRESETS["salvo"], "mlp", {"channels": 8})
    Checkpoint.of(network).save(Path("[b]run/best.safetensors"))
    assert "salvo rules: You against [b]run" in battleship("play --opponent [b]run", "auto").out
    monkeypatch.chdir(tmp_path / "data")
    assert "[b]run fires at" in battleship("play --continue", "ready", "A1 A2 A3 A4 A5").out


def test_a_resumed_game_keeps_its_rules(battleship):
    started_game().save("game.json")
    assert "classic rules, not salvo" in battleship(f"{RESUME} --rules salvo", status=1).err


@pytest.mark.parametrize("consent", ["--trust", "--opponent opponents:InOrder"])
def test_code_named_in_a_record_runs_only_with_consent(battleship, consent):
    started_game(opponent="opponents:InOrder").save("game.json")
    assert "is Python code" in battleship(RESUME, "B4", status=1).err
    battleship(f"{RESUME} {consent}", "B4")
    assert shots(1) == [0]


def test_an_agent_that_breaks_the_rules_is_named_and_the_game_is_kept(battleship):
    started_game().save("game.json")
    printed = battleship(f"{RESUME} --opponent opponents:Stubborn", "B4", "B5", status=1)
    assert "opponents:Stubborn fired at A1, which is closed" in printed.err
    assert shots() == [31, 41]


@pytest.mark.parametrize(("name", "error"), [("Clumsy", "anchor"), ("Moody", "powder")])
def test_an_agent_or_its_placer_that_raises_gives_one_message(battleship, name, error):
    command = f"play --opponent opponents:{name}"
    printed = battleship(command, "auto", "ready", "A1", "A2", status=1).err
    assert re.search(f"Error: .* failed: KeyError: '{error}'\n$", printed)


@pytest.mark.parametrize(("deal", "ready"), [("auto", "done"), ("Random", "yes"), ("auto.", "OK!")])
def test_ships_are_placed_in_everyday_words_and_auto_places_the_rest(battleship, deal, ready):
    battleship("play --opponent hunt --save game.json", "carrier a1 h", "sub f3-f5", deal, ready)
    record = record_of(Game.load("game.json"))
    assert (record.layouts[0][0], record.layouts[0][3]) == ("A1-E1", "F3-F5")
    assert record.ready == [True, True]


def test_a_favourite_fleet_is_kept_for_the_board_but_not_shown_to_two_people(battleship):
    printed = battleship("play --opponent hunt", "favourite", "A1-E1", "keep").out
    assert "kept no favourite" in printed
    assert "yet to place Battleship" in printed
    battleship("play --opponent hunt", ", ".join(ROWS), "keep")
    battleship("play --opponent random --rules salvo --save game.json", "favorite", "ready")
    assert record_of(Game.load("game.json")).layouts[0] == ROWS
    assert "both could look at it" in battleship("play --opponent human", "favourite").out


def test_named_hits_show_the_ships_letter_and_its_damage(battleship):
    started_game("named-hits", layout=ROWS).save("game.json")
    printed = battleship(RESUME, "A1", "A5", "B5").out
    enemy = [right.split() for _, right in grid_rows(printed)[-10:]]
    assert (enemy[0][:2], enemy[4][:3]) == (["C", "~"], ["R", "R", "~"])
    assert re.search(r"R Cruiser +3 afloat, 2 hits *\n", printed)


def test_an_unnamed_hit_does_not_say_which_ship_is_damaged(battleship):
    printed = []
    for layout in (ROWS, ["A3-E3", "A1-D1", *ROWS[2:]]):
        game = started_game(layout=layout, opponent="human", first=1)
        game.fire("J10")
        game.fire("A1")
        game.fire("J9")
        game.save("game.json", overwrite=True)
        printed.append([line[28:] for line in battleship(RESUME).out.splitlines()])
    assert printed[0] == printed[1]


def test_the_heat_map_is_printed(battleship):
    started_game().save("game.json")
    assert " 1  8 11 14 16 17 17 16 14 11  8\n" in battleship(RESUME, "map").out


@pytest.mark.parametrize(("choice", "first"), [("me", 0), ("Opponent", 1)])
def test_the_chosen_player_fires_first_in_every_rematch_and_the_score_is_kept(
    battleship, choice, first
):
    lines = ["auto", "ready", "resign", "yes", "rematch"] * 4
    printed = battleship(f"play --opponent easy --first {choice}", *lines).out
    assert re.search(r"You resign\. (\w+) wins\. Score: You 0, \1 4\.", printed)
    games = [Game.load(file) for _, file in saves.saved_games()]
    assert [record_of(game).first for game in games] == [first] * 4
    assert all(game.notes["resigned"] == 0 for game in games)
    assert "no unfinished game" in battleship("play --continue", status=1).err


def test_two_people_have_names_that_stay_text(battleship):
    command = "play --name [b]Al --name Bo --first bo --save game.json"
    printed = battleship(command, "auto", "ready", "auto", "ready", "resign", "yes", "yes").out
    assert "Bo resigns. [b]Al wins. Score: [b]Al 1, Bo 0." in printed
    assert printed.endswith("[b]Al. Place your Carrier, length 5 (as A1 down), or auto> \n")
    assert "[b]Al against Bo" in battleship(RESUME).out


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--name Al --name al", "both players are called"),
        ("--name a --name b --name c", "3 names"),
        ("--name \x1b[2J", "printable"),
        ("--name Al --opponent hunt", "names are for two people"),
        ("--first oponent", "did you mean 'opponent'"),
        ("--first me --continue", "already has its first shooter"),
    ],
)
def test_bad_table_manners_are_refused(battleship, flags, reason):
    assert reason in battleship(f"play {flags}", status=1).err


def test_the_menu_starts_another_game_and_keeps_the_one_that_was_left(battleship):
    started_game(TINY).save("game.json")
    answers = ["chess", "salvo", "more", "parity", "opponent"]
    printed = battleship(RESUME, "menu", *answers, "auto", "ready").out
    assert "unknown rule set 'chess'" in printed
    assert "salvo rules: You against parity" in printed
    assert "parity fires at" in printed
    assert Game.load("game.json").turn == 0


def test_a_damaged_game_does_not_stop_an_earlier_one_from_being_carried_on(battleship):
    battleship("play --opponent random --save game.json", "auto", "ready")
    battleship("play --opponent random --save other.json", "auto", "ready")
    Path("other.json").write_text("{")
    assert "Passed over a later game" in battleship("play --continue", "B4").out
    assert shots() == [31]


@pytest.mark.parametrize("note", [None, 1, True, "a", ["a"], [[], "b"], {"0": 1}, ["\n", "b"]])
def test_a_users_own_notes_do_not_stop_a_game(battleship, note):
    game = started_game(opponent="human")
    game.notes |= dict.fromkeys(("names", "hints", "heat_maps", "learning"), note)
    game.save("game.json")
    assert "Player 1 fires at B4" in battleship(RESUME, "map", "B4").out


def test_a_long_wait_is_named_where_no_spinner_can_be_drawn(battleship, monkeypatch):
    said = threading.Event()
    monkeypatch.setattr(prompts, "_LONG_WAIT", 0)
    monkeypatch.setattr(prompts, "say", lambda what: "Compiling" in what and said.set())
    monkeypatch.setattr(hints, "is_prepared", lambda: False)
    monkeypatch.setattr(hints, "hint", lambda *_: 31 * said.wait(30))
    started_game().save("game.json")
    assert "would fire at B4" in battleship(RESUME, "hint").out


def test_a_hint_under_salvo_sees_the_duel_but_not_the_enemy_fleet(monkeypatch):
    shown = []

    class Spy(opponents.Mirror):
        def act(self, observations, rng=None):
            shown.append(observations.tobytes())
            return super().act(observations)

    monkeypatch.setattr(hints, "load", lambda name, rules: Spy())
    for enemy in (ROWS, None):
        game = Game("salvo", seed=0, first=1)
        for player, layout in enumerate((ROWS, enemy)):
            game.place(player, layout)
            game.ready(player)
        for cell in range(95, 100):
            game.fire(cell)
        assert hints.hint(game) == 95
    assert shown[0] == shown[1]
