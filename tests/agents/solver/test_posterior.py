import copy
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from referee import Grid, all_layouts
from scipy.stats import chisquare
from strategies import make_rules, small_rules

from battleship_agents.solver import belief, counting, fleets, posterior, sample_fleets
from battleship_agents.support.threads import limit_threads
from battleship_env import InputError, Plane, Rules
from battleship_env.core.placements import placements

CLASSIC = (5, 4, 3, 3, 2)
# From the README of Canon-Regularis/mayflower.
CLASSIC_QUADRANT = [
    [0.0800, 0.1149, 0.1435, 0.1587, 0.1667],
    [0.1149, 0.1426, 0.1655, 0.1777, 0.1842],
    [0.1435, 0.1655, 0.1841, 0.1941, 0.1994],
    [0.1587, 0.1777, 0.1941, 0.2034, 0.2084],
    [0.1667, 0.1842, 0.1994, 0.2084, 0.2136],
]
# From 400,000 uniform fleets.
TEN_SHIP_TOP_ROWS = [
    [0.2363, 0.2254, 0.2561, 0.2520, 0.2471],
    [0.2254, 0.1473, 0.1677, 0.1550, 0.1548],
]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))]
LARGEST = make_rules(26, 26, [2, 3, 4, 5] * 8)


def after(rules, cells=()):
    env = gym.make("Battleship-v0", rules=rules)
    observation, _ = env.reset(seed=0)
    for cell in cells:
        observation = env.step(cell)[0]
    return observation


def forged(rules, plane, cells):
    """Return an empty board with some cells moved to another plane."""
    observation = after(rules)
    observation[Plane.OPEN].flat[cells], observation[plane].flat[cells] = 0, 1
    return observation


def grid_of(rules, layout):
    grid = Grid(rules, ["A1"] * len(layout))
    grid.ships = list(layout)
    return grid


def check_samples(observation, rules, grids, rng):
    """Draw only layouts that remain, and each as often as chance allows."""
    if len(grids) > 300:
        return
    remaining = [
        tuple(
            min(ship) + rules.cells * (max(ship) - min(ship) >= rules.cols) for ship in grid.ships
        )
        for grid in grids
    ]
    drawn = Counter(map(tuple, sample_fleets(observation, rules, 20 * len(grids), rng).tolist()))
    assert set(drawn) <= set(remaining)
    assert len(grids) == 1 or chisquare([drawn[layout] for layout in remaining]).pvalue > 1e-7


def check_a_game_against_brute_force(rules, seed):
    """Fire at every layout at once, and keep those whose answers match the hidden fleet's."""
    rng, guns = np.random.default_rng(seed), len(rules.fleet)
    grids = [grid_of(rules, layout) for layout in all_layouts(rules)]
    hidden = copy.deepcopy(grids[rng.integers(len(grids))])
    while True:
        covered = [cell for grid in grids for ship in grid.ships for cell in ship]
        found = posterior(hidden.observation(guns), rules)
        assert (found.layouts, found.exact) == (len(grids), True)
        expected = np.bincount(covered, minlength=rules.cells) / len(grids)
        np.testing.assert_allclose(found.probabilities.ravel(), expected, atol=1e-12)
        check_samples(hidden.observation(guns), rules, grids, rng)
        if not hidden.afloat():
            return
        cell = int(rng.choice(hidden.open()))
        answers = hidden.fire(cell, guns)
        grids = [
            grid
            for grid in grids
            if grid.fire(cell, guns) == answers
            and grid.cleared == hidden.cleared
            and (not rules.shows_sinkings or grid.own == hidden.own)
        ]


@pytest.mark.parametrize(
    ("rules", "layouts"),
    [  # From the READMEs of AdminGodZ/Broadside and Canon-Regularis/mayflower.
        (Rules(), 30_093_975_536),
        (Rules(touching=False), 3_851_502_784),
        (Rules(8, 8), 1_142_253_520),
        (Rules(6, 6), 6_687_136),
        (make_rules(5, 5, (4, 3, 2)), 9_024),
        (make_rules(4, 4, (3, 2)), 264),
    ],
)
def test_empty_boards_have_the_published_counts(rules, layouts):
    found = posterior(after(rules), rules)
    assert (found.layouts, found.exact) == (layouts, True)
    assert type(found.layouts) is int
    assert found.probabilities.sum() == pytest.approx(sum(rules.lengths))


