import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from strategies import make_rules, small_rules

from battleship_env import InputError, Rules
from battleship_env.dealing import uniform_placer
from battleship_env.geometry import (
    clash,
    clashing_bows,
    mirror_images,
    on_arrays,
    symmetries,
    wreck_bows,
)
from battleship_env.habits import Habit
from battleship_env.positions import (
    boxes,
    cells_of,
    gaps,
    least_gap,
    occupancy,
    on_board,
    packed_boxes,
)


@settings(max_examples=25)
@given(small_rules(max_side=4, max_ships=2))
def test_every_form_of_the_clash_test_agrees_with_the_cells(rules):
    margin, words, lengths = least_gap(rules) - 1, packed_boxes(rules), rules.lengths
    places = np.argwhere(on_board(rules)).tolist()
    for (ship, here), (other, there) in itertools.product(places, repeat=2):
        pairs = itertools.product(
            cells_of(rules, here, lengths[ship]), cells_of(rules, there, lengths[other])
        )
        moves = min(
            max(abs(a // rules.cols - b // rules.cols), abs(a % rules.cols - b % rules.cols))
            for a, b in pairs
        )
        box = boxes(rules, here, lengths[ship])
        assert max(gaps(box, boxes(rules, there, lengths[other])), 0) == moves
        assert clash(words[ship, here, 0], words[other, there, 1]) == (moves <= margin)
        down, bow = divmod(there, rules.cells)
        near = clashing_bows(tuple(box), down, lengths[other], margin, rules.rows, rules.cols)
        inside = near[0] <= bow // rules.cols <= near[2] and near[1] <= bow % rules.cols <= near[3]
        assert inside == (moves <= margin)


def test_packed_boxes_reach_the_corners_of_the_largest_board():
    words = packed_boxes(make_rules(26, 26, (26, 1), touching=False))
    last_row, last_col = words[0, 650, 1], words[0, 676 + 25, 1]
    assert [clash(words[1, cell, 0], last_row) for cell in (0, 623, 624, 675)] == [0, 0, 1, 1]
    assert [clash(words[1, cell, 0], last_col) for cell in (0, 23, 24, 675)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("taken", "down", "bows"), [(None, 0, [5, 6]), (8, 0, [5]), (6, 0, []), (None, 1, [2])]
)
def test_a_wreck_lies_on_free_hits_through_its_sinking(taken, down, bows):
    cells = np.arange(15)  # 3 rows of 5, on which a 3-ship sank at cell 7
    hits = np.isin(cells, [2, 4, 5, 6, 7, 8, 12]).astype(np.int8)
    assert list(on_arrays(wreck_bows)(hits, cells == taken, 7, down, 3, 5)) == bows


@settings(max_examples=40)
@given(small_rules())
def test_mirror_images_turn_each_ship_with_the_board(rules):
    layouts = uniform_placer(rules).place(5, np.random.default_rng(0))
    images, turns = mirror_images(rules, layouts), symmetries(rules.rows, rules.cols)
    assert images.shape == (5, 8 if rules.rows == rules.cols else 4, len(rules.fleet))
    assert on_board(rules)[np.arange(len(rules.fleet)), images].all()
    for image, turn in zip(np.moveaxis(images, 1, 0), turns, strict=True):
        assert (occupancy(rules, image)[:, turn] == occupancy(rules, layouts)).all()


def test_a_habit_for_another_board_is_refused():
    small = Habit.from_cells(Rules(8, 8))
    with pytest.raises(InputError, match="shapes"):
        Habit(Rules(), small.liking, small.spacing)
