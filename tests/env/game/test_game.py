import copy
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from referee import Referee
from strategies import small_rules

from battleship_env import Game, IllegalMoveError, InputError, Outcome, Rules
from battleship_env.game.record import Record
from battleship_env.game.referee import record_of, replay

LAYOUT = ["A1-A5", "C3-F3", "H1-J1", "C7-C9", "I10-J10"]


def begun(rules="classic", shots=()):
    game = Game(rules, first=0)
    for player in (0, 1):
        game.place(player, LAYOUT)
        game.ready(player)
    for shot in shots:
        game.fire(shot)
    return game


@given(
    small_rules(house=True) | st.sampled_from([Rules.preset("salvo"), Rules.preset("ten-ship")]),
    st.integers(0, 2**32),
)
def test_agrees_with_the_plain_referee(rules, seed):
    rng, game = np.random.default_rng(seed), Game(rules, seed)
    layouts = [game.place(0), game.place(1)]
    game.ready(0)
    game.ready(1)
    referee = Referee(rules, layouts, game.turn)
    while referee.winner is None:
        cell = rng.choice(referee.targets[referee.turn].open())
        assert [(r.cell, r.outcome, r.ship) for r in game.fire(cell)] == referee.fire(cell)
        assert (game.turn, game.winner) == (referee.turn, referee.winner)
        for player in (0, 1):
            assert np.array_equal(game.observation(player), referee.observation(player))
    assert [game.reveal(0), game.reveal(1)] == layouts
    assert replay(Record.from_json(record_of(game).to_json())).reports == game.reports


def test_ready_can_be_taken_back_until_both_are():
    game = Game(seed=0)
    with pytest.raises(IllegalMoveError, match="before placing"):
        game.ready(0)
    game.place(0)
    game.ready(0)
    with pytest.raises(IllegalMoveError, match="take ready back"):
        game.place(0)
    game.unready(0)
    game.place(0, LAYOUT)
    game.place(1)
    game.ready(1)
    assert game.turn is None
    with pytest.raises(IllegalMoveError, match="must be ready"):
        game.fire("A1")
    game.ready(0)
    assert game.turn in (0, 1)
    for move in (game.unready, game.place):
        with pytest.raises(IllegalMoveError, match="firing has started"):
            move(0)
    with pytest.raises(IllegalMoveError, match="only when the game is over"):
        game.reveal(0)


def test_the_first_shooter_is_drawn():
    firsts = [record_of(Game(seed=seed)).first for seed in range(200)]
    assert 75 < sum(firsts) < 125


@pytest.mark.parametrize("cell", ["A1", "K1", "", 100, -1, 1.5, True])
def test_a_refused_shot_changes_nothing(cell):
    game = begun(shots=["A1", "B2"])
    before = pickle.dumps(game)
    with pytest.raises(IllegalMoveError):
        game.fire(cell)
    assert pickle.dumps(game) == before


def test_a_volley_is_answered_only_when_complete():
    game = begun("salvo")
    assert [game.fire(cell) for cell in ("I10", "J10", "B1", "A1")] == [[]] * 4
    answers = [(report.outcome, report.ship) for report in game.fire("B2")]
    assert answers[:3] == [("hit", "Destroyer"), (Outcome.SUNK, "Destroyer"), ("miss", None)]
    assert [len(game.fire(cell)) for cell in range(4)] == [0, 0, 0, 4]


@pytest.mark.parametrize(
    ("sinkings", "said"),
    [
        ("named", ("sunk", "Destroyer", ())),
        ("shown", ("sunk", "Destroyer", (98, 99))),
        ("unnamed", ("sunk", None, ())),
        ("silent", ("hit", None, ())),
    ],
)
def test_a_report_says_no_more_than_the_rules_do(tmp_path, sinkings, said):
    game = begun({"sinkings": sinkings, "shots_per_turn": 2}, ["J10", "I10"])
    report = game.reports[-1]
    assert (report.player, report.outcome, report.ship, report.cells, game.turn) == (0, *said, 1)
    game.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").reports == game.reports


def test_a_copy_plays_on_alone():
    game = begun(shots=["A1"])
    twin = copy.deepcopy(game)
    assert twin.fire("A2") == game.fire("A2")
    twin.fire("J5")
    assert (len(game.reports), len(twin.reports)) == (2, 3)


def test_saves_and_loads_in_the_middle_of_a_volley(tmp_path):
    game = begun("salvo", range(5))
    game.fire("B4")
    game.notes["players"] = ["Zoë"]
    game.save(tmp_path / "game.json")
    loaded = Game.load(tmp_path / "game.json")
    assert (loaded.turn, loaded.notes) == (1, game.notes)
    assert np.array_equal(loaded.observation(1), game.observation(1))


def test_saving_replaces_only_an_earlier_moment_of_the_same_game(tmp_path):
    path = tmp_path / "game.json"
    begun(shots=["A1"]).save(path)
    begun(shots=["A1", "B1"]).save(path)
    for other in (begun(shots=["A1"]), begun(shots=["C1", "B1", "A1"]), Game()):
        with pytest.raises(FileExistsError):
            other.save(path)
    path.write_text("my notes")
    with pytest.raises(FileExistsError):
        begun().save(path)
    begun().save(path, overwrite=True)
    assert [file.name for file in tmp_path.iterdir()] == ["game.json"]


