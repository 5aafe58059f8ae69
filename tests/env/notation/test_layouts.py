"""Cells, ships' names, entries and layouts as people type and draw them."""

import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import make_rules, small_rules

from battleship_env import (
    Game,
    IllegalLayoutError,
    IllegalMoveError,
    InputError,
    Rules,
    cell_name,
    parse_cell,
)
from battleship_env.errors import MalformedCellError
from battleship_env.notation.cells import parse_cells
from battleship_env.notation.layout_text import parse_entries, split_entries
from battleship_env.notation.layouts import layout_names, parse_layout, position_name, read_layout
from battleship_env.notation.ship_names import parse_ship

CLASSIC, TEN = Rules(), Rules.preset("ten-ship")
LAYOUT = ["A1-A5", "C3-F3", "H1-J1", "C7-C9", "I10-J10"]
DRAWN = """\
C......RRR
C.........
C.BBBB....
C.........
C.........
..........
..S.......
..S.......
..S.......
........DD
"""
MARKS = np.array([[symbol != "." for symbol in row] for row in DRAWN.split()])


def read(layout, rules=CLASSIC):
    return layout_names(parse_layout(layout, rules), rules)


def typed(line, rules=CLASSIC, unplaced=None):
    positions = parse_entries(split_entries(line, rules), rules, unplaced)
    return {ship: position_name(at, rules.fleet[ship], rules) for ship, at in positions.items()}


def table(row, *, water=".", header=""):
    rows = [[water if symbol == "." else symbol for symbol in line] for line in DRAWN.split()]
    return header + "".join(row(number, cells) + "\n" for number, cells in enumerate(rows, 1))


@pytest.mark.parametrize(
    "text",
    [
        "B4",
        "b4",
        " B 4 ",
        "B-4",
        "4B",
        "b04",
        "B,4",
        "Ｂ４",
        "B4.",
        "(b4)",
        "'B4'!",
        "B4\u200b",
        "B٤",
    ],
)
def test_ways_to_write_a_cell(text):
    assert parse_cell(text) == 31


def test_malformed_and_off_board_cells_differ():
    with pytest.raises(MalformedCellError, match="not a cell"):
        parse_cell("BB")
    with pytest.raises(MalformedCellError, match="index is a whole number, not 'B4'"):
        cell_name("B4")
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


@pytest.mark.parametrize(
    "text",
    [
        "a1-a5",
        "A5-A1",
        "A1 A5",
        "a1–a5",
        "A1 to A5",
        "A1A5",
        "1A:5A",
        "a1 v",
        "A1V",
        "a5 up",
        "a1-5",
        "from A1 to A5.",
        "A1 A2 A3 A4 A5",
        "car at a1 down",
    ],
)
def test_ways_to_write_a_ship(text):
    assert Game().place(0, [text, *LAYOUT[1:]]) == LAYOUT


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        pytest.param(["]" * 19_999] * 200, "over the limit", id="large"),
        pytest.param("A1\n" * 201, "over the limit", id="long"),
        (LAYOUT[:4], "5 ships, but the layout has 4"),
        ("A1-A5", "5 ships, but the layout has 1"),
        (7, "a layout is a list"),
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


@pytest.mark.parametrize(
    ("text", "script"), [("В4", "cyrillic"), ("с 5", "cyrillic"), ("4Β", "greek")]
)
def test_a_look_alike_is_named_as_not_latin(text, script):
    rules = Rules(cols=8)
    for reader in (parse_cell, parse_cells, lambda cell, rules: typed(f"{cell} down", rules)):
        with pytest.raises(
            InputError, match=f"{script}.*not a plain Latin letter.*columns are A to H"
        ):
            reader(text, rules)


