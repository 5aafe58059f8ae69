"""The native batch beside `SyncVectorEnv`, and the spaces that stock tools need."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from battleship_env import DuelPlane, InputError, aec_env

IDS = ["Battleship-v0", "BattleshipDuel-v0"]


def both(env_id, **options):
    return [gym.make_vec(env_id, 2, mode, **options) for mode in ("vector_entry_point", "sync")]


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize(("ours", "theirs", "cap"), [(500, 10, 10), (7, 10, 7), (9, -1, 9)])
def test_the_lower_step_cap_applies(env_id, ours, theirs, cap):
    for envs in both(env_id, max_steps=ours, max_episode_steps=theirs, disable_env_checker=True):
        envs.reset(seed=0)
        assert [envs.step([0, 0])[3].all() for _ in range(cap)] == [False] * (cap - 1) + [True]


def test_a_time_limit_also_truncates_a_winning_step():
    for envs in both(
        "Battleship-v0", rules={"rows": 1, "cols": 2, "fleet": [2]}, max_episode_steps=2
    ):
        envs.reset(seed=0)
        envs.step([0, 0])
        assert np.all(envs.step([1, 1])[2:4])


@pytest.mark.parametrize("env_id", IDS)
def test_seeds_calls_and_attributes(env_id):
    native, stock = both(env_id, render_mode="ansi")
    assert (native.reset(seed=[1, None])[0][0] == stock.reset(seed=[1, None])[0][0]).all()
    assert (native.call("hidden_fleets")[0] == stock.call("hidden_fleets")[0]).all()
    assert (native.call("action_masks")[0] == stock.call("action_masks")[0]).all()
    assert native.call("render")[0] == stock.call("render")[0]
    for name in ("rules", "render_mode", "observation_space", "action_space"):
        assert native.get_attr(name) == stock.get_attr(name)
    assert native.observation_space == stock.observation_space
    with pytest.raises(InputError, match="share one"):
        native.set_attr("note", [1, 2])


def test_vector_wrappers_do_not_warn():
    with warnings.catch_warnings(action="error"):
        envs = gym.wrappers.vector.TransformObservation(gym.make_vec(IDS[0], 2), lambda o: 1 - o)
        assert envs.reset(seed=0)[0][:, 0].sum() == 0


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("view", ["board", "duel"])
def test_a_box_shows_the_same_game_in_any_view(env_id, view):
    options = {"observation_view": view, "observation_dtype": np.float32}
    env, plain = gym.make(env_id, **options), gym.make(env_id)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0), plain.reset(seed=0)
    for cell in range(10):
        observation = env.step(cell)[0]
        assert observation in env.observation_space
        assert (observation[:13] == plain.step(cell)[0][:13]).all()
    assert (observation.dtype, len(observation)) == (np.float32, 13 if view == "board" else 20)
    envs = gym.make_vec(env_id, 2, autoreset_mode="SameStep", max_steps=1, **options)
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert envs.step([0, 0])[4]["final_obs"][0].dtype == np.float32


def test_the_own_fleet_of_a_one_player_game_is_not_the_hidden_one():
    env = gym.make(IDS[0], observation_view="duel").unwrapped
    observation, _ = env.reset(seed=0)
    own = observation[13:18].sum(axis=0).ravel()
    assert own.sum() == (env.hidden_fleets() > 0).sum() == 17
    assert (own != (env.hidden_fleets() > 0)).any()
    assert not env.step(0)[0][DuelPlane.PLACING :].any()


def test_pettingzoo_has_a_state_and_takes_options_that_are_none():
    env = aec_env(observation_dtype=np.float32)
    env.reset(seed=0, options={"first": None, "layouts": None})
    env.step(0)
    seen = [env.observe(agent)["observation"] for agent in env.possible_agents]
    assert env.state() in env.state_space
    assert (env.state() == np.concatenate(seen)).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"observation_view": "bord"}, "did you mean 'board'"),
        ({"observation_dtype": "text"}, "NumPy number type"),
        ({"observation_view": "board", "place_ships": True}, "needs the duel view"),
        ({"series": 0}, "series must be from 1"),
    ],
)
def test_bad_arguments_name_their_cause(options, reason):
    with pytest.raises(InputError, match=reason):
        gym.make(IDS[1], **options)


def test_a_large_batch_never_reuses_memory_that_is_still_held():
    envs = gym.make_vec(IDS[0], 4096)
    corner = envs.reset(seed=0)[0][:, 0, 0]  # only a view of the first observations is kept
    addresses = {envs.step(np.full(4096, cell))[0].ctypes.data for cell in range(5)}
    assert corner.all()
    assert len(addresses) == 1
    kept = [envs.step(np.full(4096, cell))[0] for cell in range(5, 10)]
    assert [each[:, 0].sum(axis=(1, 2)).max() for each in kept] == [94, 93, 92, 91, 90]
