"""An environment's arguments: checked when given, and live or refused when set later."""

import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from battleship_env import IllegalMoveError, InputError, Rules, View

SOLO, DUEL = IDS = ["Battleship-v0", "BattleshipDuel-v0"]


class Single:
    """One game or a batch of them, behind the same few calls."""

    def __init__(self, env_id, **options):
        self.env = gym.make(env_id, disable_env_checker=True, **options)
        self.get, self.set = self.env.get_wrapper_attr, self.env.set_wrapper_attr
        self.env.reset(seed=0)

    def step(self, cell):
        return self.env.step(cell)


class Batch:
    def __init__(self, env_id, **options):
        self.env = gym.make_vec(env_id, 2, **options)
        self.get, self.set = lambda name: self.env.get_attr(name)[1], self.env.set_attr
        self.env.reset(seed=0)

    def step(self, cell):
        return [part[1] for part in self.env.step([cell, cell])[:4]]


class TopRows:
    def place(self, count, rng):
        return np.tile([0, 10, 20, 30, 40], (count, 1))


forms = pytest.mark.parametrize("form", [Single, Batch])
ids = pytest.mark.parametrize("env_id", IDS)


@forms
@ids
def test_rewards_the_cap_and_strictness_change_in_the_middle_of_a_game(form, env_id):
    game = form(env_id)
    game.step(0)
    game.set("rewards", {"miss": 7, "hit": 7})
    game.set("max_steps", 3)
    game.env = pickle.loads(pickle.dumps(game.env))
    assert list(game.step(1)[1:4]) == [7, False, False]
    assert (game.get("rewards")["sunk"], game.get("max_steps")) == (7, 3)
    game.env.unwrapped.strict = True
    with pytest.raises(IllegalMoveError):
        game.step(1)
    assert game.step(2)[3]


@forms
def test_a_new_placer_hides_the_very_next_fleet(form):
    game = form(SOLO)
    game.set("placement", TopRows())
    game.env.reset()
    fleets = game.env.unwrapped.hidden_fleets().reshape(-1, 10, 10)
    assert (fleets[:, :5, 0] == [1, 2, 3, 4, 5]).all()
    assert isinstance(game.get("placement"), TopRows)


def test_a_batch_can_stop_copying_and_start_rendering():
    envs = Batch(SOLO).env
    envs.set_attr("copy", False)
    envs.set_attr("render_mode", "ansi")
    assert np.shares_memory(envs.step([0, 0])[0], envs.step([1, 1])[0])
    assert isinstance(envs.render()[0], str)


@forms
@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("rules", "salvo", "fixed"),
        ("observation_view", "hit-only", "fixed"),
        ("observation_dtype", np.float32, "fixed"),
        ("show_mask", False, "fixed"),
        ("max_steps", 0, "from 1"),
        ("rewards", {"hits": 1}, "did you mean 'hit'"),
        ("placement", "edge", "did you mean 'edges'"),
        ("strict", "perhaps", "true or false"),
    ],
)
def test_a_refused_setting_keeps_its_value(form, name, value, reason):
    game = form(SOLO)
    before = game.get(name)
    with pytest.raises(InputError, match=reason):
        game.set(name, value)
    assert game.get(name) == before


@forms
@pytest.mark.parametrize("name", ["opponent", "series", "place_ships"])
def test_a_one_player_game_refuses_the_duels_settings(form, name):
    with pytest.raises(InputError, match=f"has no {name}"):
        form(SOLO).set(name, 1)


def test_a_batch_refuses_its_shape_and_misspelt_settings_but_keeps_a_note():
    envs = Batch(SOLO).env
    for name in ("autoreset_mode", "max_episode_steps", "num_envs", "single_action_space"):
        with pytest.raises(InputError, match="fixed"):
            envs.set_attr(name, 5)
    with pytest.raises(InputError, match="did you mean 'max_steps'"):
        envs.set_attr("max_step", 5)
    envs.set_attr("note", print)
    assert envs.get_attr("note") == (print, print)


@forms
def test_a_flag_written_as_text_means_what_it_says(form):
    game = form(SOLO, strict="false", show_mask="no")
    game.step(0), game.step(0)
    assert game.env.unwrapped.action_masks().all()
    assert form(DUEL, place_ships="false").get("action_space").n == 100


@ids
@pytest.mark.parametrize(
    "options",
    [
        {"num_envs": 2.5},
        {"copy": "sometimes"},
        {"strict": 2},
        {"max_steps": "10"},
        {"max_steps": True},
        {"max_episode_steps": 0},
        {"observation_dtype": "3,,"},
    ],
)
def test_a_bad_flag_or_number_is_named(env_id, options):
    with pytest.raises(InputError, match=next(iter(options))):
        gym.make_vec(env_id, **options)


@forms
def test_seeds_and_options_are_checked(form):
    env = form(SOLO).env.unwrapped
    fleets = env.hidden_fleets()
    env.reset(seed=np.int64(0))
    assert (env.hidden_fleets() == fleets).all()
    for bad in ({"seed": -1}, {"seed": "12"}, {"seed": [1, -1]}, {"seed": 1.5}, {"options": 3}):
        with pytest.raises(InputError, match=next(iter(bad))):
            env.reset(**bad)


@ids
@pytest.mark.parametrize("dtype", [np.float32, np.dtype(np.uint8), float])
@pytest.mark.parametrize(
    ("make", "more"), [(gym.make, {}), (gym.make_vec, {"autoreset_mode": AutoresetMode.SAME_STEP})]
)
def test_a_spec_goes_through_json_and_makes_the_same_game(env_id, dtype, make, more, tmp_path):
    (tmp_path / "small.yaml").write_text("rows: 6\nfleet: [3, 2]\n")
    for rules in (tmp_path / "small.yaml", Rules(6), {"fleet": np.array([3, 2])}):
        env = make(
            env_id,
            rules=rules,
            observation_dtype=dtype,
            observation_view=View.BOARD,
            rewards={"hit": np.float32(2)},
            max_steps=np.int64(9),
            **more,
        )
        text = env.spec.to_json()
        twin = make(EnvSpec.from_json(text))
        assert json.loads(text)["kwargs"]["observation_dtype"] == np.dtype(dtype).name
        assert twin.observation_space == env.observation_space
        assert np.array_equal(twin.reset(seed=1)[0], env.reset(seed=1)[0])
        assert twin.unwrapped.rewards == env.unwrapped.rewards