@pytest.mark.parametrize(
    "line",
    ["b2 c3 d4", "B2,C3, D4.", "b 2; c 3; d 4", "b2c3d4", "2b 3c 4d", "fire at B2, C3 and D4"],
)
def test_a_line_of_cells(line):
    assert parse_cells(line, CLASSIC) == [11, 22, 33]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("b2 cc d4", "'CC' is not a cell"),
        ("b2 k1", "K1 is off"),
        ("a1-a5", "not a cell"),
        ("fire", "not a cell"),
    ],
)
def test_a_faulty_line_of_cells(line, reason):
    with pytest.raises(IllegalMoveError, match=reason):
        parse_cells(line, CLASSIC)


def test_a_name_reaches_the_closest_ship():
    rules = Rules(fleet={"Sloop": 2, "sloop": 2, "Patrol Boat": 2, "Sub 1": 1, "Sub 10": 1})
    names = ["Sloop", "sloop", "patrol-boat", "boat", "pat", "sub1", "su 1", "SUB 10"]
    assert [parse_ship(name, rules) for name in names] == [0, 1, 2, 2, 2, 3, 3, 4]
    assert typed("sloop a1 h", rules) == {1: "A1-B1"}
    with pytest.raises(InputError, match="could mean Sloop or sloop"):
        parse_ship("SLOOP", rules)
    with pytest.raises(InputError, match="did you mean 'Patrol Boat'"):
        parse_ship("petrol boat", rules)


@pytest.mark.parametrize(
    ("line", "rules", "unplaced", "placed"),
    [
        ("carrier a1 h", CLASSIC, [], {0: "A1-E1"}),
        ("sub f1-f3", CLASSIC, None, {3: "F1-F3"}),
        ("c f1-f3", CLASSIC, None, {2: "F1-F3"}),
        ("c 3 down", CLASSIC, [1, 2], {1: "C3-C6"}),
        ("B2-C2", CLASSIC, None, {4: "B2-C2"}),
        ("A1,A2,A3", CLASSIC, None, {2: "A1-A3"}),
        ("a1 h a2 h", CLASSIC, None, {0: "A1-E1", 1: "A2-D2"}),
        ("dest a1 h carrier b2-b6", CLASSIC, None, {4: "A1-B1", 0: "B2-B6"}),
        ("A1-A2 A3-A5", CLASSIC, None, {4: "A1-A2", 2: "A3-A5"}),
        ("sub h8", TEN, [7, 8], {7: "H8"}),
        ("sub 3 h8", TEN, None, {8: "H8"}),
        ("A1 C1 E1", TEN, None, {6: "A1", 7: "C1", 8: "E1"}),
    ],
)
def test_typed_entries(line, rules, unplaced, placed):
    assert typed(line, rules, unplaced) == placed


@pytest.mark.parametrize(
    ("line", "unplaced", "reason"),
    [
        ("E1-E4", [2, 3, 4], "Cruiser has length 3, but E1-E4 has length 4"),
        ("E1 E2 E3 E4", [2, 3, 4], "Cruiser has length 3"),
        ("B1-B3", [], "name one, as in Cruiser B1-B3"),
        ("c a1 h", None, "could mean Carrier or Cruiser"),
        ("cruser B1-B3", None, "did you mean 'Cruiser'"),
        ("carrier somewhere", None, "Carrier: cannot read 'somewhere'"),
        ("carrier J8 down", None, "off the board from J8"),
        ("A1 A2 A5", None, "unbroken run"),
        ("A1 E5", None, "neither across nor down"),
        ("sub a1 h, sub a2 h", None, "Submarine is placed twice"),
        ("A1-A5, C3-F3, H1-K1", None, "K1 is off the board"),
        pytest.param("A1-A5 " * 1000, None, "too long", id="long"),
    ],
)
def test_a_faulty_entry(line, unplaced, reason):
    with pytest.raises(IllegalLayoutError, match=reason):
        typed(line, CLASSIC, unplaced)


