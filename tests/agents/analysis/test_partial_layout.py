"""Layouts as people type them, and ships as they drag them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battleship_agents.analysis.partial_layout import PartialLayout
from battleship_env import Rules, Ship
from battleship_env.core.placements import placements
from battleship_env.notation.layouts import parse_layout
from battleship_env.placement.uniform import uniform_placer
from battleship_env.rules import PRESETS

CLASSIC = Rules()
EMPTY = PartialLayout.empty(CLASSIC)
LAYOUT = ["A1-A5", "C3-F3", "H1-H3", "C7-E7", "J9-J10"]
FULL = PartialLayout.from_names(CLASSIC, LAYOUT)


def dealt(rules, seed):
    layout = uniform_placer(rules).place(1, np.random.default_rng(seed))[0]
    return PartialLayout(rules, tuple(layout.tolist()))


@pytest.mark.parametrize(
    "line",
    [
        *("A1-A5", "a1 a5", "A5–A1", "a1 to a5", "1A-5A", "A1,A5", "A 1 - A 5", "Ａ１-Ａ５"),
        *("a1 down", "A1, Vertical", "carrier A1-A5", "CARRIER: a1 down", "'A1-A5'"),
    ],
)
def test_spellings_of_one_ship(line):
    assert EMPTY.typed(line).names() == ["A1-A5", None, None, None, None]


@pytest.mark.parametrize(
    "line", [", ".join(LAYOUT), " ".join(LAYOUT), str(LAYOUT), ";".join(LAYOUT)]
)
@pytest.mark.parametrize("before", [EMPTY, PartialLayout(CLASSIC, (0, 10, 20, 30, 40))])
def test_a_whole_fleet_on_one_line(line, before):
    assert before.typed(line) == FULL


def test_a_ships_length_says_which_it_is():
    assert EMPTY.typed("B2-C2").names()[4] == "B2-C2"


def test_a_placed_ship_moves_only_when_it_is_named():
    two = EMPTY.typed("A1-A5").typed("C1-C4")
    with pytest.raises(ValueError, match="Cruiser has length 3"):
        two.typed("E1-E4")
    with pytest.raises(ValueError, match="name"):
        FULL.typed("A10-D10")
    assert two.typed("battleship E1-E4").names()[:3] == ["A1-A5", "E1-E4", None]


@given(st.sampled_from(list(PRESETS.values())), st.integers(0, 999), st.sets(st.integers(0, 9)))
def test_the_rest_of_a_fleet_is_dealt_around_the_ships_that_are_placed(rules, seed, kept):
    positions = [p if ship in kept else None for ship, p in enumerate(dealt(rules, seed).positions)]
    whole = PartialLayout(rules, tuple(positions)).completed(np.random.default_rng(seed))
    assert whole.problem() is None
    assert all(old in (None, new) for old, new in zip(positions, whole.positions, strict=True))


def test_ships_that_leave_no_room_for_the_rest_are_told_so():
    rules = Rules(3, 3, (Ship("Long", 3), Ship("Dot", 1)), touching=False)
    with pytest.raises(ValueError, match="no room for the rest"):
        PartialLayout.empty(rules).typed("B2").completed(np.random.default_rng(0))


def test_names_with_numbers_and_punctuation():
    ten = PartialLayout.empty(PRESETS["ten-ship"])
    assert ten.typed("cruiser2 1A-3A").names()[1:3] == [None, "A1-A3"]
    odd = PartialLayout.empty(Rules(fleet=(Ship("Tug", 2), Ship("[b]Old, Rusty[/]", 2))))
    assert odd.typed("[b]old, rusty[/] A1 across").names() == [None, "A1-B1"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("cruser B1-B3", "did you mean 'Cruiser'"),
        ("Cruiser B1-B4", "Cruiser has length 3"),
        ("Cruiser A2-C2", "Cruiser at A2-C2 overlaps Carrier"),
        ("Carrier J8 down", "off the board"),
        ("Carrier A1-E5", "neither across nor down"),
        ("B1-B3", "name one, as in Cruiser B1-B3"),
        ("A1-A5 " * 1000, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_line_gets_its_reason(line, reason):
    with pytest.raises(ValueError, match=reason):
        FULL.typed(line)


@given(st.sampled_from(list(PRESETS.values())), st.integers(0, 999), st.randoms())
def test_any_fleet_can_be_typed_by_name_in_any_order(rules, seed, random):
    wanted, draft = dealt(rules, seed), PartialLayout.empty(rules)
    lines = [
        f"{ship.name} {where}" for ship, where in zip(rules.fleet, wanted.names(), strict=True)
    ]
    for line in random.sample(lines, len(lines)):
        draft = draft.typed(random.choice([line, line.lower(), f"  {line.upper()} "]))
    assert draft == wanted


WORDS = ["A1", "a5", "J10", "K0", "-", " ", ",", ";", "down", "across", "Cruiser", "[", "]", "'"]


@given(st.text() | st.lists(st.sampled_from(WORDS)).map("".join), st.sampled_from([EMPTY, FULL]))
def test_any_text_is_refused_or_leaves_a_legal_draft(line, before):
    try:
        draft = before.typed(line)
    except ValueError:
        return
    assert not draft.faults()
    assert PartialLayout.from_names(CLASSIC, draft.names()) == draft


@given(
    st.sampled_from([CLASSIC, PRESETS["ten-ship"], Rules(2, 9, (Ship("Long", 6), Ship("Dot", 1)))]),
    st.lists(
        st.tuples(st.integers(0, 9), st.integers(-30, 30), st.integers(-30, 30), st.booleans())
    ),
)
def test_dragging_keeps_ships_on_the_board_and_faults_agree_with_the_referee(rules, moves):
    draft = dealt(rules, 0)
    for ship, row, col, turn in moves:
        ship %= len(rules.fleet)
        draft = draft.moved(ship, rules.lengths[ship] // 2, row, col, turn=turn)
    assert placements(rules).valid[range(len(rules.fleet)), draft.positions].all()
    if draft.problem():
        with pytest.raises(ValueError, match=r"overlaps|touches"):
            parse_layout(draft.names(), rules)
    else:
        assert tuple(parse_layout(draft.names(), rules)) == draft.positions