def test_the_empty_classic_board_has_the_published_chances():
    chances = posterior(after("classic")).probabilities
    np.testing.assert_allclose(chances[:5, :5], CLASSIC_QUADRANT, atol=5e-5)


@given(small_rules(max_side=4, max_ships=3, house=True), st.integers(0, 2**32))
def test_any_small_rules_match_brute_force(rules, seed):
    check_a_game_against_brute_force(rules, seed)


@pytest.mark.parametrize(
    "flags", [{}, {"named_hits": True}, {"salvo": True}, {"salvo": True, "named_hits": True}]
)
@pytest.mark.parametrize("seed", SEEDS)
def test_crowded_fleets_match_brute_force(flags, seed):
    check_a_game_against_brute_force(make_rules(3, 4, (3, 2, 2, 2, 1), **flags), seed)


@pytest.mark.parametrize("flags", [{"extra_shot": True}, {"salvo": True}])
@pytest.mark.parametrize("seed", SEEDS)
def test_fleets_kept_apart_match_brute_force(flags, seed):
    rules = make_rules(4, 5, (3, 2, 1, 1), touching=False, **flags)
    check_a_game_against_brute_force(rules, seed)


@pytest.mark.parametrize("sinkings", ["shown", "unnamed", "silent"])
@pytest.mark.parametrize("flags", [{}, {"touching": False}, {"salvo": True, "shots_per_turn": 3}])
@pytest.mark.parametrize("seed", SEEDS)
def test_each_kind_of_sinking_matches_brute_force(sinkings, flags, seed):
    fleet = (3, 2, 1) if "touching" in flags else (3, 2, 2, 1)
    check_a_game_against_brute_force(make_rules(3, 4, fleet, sinkings=sinkings, **flags), seed)


def occupancy(layouts, rules):
    return placements(rules).occupancy(layouts).reshape(-1, rules.rows, rules.cols)


@pytest.mark.parametrize("sinkings", ["named", "unnamed", "silent"])
def test_classic_samples_have_the_posteriors_chances(sinkings):
    rules = Rules(sinkings=sinkings)
    observation = after(rules, np.random.default_rng(0).permutation(100)[:60])
    drawn = sample_fleets(observation, rules, count=20_000, seed=0)
    assert (drawn.shape, (placements(rules).pair_gaps(drawn) > 0).all()) == ((20_000, 5), True)
    expected = posterior(observation, rules).probabilities
    np.testing.assert_allclose(occupancy(drawn, rules).mean(axis=0), expected, atol=0.015)
    assert np.array_equal(drawn, sample_fleets(observation, rules, count=20_000, seed=0))


def test_a_board_with_no_spare_cell_is_sampled_exactly():
    observation = forged("classic", Plane.MISS, [*range(10, 20), *range(27, 100)])
    drawn = sample_fleets(observation, count=2_000, seed=0)
    # The rows hold 5-3-2 and 4-3, with either 3-ship first, or else 4-3-3 and 5-2.
    assert len(np.unique(drawn, axis=0)) == 2 * 6 * 2 + 6 * 2


def test_approximate_samples_come_with_a_warning(monkeypatch):
    rules = make_rules(6, 6, (4, 3, 2, 2))
    observation = after(rules, range(0, 36, 3))
    monkeypatch.setattr(counting, "LEAF_BYTES", 1)
    with pytest.warns(RuntimeWarning, match="only approximately uniform") as caught:
        covered = occupancy(sample_fleets(observation, rules, 5_000, 0), rules)
    assert caught[0].filename == __file__
    assert covered[:, observation[Plane.HIT] == 1].all()
    expected = posterior(observation, rules).probabilities
    np.testing.assert_allclose(covered.mean(axis=0), expected, atol=0.05)
    monkeypatch.setattr(fleets, "SAMPLES", 10)
    with pytest.raises(InputError, match="none of 10 tries"):
        sample_fleets(forged(make_rules(2, 4, (3, 3)), Plane.MISS, [1]), make_rules(2, 4, (3, 3)))


