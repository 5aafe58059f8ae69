import warnings
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from battleship_agents import load, make_sb3_env
from battleship_agents.training.envs.sb3_env import NativeVecEnv
from battleship_env import DuelPlane, InputError, Plane, Rules, Ship

SMALL = Rules(4, 4, (Ship("Cruiser", 3), Ship("Destroyer", 2)))
LAYOUTS = [["A1-A3", "C1-C2"], ["B2-B4", "D3-D4"]]


def finished_games(envs, count):
    """Fire at the first open cell, and return the infos of the games as they end."""
    envs.reset()
    ended = []
    while len(ended) < count:
        _, _, dones, infos = envs.step(get_action_masks(envs).argmax(axis=1))
        ended += [info for info, done in zip(infos, dones, strict=True) if done]
    return ended


def shots(envs):
    return [info["shots"] for info in finished_games(envs, 20)]


@pytest.mark.parametrize("actions", [range(16), [0] * 20], ids=["to the end", "to the cap"])
def test_a_game_reads_as_in_a_monitored_dummy_vec_env(actions):
    arguments = {"rules": SMALL, "rewards": {"hit": 1, "miss": -0.25}, "max_steps": 20}
    ours = make_sb3_env(2, **arguments)
    stock = DummyVecEnv([lambda: Monitor(gym.make("Battleship-v0", **arguments))] * 2)
    for envs in (ours, stock):
        envs.set_options([{"layout": layout} for layout in LAYOUTS])
    assert np.array_equal(ours.reset(), stock.reset())
    playing = np.ones(2, bool)
    for action in actions:
        got, wanted = (envs.step(np.full(2, action)) for envs in (ours, stock))
        for row in playing.nonzero()[0]:
            assert all(np.array_equal(got[part][row], wanted[part][row]) for part in range(3))
            mine, theirs = got[3][row], wanted[3][row]
            assert mine.get("illegal_action", False) == theirs["illegal_action"]
            if wanted[2][row]:
                for key in ("terminal_observation", "TimeLimit.truncated", "shots", "hits"):
                    assert np.array_equal(mine[key], theirs[key])
                assert [mine["episode"][k] for k in "rl"] == [theirs["episode"][k] for k in "rl"]
                assert mine["is_success"] != mine["TimeLimit.truncated"]
        playing &= ~wanted[2]
    assert not playing.any()
    assert got[1].dtype == wanted[1].dtype


def test_every_episode_is_counted_from_its_own_start():
    for info in finished_games(make_sb3_env(3, SMALL, seed=0), 12):
        assert info["episode"]["l"] == info["shots"] == -info["episode"]["r"]


def test_a_seed_serves_one_reset_and_nearby_seeds_differ():
    envs = make_sb3_env(4, SMALL, seed=0)
    first = shots(envs)
    assert shots(envs) != first
    envs.seed(0)
    assert shots(envs) == first
    envs.seed(1)
    assert shots(envs) != first


@pytest.mark.parametrize("opponent", ["density", load("density", SMALL)], ids=["name", "object"])
def test_an_opponent_makes_duels_whose_successes_are_wins(opponent):
    envs = make_sb3_env(8, SMALL, opponent=opponent, place_ships=True, seed=0)
    assert is_masking_supported(envs)
    assert envs.action_space.n == 32
    ended = finished_games(envs, 60)
    assert {(info["episode"]["r"], info["is_success"]) for info in ended} == {(1, 1), (-1, 0)}


def test_observations_outlast_the_next_step_without_copy():
    envs = make_sb3_env(2, SMALL, copy=False)
    kept = [envs.reset(), envs.step(np.array([0, 0]))[0], envs.step(np.array([1, 1]))[0]]
    assert [each[0, Plane.OPEN].sum() for each in kept] == [16, 15, 14]


def test_methods_and_attributes_are_those_of_single_games():
    envs = make_sb3_env(3, SMALL, seed=0)
    envs.reset()
    envs.step(np.zeros(3, int))
    ((observation, info),) = envs.env_method("reset", indices=[1], options={"layout": LAYOUTS[0]})
    assert (observation[Plane.OPEN].sum(), info["shots"]) == (16, 0)
    assert [mask.sum() for mask in envs.env_method("action_masks")] == [15, 16, 15]
    assert np.flatnonzero(envs.env_method("hidden_fleets", indices=1)[0]).tolist() == [
        0,
        2,
        4,
        6,
        8,
    ]
    assert envs.get_attr("action_space", [0, 2]) == [gym.spaces.Discrete(16)] * 2
    assert envs.get_attr("observation_space")[0].shape == observation.shape
    for _ in range(16):
        infos = envs.step(envs.action_masks().argmax(axis=1))[3]
        assert all(info["episode"]["l"] == info["shots"] for info in infos if info)
    with pytest.raises(InputError, match="whole batch"):
        envs.env_method("step", 0)


def test_the_opponent_can_be_swapped_and_the_rules_cannot():
    envs = make_sb3_env(2, SMALL, opponent="random", seed=0)
    for swap in (envs.set_attr, partial(envs.env_method, "set_wrapper_attr")):
        envs.set_attr("opponent", "hunt")
        envs.set_options({"first": 1})
        swap("opponent", new := load("user_code:FirstOpen", SMALL))
        assert envs.get_attr("opponent") == [new, new]
        assert envs.reset()[:, DuelPlane.INCOMING, 0, 0].all()
    with pytest.raises(InputError, match="rules is fixed"):
        envs.set_attr("rules", "salvo")


def test_rendering(capsys):
    frames = {}
    with warnings.catch_warnings(action="error"):
        for mode in ("rgb_array", "ansi", "human"):
            envs = make_sb3_env(4, SMALL, render_mode=mode)
            envs.reset()
            capsys.readouterr()
            frames[mode] = envs.render(), envs.get_images()[0], capsys.readouterr().out
    tiled, one, _ = frames["rgb_array"]
    assert tiled.shape == (2 * one.shape[0], 2 * one.shape[1], 3)
    assert frames["ansi"][0].count(frames["ansi"][1]) == 4
    assert frames["ansi"][0] in frames["human"][2]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="name an opponent"):
        make_sb3_env(2, place_ships=True)
    with pytest.raises(InputError, match="SameStep"):
        NativeVecEnv(gym.make_vec("Battleship-v0", 2))
    with pytest.raises(InputError, match="for all of them"):
        make_sb3_env(2).set_attr("note", 1, indices=0)
