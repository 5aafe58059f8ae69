"""A board as cell states and as text."""

from battleship_env import Rules, observe
from battleship_env.notation.board import SYMBOLS, CellState, cell_states, grid_text
from battleship_env.notation.layouts import parse_layout

RULES = Rules(2, 4, {"Sloop": 3, "Tug": 2})


def initials(calls, layout=(), rules=RULES):
    states = cell_states(observe(rules, calls), rules, layout)
    return " ".join("".join(".mhc?#S"[state] for state in row) for row in states)


def test_a_hit_is_shown_as_sunk_only_when_that_is_certain():
    assert initials("a1 hit b1 sunk tug d2 miss") == "SS.. ...m"
    assert initials("a1 c1 hit b1 sunk ship 2", rules=Rules(3, 3, [3, 2])) == "hSh ... ..."
    assert initials("b1 sunk", rules=Rules(2, 4, [1], touching=False)) == "cSc. ccc."
    assert initials("b1", rules=Rules(2, 4, [3, 2], salvo=True)) == ".?.. ...."


def test_a_hit_in_every_position_that_fits_a_sinking_is_sunk():
    for sinkings, name in [("named", "ship 1"), ("unnamed", "")]:
        rules = Rules(4, 4, [3, 3], sinkings=sinkings)
        assert initials(f"a1 b1 d1 hit c1 sunk {name}", rules=rules).startswith("hSSh")


def test_a_silent_sinking_shows_only_to_the_ships_owner_and_at_the_end():
    rules = Rules(1, 4, [2, 1], sinkings="silent")
    assert initials("a1 b1 hit", rules=rules) == "hh.."
    assert initials("a1 b1 hit", [0, 3], rules) == "SS.#"
    assert initials("a1 b1 d1 hit", rules=rules) == "SS.S"


def test_ships_show_only_where_the_viewer_sees_them():
    sloop, tug = parse_layout(["A2-C2", "A1-B1"], RULES)
    assert initials("a2 hit", [sloop, None]) == ".... h##."
    assert initials("a1 b2 hit b1 sunk tug") == "hS.. .h.."
    assert initials("a1 b2 hit b1 sunk tug", [sloop, tug]) == "SS.. #h#."


def test_text_has_lettered_columns_and_numbered_rows():
    states = [[CellState.UNKNOWN, CellState.MISS], [CellState.SUNK, CellState.SHIP]]
    assert grid_text(SYMBOLS[states]) == "   A B\n 1 ~ •\n 2 X #"
