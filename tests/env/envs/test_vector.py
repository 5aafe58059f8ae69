import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from strategies import PRESETS, make_rules

from battleship_env import IllegalMoveError

IDS = ["Battleship-v0", "BattleshipDuel-v0"]


class OneLayout:
    def place(self, count, rng):
        return [["A1-B1", "C3"]] * count


def assert_same_infos(ours, theirs, rows=slice(None)):
    assert ours.keys() == theirs.keys()
    for key in ours:
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key], ours["_final_info"])
        elif key == "final_obs":
            assert all(np.array_equal(*pair) for pair in zip(ours[key], theirs[key], strict=True))
        else:
            assert np.array_equal(ours[key][rows], theirs[key][rows]), key


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("salvo", "shown"),
    [
        (False, {}),
        (True, {}),
        (False, {"observation_view": "hit-only", "show_mask": False}),
        (True, {"observation_view": "last-shot", "observation_dtype": np.float32}),
    ],
)
def test_behaves_as_gymnasiums_own_vector_of_single_games(mode, salvo, shown):
    options = shown | {
        "rules": make_rules(3, 3, [2, 1], salvo=salvo),
        "placement": OneLayout(),
        "max_steps": 12,
    }
    ours = gym.make_vec("Battleship-v0", 5, autoreset_mode=mode, **options)
    theirs = gym.make_vec("Battleship-v0", 5, "sync", {"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] is mode
    assert np.array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    rng, endings = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(120):
        actions = rng.integers(9, size=5)
        (*mine, my_infos), (*other, other_infos) = ours.step(actions), theirs.step(actions)
        assert all(np.array_equal(*pair) for pair in zip(mine, other, strict=True))
        assert mine[0] in ours.observation_space
        assert_same_infos(my_infos, other_infos)
        endings += mine[2].sum(), mine[3].sum()
        if mode is AutoresetMode.DISABLED and (done := mine[2] | mine[3]).any():
            with pytest.raises(gym.error.ResetNeeded):
                ours.step(actions)
            fresh = [envs.reset(options={"reset_mask": done})[0] for envs in (ours, theirs)]
            assert np.array_equal(*fresh)
    assert endings.min() > 0


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("rules", PRESETS)
def test_a_batch_of_one_plays_the_single_forms_games(env_id, rules):
    single, batch = gym.make(env_id, rules=rules), gym.make_vec(env_id, 1, rules=rules)
    observation, info = single.reset(seed=3)
    assert np.array_equal(batch.reset(seed=3)[0][0], observation)
    done, games = False, 0
    while games < 3:
        action = int(info["action_mask"].argmax())
        observations, rewards, *_ = batch.step([action])
        if done:
            (observation, info), reward, done = single.reset(), 0, False
        else:
            observation, reward, done, _, info = single.step(action)
        assert np.array_equal(observations[0], observation)
        assert rewards[0] == reward
        games += done


def test_a_list_of_seeds_gives_the_single_forms_first_games():
    def fleets(count, seed):
        envs = gym.make_vec("Battleship-v0", count)
        envs.reset(seed=seed)
        return envs.hidden_fleets()

    assert np.array_equal(fleets(2, [7, 9]), np.vstack([fleets(1, 7), fleets(1, 9)]))
    assert len(np.unique(np.vstack([fleets(50, 0), fleets(50, 1)]), axis=0)) == 100


@pytest.mark.parametrize("env_id", [*IDS, "BattleshipPOPGymEasy-v0"])
def test_results_share_no_memory(env_id):
    envs = gym.make_vec(env_id, 3)
    envs.reset(seed=0)
    arrays = []
    for action in range(2):
        *results, infos = envs.step(np.full(3, action))
        arrays += [*results, *infos.values()]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("view", ["board", "hit-only"])
def test_a_pickled_batch_plays_on_as_the_original_does(env_id, view):
    envs = gym.make_vec(env_id, 3, observation_view=view)
    envs.reset(seed=0)
    envs.step([0, 1, 2])
    twin = pickle.loads(pickle.dumps(envs))
    for cell in [*range(3, 100), *range(10)]:
        (*mine, my_infos), (*other, other_infos) = envs.step([cell] * 3), twin.step([cell] * 3)
        assert all(np.array_equal(*pair) for pair in zip(mine, other, strict=True))
        assert_same_infos(my_infos, other_infos)


def test_copy_false_gives_a_live_view():
    envs = gym.make_vec("Battleship-v0", 2, copy=False)
    assert np.shares_memory(envs.reset(seed=0)[0], envs.step([0, 0])[0])


@pytest.mark.parametrize(
    "actions", [[0, -1], [0, 100], [0], [0.0, 1.0], np.array([0, 2**63], np.uint64)]
)
def test_bad_actions_raise_and_change_nothing(actions):
    envs = gym.make_vec("Battleship-v0", 2)
    envs.reset(seed=0)
    with pytest.raises(IllegalMoveError):
        envs.step(actions)
    assert envs.action_masks().all()


def test_strict_names_the_environment():
    envs = gym.make_vec("Battleship-v0", 2, strict=True)
    envs.reset(seed=0)
    envs.step([0, 1])
    with pytest.raises(IllegalMoveError, match="environment 1"):
        envs.step([1, 1])


def test_too_many_environments_are_refused():
    with pytest.raises(ValueError, match="num_envs"):
        gym.make_vec("Battleship-v0", 10**9)
    with pytest.raises(ValueError, match="GiB"):
        gym.make_vec("Battleship-v0", 10**6, rules=make_rules(26, 26, [2]))