NAMED = dict(zip((ship.name for ship in CLASSIC.fleet), LAYOUT, strict=True))
LAYOUTS = {
    "line": ", ".join(LAYOUT),
    "lines": "# mine\n" + "  # safe\n\n".join(LAYOUT),
    "by length": [LAYOUT[4], *LAYOUT[:4]],
    "ends": [where.split("-") for where in LAYOUT],
    "mapping": dict(reversed(NAMED.items())),
    "json": json.dumps(LAYOUT, indent=2),
    "json mapping": json.dumps(NAMED, indent=2),
    "json line": json.dumps(NAMED),
    "yaml": "".join(f"- {name}: {where}\n" for name, where in reversed(NAMED.items())),
    "csv": "".join(f"{name},{where.replace('-', ',')}\n" for name, where in NAMED.items()),
    "letters": DRAWN,
    "rows": DRAWN.split(),
    "caption": f"My fleet\n\n{DRAWN}\nC is the Carrier\n",
    "hashes": "\n".join("".join("#" if mark else "~" for mark in row) for row in MARKS),
    "noughts": "\n".join(" ".join("X" if mark else "O" for mark in row) for row in MARKS),
    "bools": MARKS,
    "ints": MARKS.astype(int).tolist(),
    "json grid": json.dumps(MARKS.astype(int).tolist()),
    "printed": str(MARKS.astype(float)),
    "savetxt": "\n".join(" ".join(f"{mark:.18e}" for mark in row) for row in MARKS),
    "labelled": table(lambda n, row: f"{n:2} {' '.join(row)}", header="   A B C D E F G H I J\n"),
    "close": table(lambda n, row: f"{n:2} {''.join(row)}", header="   ABCDEFGHIJ\n"),
    "spreadsheet": table(lambda n, row: ";".join(row), water="") + ";" * 9,
    "titled": table(lambda n, row: ",".join(row), header="My fleet,,,,,,,,,\n,,,,,,,,,\n"),
    "tabs": table(lambda n, row: "\t".join(row), water=""),
    "markdown": table(
        lambda n, row: f"| {n} | {' | '.join(row)} |",
        water=" ",
        header="| |A|B|C|D|E|F|G|H|I|J|\n" + "|---" * 11 + "|\n",
    ),
}


@pytest.mark.parametrize("form", LAYOUTS)
def test_ways_to_write_a_layout(form):
    assert read(LAYOUTS[form]) == LAYOUT


def labelled(rows, across, down, gap=" "):
    lines = [[label, *row] for label, row in zip(down, rows, strict=True)]
    return "\n".join(gap.join(map(str, line)) for line in [["", *across]] * bool(across) + lines)


LETTERS, FROM_0, FROM_1 = "ABCDEFGHIJ", range(10), range(1, 11)


@pytest.mark.parametrize(("gap", "water"), [("\t", ""), (",", ""), (";", "-"), (" ", ".")])
@given(
    seed=st.integers(0, 999), across=st.sampled_from([LETTERS, FROM_1, ""]), turned=st.booleans()
)
def test_cells_keep_the_names_that_the_labels_give_them(gap, water, seed, across, turned):
    layout, grid = Game(seed=seed).place(0), np.full((10, 10), water)
    for letter, where in zip("CBRSD", layout, strict=True):
        (top, left), (bottom, right) = (divmod(parse_cell(end), 10) for end in where.split("-"))
        grid[top : bottom + 1, left : right + 1] = letter
    if turned and across != LETTERS:
        assert read(labelled(grid.T, across, LETTERS, gap)) == layout
    else:
        assert read(labelled(grid, across, FROM_1, gap)) == layout


@pytest.mark.parametrize(
    ("across", "down"),
    [
        *[(across, FROM_0) for across in (LETTERS, FROM_1, "")],
        *[(across, LETTERS) for across in (FROM_0, LETTERS)],
        (LETTERS, FROM_1[::-1]),
        ("ABCDEFGHJK", FROM_1),
    ],
)
def test_labels_that_name_no_cells_of_the_board_are_refused(across, down):
    with pytest.raises(IllegalLayoutError, match="number the rows 1 to 10"):
        read(labelled(DRAWN.split(), across, down))


