"""Resetting to given fleets, and to a position."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import make_rules, small_rules

from battleship_env import IllegalLayoutError, InputError, Plane, Rules, observe
from battleship_env.core.placements import placements
from battleship_env.placement.uniform import uniform_placer

LAYOUT = ["A1-A5", "C3-F3", "H1-J1", "C7-C9", "I10-J10"]
POSITIONS = [100, 22, 7, 162, 98]


def batch(rules, count, **options):
    return gym.make_vec("Battleship-v0", count, rules=rules, **options)


@given(small_rules(house=True), st.integers(0, 2**32))
def test_a_game_goes_on_as_the_one_that_reached_the_position(rules, seed):
    rng = np.random.default_rng(seed)
    layout = uniform_placer(rules).place(1, rng)[0]
    played, resumed = (gym.make("Battleship-v0", rules=rules).unwrapped for _ in range(2))
    observation, info = played.reset(options={"layout": layout})
    order, over = rng.permutation(rules.cells), False
    while not over:
        if not observation[Plane.CALLED].any():  # a volley is called in the order of its cells
            cells = [cell for cell in order if info["action_mask"][cell]]
            volley = sorted(cells[: observation[Plane.SHOTS_LEFT].sum()])
        shown, given = resumed.reset(options={"layout": layout, "observation": observation})
        assert np.array_equal(shown, observation)
        assert (given["shots"], given["hits"]) == (info["shots"], info["hits"])
        ours, theirs = resumed.step(volley[0]), played.step(volley.pop(0))
        observation, _, over, _, info = theirs
        assert np.array_equal(ours[0], observation)
        assert ours[1:4] == theirs[1:4]
    with pytest.raises(InputError, match="is over"):
        resumed.reset(options={"layout": layout, "observation": observation})


@given(small_rules(max_side=4, max_ships=3, house=True), st.integers(0, 2**32))
def test_a_fleet_is_taken_just_when_the_same_shots_give_the_same_observation(rules, seed):
    rng = np.random.default_rng(seed)
    layouts = np.unique(uniform_placer(rules).place(400, rng), axis=0)
    envs, single = batch(rules, len(layouts)), gym.make("Battleship-v0", rules=rules).unwrapped
    seen, infos = envs.reset(options={"layouts": layouts})
    ended = np.zeros(len(layouts), bool)
    for cell in rng.permutation(rules.cells)[: rng.integers(rules.cells)]:
        if infos["action_mask"][0, cell]:
            step = envs.step(np.full(len(layouts), cell))
            if step[2][0]:
                break
            seen, infos, ended = step[0], step[4], ended | step[2]
    agree = (seen == seen[0]).all(axis=(1, 2, 3)) & ~ended
    batch(rules, agree.sum()).reset(options={"layouts": layouts[agree], "observation": seen[0]})
    # Those that cover the same hits differ only in what was said of the ships.
    covers = (
        placements(rules).occupancy(layouts) @ (seen[0, Plane.HIT] - seen[0, Plane.MISS]).ravel()
    )
    for row in [row for row in np.argsort(-covers) if not agree[row]][:12]:
        with pytest.raises(IllegalLayoutError, match="disagrees"):
            single.reset(options={"layout": layouts[row], "observation": seen[0]})


@pytest.mark.parametrize("seed", [None, 0, [0, 1, None]])
def test_each_game_of_a_batch_gets_its_own_fleet_and_position(seed):
    rules = make_rules(2, 3, [2])
    envs, layouts = batch(rules, 3, observation_view="duel"), [["A1-B1"], "B1-C1", ["C1-C2"]]
    seen = np.stack([observe(rules, [call]) for call in ("A1 hit", "A1 miss", "C1 hit")])
    shown, infos = envs.reset(seed=seed, options={"layouts": layouts, "observation": seen})
    assert np.array_equal(shown[:, :9], seen)
    assert infos["hits"].tolist() == [1, 0, 1]
    only = np.array([False, True, False])
    envs.reset(options={"layouts": [[0], [3], [0]], "reset_mask": only})
    assert [np.flatnonzero(row).tolist() for row in envs.hidden_fleets()] == [
        [0, 1],
        [3, 4],
        [2, 5],
    ]
    assert envs.step([1, 0, 5])[2].tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"observation": observe("classic")}, "needs a layout"),
        ({"layout": LAYOUT, "layouts": [LAYOUT] * 2}, "either layout"),
        ({"layouts": [LAYOUT]}, "must give 2 layouts"),
        ({"layouts": [POSITIONS, [0, 1, 7, 162, 98]]}, "overlaps"),
        ({"layouts": [POSITIONS, [9, 22, 7, 162, 98]]}, "off the board"),
        ({"layout": LAYOUT, "observation": np.zeros((13, 10, 10))}, "is over"),
        ({"layout": LAYOUT, "observation": observe("classic")[None]}, "1 observations for 2"),
        ({"layout": LAYOUT, "observation": observe("salvo")}, "volley is larger"),
        ({"layout": LAYOUT, "observation": np.zeros(101)}, "shape"),
        (
            {
                "layouts": [[0, 22, 7, 162, 98], POSITIONS],
                "observation": observe(Rules(), "A2 miss"),
            },
            "environment 1 disagrees with the observation at A2",
        ),
    ],
)
def test_a_refused_reset_changes_no_game(options, reason):
    envs = batch("classic", 2)
    envs.reset(seed=0)
    before = envs.step([0, 1])[4]["action_mask"], envs.hidden_fleets()
    with pytest.raises(InputError, match=reason):
        envs.reset(options=options)
    assert np.array_equal(before, [envs.action_masks(), envs.hidden_fleets()])