@pytest.mark.parametrize(
    ("observation", "arguments", "cause"),
    [
        (np.zeros((2, 13, 10, 10)), {}, "give one observation"),
        (np.zeros((13, 9, 9)), {}, "have shape"),
        ([0, 11, 22, 33, 44, 55], {}, "cannot cover every hit"),
        ([], {"count": -1}, "count must be"),
        ([], {"seed": -1}, "seed must be"),
    ],
)
def test_what_cannot_be_sampled_is_refused(observation, arguments, cause):
    if isinstance(observation, list):
        observation = forged("classic", Plane.HIT, observation)
    with pytest.raises(InputError, match=cause):
        sample_fleets(observation, **arguments)


@pytest.mark.parametrize("preset", ["classic", "named-hits", "salvo"])
def test_five_ships_are_always_counted(preset):
    env, layouts = gym.make("Battleship-v0", rules=preset), float("inf")
    env.reset(seed=1)
    for shot, cell in enumerate(np.random.default_rng(1).permutation(100)):
        observation, _, done, _, _ = env.step(cell)
        if shot % 5 == 4 or done:
            found = posterior(observation, preset)
            assert found.exact
            assert 0 < found.layouts <= layouts
            assert found.probabilities.sum() == pytest.approx(17)
            layouts = found.layouts
        if done:
            break


def test_a_duels_own_planes_are_ignored():
    observation, _ = gym.make("BattleshipDuel-v0", rules=Rules(6, 6)).reset(seed=0)
    assert posterior(observation, Rules(6, 6)).layouts == 6_687_136


@pytest.mark.parametrize("shots", [0, 8, 16, 24])
@pytest.mark.parametrize("touching", [True, False])
@pytest.mark.parametrize("relaxed_budget", [0, 1e6], ids=["fitted proposal", "counted proposal"])
def test_sampling_agrees_with_counting(relaxed_budget, touching, shots, monkeypatch):
    rules = make_rules(8, 8, (4, 3, 3, 2, 1), touching=touching)
    observation = after(rules, np.random.default_rng(shots).permutation(64)[:shots])
    exact = posterior(observation, rules)
    monkeypatch.setattr(belief, "SMALL_FLEET", 0)
    monkeypatch.setattr(belief, "COUNTING_BUDGET", 0)
    monkeypatch.setattr(belief, "MIN_RELAXED_BUDGET", relaxed_budget)
    sampled = posterior(observation, rules)
    assert exact.exact
    assert not sampled.exact
    assert sampled.layouts == pytest.approx(exact.layouts, rel=0.05)
    np.testing.assert_allclose(sampled.probabilities, exact.probabilities, atol=0.03)


def test_ten_ships_are_sampled_at_first_and_always_alike():
    first, again = (posterior(after("ten-ship"), "ten-ship") for _ in range(2))
    assert not first.exact
    np.testing.assert_allclose(first.probabilities[:2, :5], TEN_SHIP_TOP_ROWS, atol=0.02)
    assert first.layouts == again.layouts
    assert (first.probabilities == again.probabilities).all()


@pytest.mark.parametrize("shots", [0, 150, 450])
@pytest.mark.parametrize("effort", [0.1, pytest.param(1, marks=pytest.mark.slow)])
def test_the_largest_game_gets_a_sampled_answer(shots, effort):
    observation = after(LARGEST, np.random.default_rng(0).permutation(676)[:shots])
    found = posterior(observation, LARGEST, effort=effort)
    assert not found.exact
    assert found.layouts > (0 if shots == 450 else 2**64)
    assert found.probabilities.sum() == pytest.approx(sum(LARGEST.lengths), rel=0.02)
    assert (found.probabilities[observation[Plane.HIT] == 1] == 1).all()
    assert not found.probabilities[observation[Plane.MISS] == 1].any()


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_gets_the_answer_of_each_row(threads):
    rules, order = make_rules(7, 7, (3, 3, 2, 2, 2, 1, 1)), np.random.default_rng(0).permutation(49)
    batch = np.array([after(rules, order[:shots]) for shots in (0, 40, 0, 20)])
    with limit_threads(threads):
        found = posterior(batch, rules, effort=0.1)
    rows = [posterior(observation, rules, effort=0.1) for observation in batch]
    assert np.array_equal(found.probabilities, [row.probabilities for row in rows])
    assert found.layouts.tolist() == [row.layouts for row in rows]
    assert found.exact.tolist() == [row.exact for row in rows]
    assert found.exact.tolist()[:2] == [False, True]
    assert posterior(batch[:0], rules).probabilities.shape == (0, 7, 7)