@pytest.mark.parametrize("copy_of", [Game.load, lambda path: begun(shots=["A1"])])
def test_a_second_window_erases_no_resignation(tmp_path, copy_of):
    path, game = tmp_path / "game.json", begun(shots=["A1"])
    game.save(path)
    second = copy_of(path)
    game.notes["resigned"] = 0
    game.save(path)
    second.fire("B1")
    with pytest.raises(FileExistsError):
        second.save(path)
    assert Game.load(path).notes == {"resigned": 0}


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: Game(seed=-1), "seed must be at least 0"),
        (lambda: Game(solo="maybe"), "solo must be true or false"),
        (lambda: Game(sed=1), "did you mean 'seed'"),
        (lambda: Game().save(None), "path must be a path"),
        (lambda: Game.load("missing.json"), "missing.json"),
    ],
)
def test_a_bad_argument_is_named(call, reason):
    with pytest.raises(InputError, match=reason):
        call()


def placing(*layouts, **notes):
    game = Game(first=0)
    game.notes.update(notes)
    for player, layout in enumerate(layouts):
        game.place(player, layout)
    return game


@pytest.mark.parametrize(
    "stored", [placing(), placing(LAYOUT), placing(LAYOUT, LAYOUT), placing(LAYOUT, draft="A1-A5")]
)
def test_a_game_that_is_being_placed_is_not_replaced_by_another(tmp_path, stored):
    path = tmp_path / "game.json"
    stored.save(path)
    before = path.read_bytes()
    for other in (placing(["B1-B5", *LAYOUT[1:]]), placing(LAYOUT, draft="B1-B5"), begun()):
        with pytest.raises(FileExistsError):
            other.save(path)
    assert path.read_bytes() == before


def test_a_game_that_is_being_placed_saves_over_its_own_records(tmp_path):
    path, game = tmp_path / "game.json", Game(seed=0)
    for move in range(3):
        game.notes["draft"] = {move: (1, 2)}
        game.place(0)
        game.save(path)
    resumed = Game.load(path)
    for player in (0, 1):
        resumed.notes.clear()
        resumed.place(player)
        resumed.ready(player)
        resumed.save(path)
        with pytest.raises(FileExistsError):  # the two have parted ways
            game.save(path)
    assert record_of(Game.load(path)) == record_of(resumed)


def test_notes_that_are_not_json_leave_the_record_as_it_was(tmp_path):
    game = begun()
    game.save(tmp_path / "game.json")
    game.notes["agent"] = object()
    with pytest.raises(InputError, match="notes must be JSON"):
        game.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").notes == {}


def test_a_record_with_ships_whose_names_differ_only_in_case_opens(tmp_path):
    game = Game({"fleet": {"Sloop": 2, "sloop": 2}}, first=0)
    for player in (0, 1):
        game.place(player, ["A3-B3", "A1-B1"])
        game.ready(player)
    for cell in ("A1", "J1", "B1"):
        game.fire(cell)
    game.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").reports[-1].ship == "sloop"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_record_as_people_save_it(tmp_path, encoding):
    game = begun(shots=["A1", "B4"])
    game.notes["name"] = "Zoë"
    text = record_of(game).to_json().replace("\n", "\r\n").replace('"B4"', '" b 4"')
    (tmp_path / "game.json").write_bytes(text.encode(encoding))
    assert record_of(Game.load(tmp_path / "game.json")) == record_of(game)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text.replace('"C1"', '"A1"'), "shot 3: A1 has already been fired at"),
        (lambda text: text.replace("C3-F3", "A3-D3"), "layout of player 0.*overlaps"),
        (lambda text: text[:200], "cut off"),
        (lambda text: "", "empty"),
        (lambda text: '{"a": 1}', "not a Battleship game record"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer"),
        (lambda text: text.replace('"first": 0', '"first": 0, "first": 1'), "given twice"),
        (lambda text: text.replace('"first": 0', '"first": ' + "1" * 5000), "too long"),
        (lambda text: "[" * 100_000, "nested"),
        (lambda text: text + " " * 2**20, "limit"),
    ],
)
def test_a_damaged_record_is_refused_with_the_reason(tmp_path, damage, reason):
    (tmp_path / "game.json").write_text(
        damage(record_of(begun(shots=["A1", "B1", "C1"])).to_json())
    )
    with pytest.raises(InputError, match=reason):
        Game.load(tmp_path / "game.json")


@given(
    st.sampled_from(["version", "rules", "first", "layouts", "ready", "shots", "notes"]),
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(max_size=3),
        lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3), inner),
    ),
)
def test_any_edit_gives_a_game_or_an_input_error(key, value):
    data = json.loads(record_of(begun(shots=["A1"])).to_json()) | {key: value}
    try:
        game = replay(Record.from_json(json.dumps(data)))
    except InputError:
        return
    assert len(game.reports) == len(data["shots"])