def test_an_arrays_indices_are_read_and_lettered_rows_must_fit_the_board():
    assert read(labelled(DRAWN.split(), FROM_0, FROM_0)) == LAYOUT
    with pytest.raises(IllegalLayoutError, match="rows are lettered"):
        read(labelled(["XXX.", "...."], range(1, 5), "AB"), make_rules(2, 4, [3]))


def test_initials_tell_ships_of_one_length_apart():
    swapped = DRAWN.translate(str.maketrans("RS", "SR"))
    assert read(swapped)[2:4] == read(swapped.replace("R", "C"))[2:4] == ["C7-C9", "H1-J1"]


def test_a_layout_from_a_file(tmp_path):
    path = tmp_path / "fleet.txt"
    path.write_bytes(DRAWN.replace(".", "·").replace("\n", "\r\n").encode("cp1252"))
    assert Game().place(0, path) == LAYOUT
    with pytest.raises(IllegalLayoutError, match=r"fleet\.txt: the fleet covers 20 cells"):
        read_layout(str(path), TEN)


@pytest.mark.parametrize(
    ("drawing", "rules", "reason"),
    [
        ("XXXXX .....", make_rules(2, 5, [3, 2]), "ambiguous: .* A1-C1, D1-E1 or at A1-B1, C1-E1"),
        ("XX XX", make_rules(2, 2, [2, 2]), "ambiguous"),
        ("XX.. .X.. ...X ...X", make_rules(4, 4, [3, 2]), "cannot be cut"),
        ("AAA. ...B ...B ....", make_rules(4, 4, [3, 2], touching=False), "untouching"),
        (DRAWN.replace("DD", "D."), CLASSIC, "covers 17 cells, but the drawing marks 16"),
        (DRAWN.replace("C.BBBB.", "C.BBBB"), CLASSIC, "row 3 of the drawing has 9 symbols, not 10"),
        (DRAWN + "." * 10, CLASSIC, "has 11 rows, not 10"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_drawing_with_no_meaning_or_two_is_refused(drawing, rules, reason):
    with pytest.raises(IllegalLayoutError, match=reason):
        read(drawing.split(), rules)


def test_a_crowd_of_ships_is_given_up_on():
    rules = make_rules(26, 26, [*range(2, 24), *range(2, 12)])
    marks = np.arange(rules.cells) < sum(rules.lengths) - 1
    marks[-1] = True  # no ship is this short, which the search finds out last
    with pytest.raises(IllegalLayoutError, match="too many ships touch"):
        read(marks.reshape(26, 26), rules)


@given(small_rules(), st.integers(0, 999), st.booleans())
def test_a_drawn_fleet_is_read_rightly_or_called_ambiguous(rules, seed, lettered):
    layout = Game(rules, seed).place(0)
    grid = np.full((rules.rows, rules.cols), ".")
    for letter, where in zip("WXYZ", layout, strict=False):
        ends = [divmod(parse_cell(end, rules), rules.cols) for end in where.split("-")]
        grid[ends[0][0] : ends[-1][0] + 1, ends[0][1] : ends[-1][1] + 1] = (
            letter if lettered else "X"
        )
    try:
        found = read("\n".join(map("".join, grid)), rules)
    except IllegalLayoutError as error:
        found = str(error)
    if lettered:
        assert found == layout
    else:
        assert sorted(found) == sorted(layout) or ("ambiguous" in found and rules.touching)


@given(
    st.text("ab1 2-,;\n|X.#[]h", max_size=30)
    | st.lists(
        st.text("ab12 -X.,", max_size=4) | st.lists(st.integers(0, 1), max_size=3) | st.none()
    )
)
def test_anything_gives_a_layout_or_an_error(layout):
    rules = make_rules(2, 2, [2, 1])
    try:
        names = read(layout, rules)
    except IllegalLayoutError:
        return
    assert read(names, rules) == names