def test_a_batch_keeps_counts_too_large_for_64_bits():
    empty = after(LARGEST)
    alone = posterior(empty, LARGEST, effort=0).layouts
    assert posterior(empty[None], LARGEST, effort=0).layouts[0] == alone > 2**64


def test_rules_may_be_a_mapping_or_a_file(tmp_path):
    (path := tmp_path / "small.yaml").write_text("rows: 4\ncols: 4\nfleet: [3, 2]\n")
    for rules in ({"rows": 4, "cols": 4, "fleet": [3, 2]}, path, str(path)):
        assert posterior(after(make_rules(4, 4, (3, 2))), rules).layouts == 264


def test_effort_scales_the_counting_and_the_sampling(monkeypatch):
    rules = make_rules(5, 5, (3, 2, 2, 2, 1, 1))
    observation, draws = after(rules, [0, 6, 12, 18, 24, 2, 10]), []
    exact, sample = posterior(observation, rules), belief.estimate_marginals
    monkeypatch.setattr(belief, "estimate_marginals", lambda *a: draws.append(a[-1]) or sample(*a))
    hasty = posterior(observation, rules, effort=0)
    posterior(after("ten-ship"), "ten-ship", effort=0.1)
    assert (exact.exact, hasty.exact, draws) == (True, False, [20, 1_000])
    np.testing.assert_allclose(hasty.probabilities, exact.probabilities, atol=0.25)
    assert posterior(after(Rules(6, 6)), Rules(6, 6), effort=0).layouts == 6_687_136


@pytest.mark.parametrize("effort", [-1, 11, np.nan, "1", None, True])
def test_a_senseless_effort_is_refused(effort):
    with pytest.raises(InputError, match=r"effort must be (a number|from 0 to 10), not"):
        posterior(after("classic"), effort=effort)


@pytest.mark.parametrize("shape", [(), (10, 10), (12, 10, 10), (1, 1, 13, 10, 10), (13, 100)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(InputError, match=r"has shape \(13, 10, 10\), not"):
        posterior(np.zeros(shape, np.int8))


@pytest.mark.parametrize("value", [2, -1, 0.5, 256, np.nan])
def test_values_other_than_0_and_1_are_refused(value):
    observation = after("classic").astype(float)
    observation[Plane.MISS, 0, 0] = value
    with pytest.raises(InputError, match="only 0 and 1"):
        posterior(observation)


@pytest.mark.parametrize(
    ("rules", "plane", "cells", "cause"),
    [
        ("classic", Plane.SINKING, [0], "exactly one of the first five planes"),
        ("classic", Plane.MISS, list(range(0, 100, 3)), "Carrier fits nowhere"),
        ("classic", Plane.HIT, [0, 11, 22, 33, 44, 55], "cannot cover every hit"),
        ("named-hits", Plane.HIT, [0], "cannot cover every hit"),
        ("ten-ship", Plane.HIT, [44, 55], "cannot cover every hit"),
        (LARGEST, Plane.HIT, [*range(0, 676, 27), *range(13, 338, 27)], "cannot cover every hit"),
        (make_rules(2, 4, (3, 3)), Plane.MISS, [1], "without clashing"),
    ],
)
def test_what_no_layout_explains_is_refused(rules, plane, cells, cause):
    with pytest.raises(InputError, match=f"no layout can explain this observation: .*{cause}"):
        posterior(forged(rules, plane, cells), rules)


def test_a_ship_cannot_vanish_without_a_sinking():
    observation = after("classic")
    observation[Plane.AFLOAT, 0, 0] = 0
    with pytest.raises(InputError, match="one sinking hit"):
        posterior(observation)
