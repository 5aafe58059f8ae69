import dataclasses

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import make_rules, small_rules

from battleship_env import (
    Game,
    IllegalLayoutError,
    IllegalMoveError,
    Rules,
    Ship,
    cell_name,
    parse_cell,
)
from battleship_env.errors import MalformedCellError
from battleship_env.notation import layout_names, parse_layout
from battleship_env.rules import rules_from_data, rules_to_data

LAYOUT = ["A1-A5", "C3-F3", "H1-J1", "C7-C9", "I10-J10"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["name", "length"]), inner),
)


def test_presets():
    assert Rules.preset("classic") == Rules()
    assert Rules.preset("Ten Ship").lengths == (4, 3, 3, 2, 2, 2, 1, 1, 1, 1)
    assert Rules.preset("salvo") == Rules(salvo=True, named_hits=True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().rows = 5
    with pytest.raises(ValueError, match="did you mean 'salvo'"):
        Rules.preset("slavo")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Rules(rows=27), "rows must be from 1 to 26"),
        (lambda: Rules(cols=5.5), "whole number"),
        (lambda: Rules(salvo=True, extra_shot=True), "cannot be combined"),
        (lambda: Rules(touching="no"), "true or false"),
        (lambda: Rules(fleet=()), "number of ships"),
        (lambda: Rules(fleet=(Ship("A", 2), Ship("A", 3))), "two ships are named"),
        (lambda: Ship("two\nlines", 2), "one line"),
        (lambda: make_rules(26, 26, [1] * 33), "number of ships"),
        (lambda: Rules(rows=4, cols=4), "Carrier, of length 5, does not fit"),
        (lambda: make_rules(3, 3, [3, 3, 2, 2]), "10 cells do not fit"),
        (lambda: Game(make_rules(3, 3, [1] * 3 + [1], touching=False, salvo=2)), "true or false"),
        (lambda: Game(make_rules(2, 6, [3, 3], touching=False)), "cannot be laid out"),
        (lambda: gym.make("Battleship-v0", rules=make_rules(10, 10, [5] * 20)), "too dense"),
    ],
)
def test_impossible_rules_are_refused(make, reason):
    with pytest.raises(ValueError, match=reason):
        make()


def test_rules_as_other_programs_write_them():
    data = {"rows": "8", "cols": 6.0, "fleet": [3.0, ["Tug 👨\u200d🔧", "2"]]}
    assert rules_from_data(data) == Rules(8, 6, (Ship("Ship 1", 3), Ship("Tug 👨\u200d🔧", 2)))


@given(small_rules())
def test_rules_survive_storage(rules):
    assert rules_from_data(rules_to_data(rules)) == rules


@given(st.dictionaries(st.sampled_from(["rows", "fleet", "salvo", "x"]), JSON) | JSON)
def test_any_data_gives_rules_or_a_value_error(data):
    try:
        rules = rules_from_data(data)
    except ValueError:
        return
    assert rules_from_data(rules_to_data(rules)) == rules


@pytest.mark.parametrize("text", ["B4", "b4", " B 4 ", "B-4", "4B", "b04", "B,4", "Ｂ４"])
def test_ways_to_write_a_cell(text):
    assert parse_cell(text) == 31


def test_malformed_and_off_board_cells_differ():
    with pytest.raises(MalformedCellError, match="not a cell"):
        parse_cell("BB")
    with pytest.raises(IllegalMoveError, match="K1 is off the board") as caught:
        parse_cell("k1")
    assert not isinstance(caught.value, MalformedCellError)


@given(st.text() | st.text("AbZ019 -", max_size=5))
def test_any_text_gives_a_cell_or_an_error(text):
    try:
        cell = parse_cell(text)
    except IllegalMoveError:
        return
    assert parse_cell(cell_name(cell)) == cell


@given(st.text("ACJK015 -–to", max_size=9))
def test_any_text_gives_a_layout_or_an_error(text):
    try:
        positions = parse_layout([text, *LAYOUT[1:]], Rules())
    except IllegalLayoutError:
        return
    assert layout_names(positions, Rules())[1:] == LAYOUT[1:]


@pytest.mark.parametrize("text", ["a1-a5", "A5-A1", "A1 A5", "a1–a5", "A1 to A5", "A1A5", "1A:5A"])
def test_ways_to_write_a_ship(text):
    assert Game().place(0, [text, *LAYOUT[1:]]) == LAYOUT


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        (LAYOUT[:4], "5 ships, but the layout has 4"),
        ("A1-A5", "a layout is a list"),
        (["A1-A4", *LAYOUT[1:]], "Carrier has length 5"),
        (["A1-E5", *LAYOUT[1:]], "neither across nor down"),
        (["A7-A11", *LAYOUT[1:]], "off the board"),
        (["D1-D5", *LAYOUT[1:]], "Battleship at C3-F3 overlaps Carrier at D1-D5"),
        ([None, *LAYOUT[1:]], "cannot read"),
    ],
)
def test_illegal_layouts(layout, reason):
    with pytest.raises(IllegalLayoutError, match=reason):
        gym.make("Battleship-v0").reset(options={"layout": layout})


def test_corners_count_as_touching():
    with pytest.raises(IllegalLayoutError, match="touches"):
        Game(make_rules(4, 4, [2, 1], touching=False)).place(0, ["A1-B1", "C2"])
