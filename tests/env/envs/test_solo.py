import copy
import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from referee import Grid, all_layouts
from strategies import PRESETS, make_rules, small_rules

from battleship_env import Game, IllegalMoveError, Plane, cell_name

LAYOUT = ["A1-A5", "C3-F3", "H1-J1", "C7-C9", "I10-J10"]


def started(rules="classic", layout=LAYOUT, **options):
    env = gym.make("Battleship-v0", rules=rules, **options).unwrapped
    env.reset(options={"layout": layout})
    return env


def written(rules, layout):
    return ["-".join(cell_name(c, rules) for c in (min(ship), max(ship))) for ship in layout]


@given(small_rules(house=True), st.integers(0, 2**32))
def test_agrees_with_the_plain_referee(rules, seed):
    rng, layout, guns = np.random.default_rng(seed), Game(rules, seed).place(0), len(rules.fleet)
    env, grid, total, terminated = started(rules, layout), Grid(rules, layout), 0, False
    while not terminated:
        cell = rng.choice(grid.open())
        observation, reward, terminated, truncated, info = env.step(cell)
        assert reward == -len(grid.fire(cell, guns))
        assert np.array_equal(observation, grid.observation(guns))
        assert np.flatnonzero(info["action_mask"]).tolist() == grid.open()
        assert (info["shots"], info["hits"]) == (grid.shots, len(grid.hits))
        assert (terminated, truncated, info["illegal_action"]) == (not grid.afloat(), False, False)
        total += reward
    assert total == -grid.shots


@given(small_rules(max_side=4, max_ships=3), st.randoms(use_true_random=False))
def test_observations_are_equal_just_when_the_same_fleets_remain(rules, random):
    """Equal answers give equal observations (no leak), and unequal ones never do (no loss)."""
    layouts = all_layouts(rules)
    order = random.sample(range(rules.cells), rules.cells)
    env = gym.make("Battleship-v0", rules=rules).unwrapped
    seen, heard = defaultdict(set), defaultdict(set)
    for layout in random.sample(layouts, min(len(layouts), 150)):
        env.reset(options={"layout": written(rules, layout)})
        grid, answers = Grid(rules, written(rules, layout)), ()
        for step, cell in enumerate(order):
            if cell in grid.open() and grid.afloat():
                answers += tuple(grid.fire(cell, len(rules.fleet)))
                observation = env.step(cell)[0].tobytes()
                seen[step, answers].add(observation)
                heard[step, observation].add(answers)
    assert all(len(observations) == 1 for observations in seen.values())
    assert all(len(answers) == 1 for answers in heard.values())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", PRESETS)
def test_passes_both_checkers_without_a_warning(rules):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    check_env(gym.make("Battleship-v0", rules=rules).unwrapped)
    check_for_sb3(gym.make("Battleship-v0", rules=rules))


def test_a_closed_cell_changes_nothing_and_counts_toward_the_cap():
    env = started(rewards={"miss": 0, "hit": 1}, max_steps=3)
    first, reward, *_ = env.step(0)
    assert reward == 1
    for last in (False, True):
        observation, reward, terminated, truncated, info = env.step(0)
        assert np.array_equal(observation, first)
        assert (reward, terminated, truncated) == (0, False, last)
        assert (info["illegal_action"], info["shots"], info["hits"]) == (True, 1, 1)
    env.reset()
    assert env.step(0)[2:4] == (False, False)


def test_strict_raises_for_a_closed_cell():
    env = started(strict=True)
    env.step(31)
    with pytest.raises(IllegalMoveError, match="B4"):
        env.step(31)


@pytest.mark.parametrize("action", [-1, 100, 2**70, 1.0, "B4", None, np.array([1, 2])])
def test_an_action_outside_the_space_raises(action):
    with pytest.raises(IllegalMoveError):
        started().step(action)


@pytest.mark.parametrize("action", [np.int8(31), np.uint64(31), np.array(31)])
def test_any_integer_is_an_action(action):
    assert started().step(action)[0][Plane.MISS, 3, 1] == 1


def test_each_reward_is_paid():
    rewards = {"miss": -1, "hit": 2, "sunk": 30, "win": 400, "illegal": -5}
    env = started(make_rules(2, 2, [2]), ["A1-B1"], rewards=rewards)
    assert [env.step(cell)[1] for cell in (2, 2, 0, 1)] == [-1, -5, 2, 430]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"rewards": {"hti": 1}}, "did you mean 'hit'"),
        ({"rewards": {"illegal": 0}}, "must not exceed a miss"),
        ({"rewards": {"hit": float("nan")}}, "finite"),
        ({"placement": "edge"}, "did you mean 'edges'"),
        ({"max_steps": 0}, "max_steps"),
    ],
)
def test_bad_arguments(options, reason):
    with pytest.raises(ValueError, match=reason):
        gym.make("Battleship-v0", **options)


def test_masks_have_the_types_that_libraries_want():
    env = started()
    info = env.step(0)[-1]
    assert env.action_space.sample(info["action_mask"]) != 0
    assert env.action_masks().dtype == bool
    assert env.action_masks().tolist() == [False] + [True] * 99


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", ["Battleship-v0", "BattleshipDuel-v0"])
def test_a_copy_plays_on_alone(clone, env_id):
    env = gym.make(env_id)
    env.reset(seed=0)
    env.step(0)
    twin = clone(env)
    ahead = [twin.step(cell)[0] for cell in range(1, 30)] + [twin.reset()[0], twin.step(55)[0]]
    behind = [env.step(cell)[0] for cell in range(1, 30)] + [env.reset()[0], env.step(55)[0]]
    assert np.array_equal(ahead, behind)
    assert ahead[28][Plane.OPEN].sum() == 70


@pytest.mark.parametrize("mode", ["ansi", "rgb_array", "human"])
def test_rendering_shows_shots_and_no_unhit_ship(mode, capsys):
    def frames(layout):
        env, shown = started(layout=layout, render_mode=mode), []
        for cell in (0, 55):
            env.step(cell)
            shown.append(capsys.readouterr().out if mode == "human" else env.render())
        return shown

    one, other = frames(LAYOUT), frames(["A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9"])
    assert np.array_equal(one, other)
    assert not np.array_equal(one[0], one[1])


def test_global_generators_are_left_alone():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    gym.make("BattleshipDuel-v0", placement="human").reset(seed=1)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
