import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from strategies import make_rules, small_rules

from battleship_env import Rules
from battleship_env.core.geometry import clash, clashing_bows, on_arrays, sunk_ship_bows, symmetries
from battleship_env.core.placements import gaps, placements
from battleship_env.placement.uniform import uniform_placer


def plain_positions(rules, length):
    """Return the cells of each position on the board, by walking along rows and columns."""
    found = {}
    for down, row, col in np.ndindex(min(length, 2), rules.rows, rules.cols):
        walk = [(row + part * down, col + part * (1 - down)) for part in range(length)]
        if walk[-1][0] < rules.rows and walk[-1][1] < rules.cols:
            cells = [row * rules.cols + col for row, col in walk]
            found[down * rules.cells + cells[0]] = cells
    return found


def kings_moves(rules, one, other):
    return min(
        max(abs(a // rules.cols - b // rules.cols), abs(a % rules.cols - b % rules.cols))
        for a, b in itertools.product(one, other)
    )


@given(small_rules())
def test_the_table_lists_each_position_on_the_board_once(rules):
    table = placements(rules)
    for ship, length in enumerate(rules.lengths):
        expected, covered = plain_positions(rules, length), table.coverage(ship)
        valid = np.flatnonzero(table.valid[ship]).tolist()
        assert {position: table.cells_of(ship, position) for position in valid} == expected
        assert np.argwhere(covered).tolist() == [[p, c] for p in valid for c in expected[p]]


@given(small_rules())
def test_spreading_gives_the_same_sums_on_the_plain_and_the_padded_board(rules):
    table, ships = placements(rules), len(rules.fleet)
    weights = np.random.default_rng(0).random((3, *table.valid.shape)) * table.valid
    expected = sum(weights[:, ship] @ table.coverage(ship) for ship in range(ships))
    padded = table.grid.pad(weights.reshape(-1, rules.cells), np.float64).reshape(3, ships, 2, -1)
    assert np.allclose(table.spread(weights), expected)
    assert np.allclose(table.spread(padded), table.grid.pad(expected, np.float64))


@given(small_rules(max_side=4, max_ships=2))
def test_every_form_of_the_clash_test_agrees_with_the_cells(rules):
    table = placements(rules)
    places = np.argwhere(table.valid).tolist()
    boxes = table.boxes[table.valid]
    all_gaps = gaps(boxes[:, None], boxes).clip(0).ravel()
    pairs = itertools.product(places, repeat=2)
    for gap, ((ship, here), (other, there)) in zip(all_gaps, pairs, strict=True):
        moves = kings_moves(rules, table.cells_of(ship, here), table.cells_of(other, there))
        clashing = moves <= (not rules.touching)
        assert gap == moves
        assert clash(table.packed[ship, here, 0], table.packed[other, there, 1]) == clashing
        down, bow = divmod(there, rules.cells)
        box, length = tuple(table.boxes[ship, here]), rules.lengths[other]
        near = clashing_bows(box, down, length, table.margin, rules.rows, rules.cols)
        inside = near[0] <= bow // rules.cols <= near[2] and near[1] <= bow % rules.cols <= near[3]
        assert inside == clashing


@given(small_rules())
def test_the_gaps_of_a_layout_are_the_kings_moves_between_its_ships(rules):
    table, layouts = placements(rules), uniform_placer(rules).place(3, np.random.default_rng(0))
    for layout, found in zip(layouts, table.pair_gaps(layouts), strict=True):
        ships = [table.cells_of(*pair) for pair in enumerate(layout)]
        assert list(found) == [kings_moves(rules, *two) for two in itertools.combinations(ships, 2)]


def test_packed_boxes_reach_the_corners_of_the_largest_board():
    words = placements(make_rules(26, 26, (26, 1), touching=False)).packed
    last_row, last_col = words[0, 650, 1], words[0, 676 + 25, 1]
    assert [clash(words[1, cell, 0], last_row) for cell in (0, 623, 624, 675)] == [0, 0, 1, 1]
    assert [clash(words[1, cell, 0], last_col) for cell in (0, 23, 24, 675)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("taken", "down", "bows"), [(None, 0, [5, 6]), (8, 0, [5]), (6, 0, []), (None, 1, [2])]
)
def test_a_sunk_ship_lies_on_free_hits_through_its_sinking(taken, down, bows):
    cells = np.arange(15)  # 3 rows of 5, on which a 3-ship sank at cell 7
    hits = np.isin(cells, [2, 4, 5, 6, 7, 8, 12]).astype(np.int8)
    assert list(on_arrays(sunk_ship_bows)(hits, cells == taken, 7, down, 3, 5)) == bows


@given(small_rules())
def test_mirror_images_turn_each_ship_with_the_board(rules):
    table, layouts = placements(rules), uniform_placer(rules).place(5, np.random.default_rng(0))
    images, turns = table.mirror_images(layouts), symmetries(rules.rows, rules.cols)
    assert images.shape == (5, 8 if rules.rows == rules.cols else 4, len(rules.fleet))
    assert table.valid[np.arange(len(rules.fleet)), images].all()
    for image, turn in zip(np.moveaxis(images, 1, 0), turns, strict=True):
        assert (table.occupancy(image)[:, turn] == table.occupancy(layouts)).all()


def test_the_table_is_shared_and_cannot_be_written_to():
    table = placements(Rules())
    assert pickle.loads(pickle.dumps(table)) is placements(Rules()) is table
    arrays = [table.lengths, table.boxes, table.valid, table.packed, table.rim, *table.cells]
    assert not any(array.flags.writeable for array in arrays)
