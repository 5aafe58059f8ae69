from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from referee import all_layouts
from strategies import PRESETS, make_rules, small_rules

from battleship_env import IllegalLayoutError, InputError, Rules
from battleship_env.core.placements import placements
from battleship_env.notation.layouts import clashes
from battleship_env.placement.biased import GibbsPlacer
from battleship_env.placement.placers import as_placer
from battleship_env.placement.styles import STYLES

# One quadrant of each table. Classic is exact, from Canon-Regularis/mayflower on GitHub;
# ten-ship is from 400,000 fleets dealt by plain rejection.
QUADRANTS = {
    "classic": """.0800 .1149 .1435 .1587 .1667  .1149 .1426 .1655 .1777 .1842
        .1435 .1655 .1841 .1941 .1994  .1587 .1777 .1941 .2034 .2084
        .1667 .1842 .1994 .2084 .2136""",
    "ten-ship": """.2363 .2254 .2561 .2520 .2471  .2254 .1473 .1677 .1550 .1548
        .2561 .1677 .2039 .1927 .1950  .2520 .1550 .1927 .1778 .1804
        .2471 .1548 .1950 .1804 .1822""",
}


def deal(style, rules, count):
    return as_placer(style, rules).place(count, np.random.default_rng(0))


def as_sets(rules, layout):
    return tuple(frozenset(placements(rules).cells_of(*pair)) for pair in enumerate(layout))


# The share of a test's fleets that is dealt. Its tolerance grows with the standard error.
samples = pytest.mark.parametrize("share", [0.1, pytest.param(1, marks=pytest.mark.slow)])


@samples
@pytest.mark.parametrize("preset", QUADRANTS)
def test_occupancy_matches_the_table(preset, share):
    rules = Rules.preset(preset)
    quadrant = np.array(QUADRANTS[preset].split(), float).reshape(5, 5)
    seen = placements(rules).occupancy(deal("uniform", rules, int(150_000 * share))).mean(axis=0)
    assert np.abs(seen - np.pad(quadrant, (0, 5), "symmetric").ravel()).max() < 0.0045 / share**0.5


@pytest.mark.parametrize(
    ("rules", "count"),
    [
        (make_rules(4, 4, [3, 2]), 264),
        pytest.param(make_rules(5, 5, [4, 3, 2]), 9024, marks=pytest.mark.slow),
        (make_rules(4, 5, [1, 2, 3, 1], touching=False), None),
        (make_rules(2, 4, [2, 2, 2, 2]), 5 * 24),
        (make_rules(2, 3, [1]), 6),
    ],
)
def test_every_layout_is_equally_likely(rules, count):
    layouts = all_layouts(rules)
    assert count in (None, len(layouts))
    rows, times = np.unique(deal("uniform", rules, 40 * len(layouts)), axis=0, return_counts=True)
    assert {as_sets(rules, row) for row in rows} == set(layouts)
    chi_square = ((times - 40) ** 2 / 40).sum()
    assert chi_square < len(layouts) + 4 * np.sqrt(2 * len(layouts))


@given(small_rules(max_side=4, max_ships=3))
def test_every_style_deals_legal_layouts(rules):
    legal = set(all_layouts(rules))
    for style in STYLES:
        assert all(as_sets(rules, layout) in legal for layout in deal(style, rules, 10))


def test_the_largest_rules_are_dealt():
    rules = make_rules(26, 26, [1, 2] * 16, touching=False)
    for layout in deal("uniform", rules, 5):
        assert placements(rules).valid[np.arange(32), layout].all()
        assert not clashes(layout, rules)


@pytest.mark.parametrize("preset", PRESETS[::3])
def test_styles_have_their_bias(preset):
    rules = Rules.preset(preset)
    table = placements(rules)
    rim, distance, nearest = {}, {}, {}
    for style in STYLES:
        layouts = deal(style, rules, 300)
        gap = table.pair_gaps(layouts)
        distance[style], nearest[style] = (
            gap.mean(),
            np.mean(gap == gap.min(initial=9).clip(max=2 - rules.touching)),
        )
        rim[style] = table.occupancy(layouts)[:, table.rim.ravel() == 0].sum() / 300
    assert rim["edges"] > 0.85 * sum(rules.lengths)
    assert rim["human"] > rim["uniform"]
    assert nearest["apart"] < 0.5 * nearest["uniform"]
    assert distance["clustered"] < 0.9 * distance["uniform"]


@samples
def test_the_human_style_matches_its_data(share):
    people = np.loadtxt(Path(__file__).parents[2] / "data" / "human_occupancy.txt").ravel()
    seen = placements(Rules()).occupancy(deal("human", Rules(), int(30_000 * share))).mean(axis=0)
    assert np.abs(seen - people).max() < 0.012 / share**0.5


class Fixed:
    def __init__(self, layout):
        self.layout = layout

    def place(self, count, rng):
        return np.array([self.layout] * count)


@pytest.mark.parametrize("layout", [["A1-C1", "A2-A3"], [0, 20]])
def test_a_users_placer(layout):
    envs = gym.make_vec("Battleship-v0", 3, rules=make_rules(4, 4, [3, 2]), placement=Fixed(layout))
    envs.reset()
    assert Counter(np.nonzero(envs.hidden_fleets())[1].tolist()) == dict.fromkeys(
        [0, 1, 2, 4, 8], 3
    )


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        ([0, 1], "overlaps"),
        ([2, 8], "off the board"),
        ([0, 99], "off the board"),
        ([0], "2 positions"),
    ],
)
def test_a_users_placer_is_checked(layout, reason):
    env = gym.make("Battleship-v0", rules=make_rules(4, 4, [3, 2]), placement=Fixed(layout))
    with pytest.raises(IllegalLayoutError, match=reason):
        env.reset()


def test_a_biased_placer_for_another_board_is_refused():
    small = GibbsPlacer.from_cells(Rules(8, 8))
    with pytest.raises(InputError, match="shapes"):
        GibbsPlacer(Rules(), small.position_logits, small.gap_logits)
