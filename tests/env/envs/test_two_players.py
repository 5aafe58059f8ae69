from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from contract_agents import BOTTOM, TOP, Counter, Fixed, Stubborn
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test
from referee import Referee, all_layouts, ship_cells
from strategies import PRESETS, make_rules, small_rules

from battleship_env import DuelPlane, Game, IllegalMoveError, Plane, aec_env
from battleship_env.core.placements import placements
from battleship_env.players.random_shooter import RandomShooter


class FirstOpen:
    def __init__(self):
        self.shapes = set()

    def act(self, observations, rng=None):
        self.shapes.add(observations.shape[1:])
        return observations[:, Plane.OPEN].reshape(len(observations), -1).argmax(axis=1)


@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent)")
@pytest.mark.parametrize("place_ships", [False, True])
@pytest.mark.parametrize("rules", PRESETS)
def test_passes_the_libraries_checks(rules, place_ships):
    api_test(aec_env(rules=rules, place_ships=place_ships), num_cycles=150)
    seed_test(lambda: aec_env(rules=rules, place_ships=place_ships), num_cycles=150)
    check_env(gym.make("BattleshipDuel-v0", rules=rules, place_ships=place_ships).unwrapped)


@given(small_rules(house=True), st.integers(0, 2**32), st.integers(0, 1))
def test_the_duel_agrees_with_the_plain_referee(rules, seed, first):
    rng, game, opponent = np.random.default_rng(seed), Game(rules, seed), FirstOpen()
    layouts = [game.place(0), game.place(1)]
    referee, planes = Referee(rules, layouts, first), Plane.SHIPS + len(rules.fleet)
    env = gym.make("BattleshipDuel-v0", rules=rules, opponent=opponent)
    observation, _ = env.reset(
        options={"own_layout": layouts[0], "layout": layouts[1], "first": first}
    )
    reward, terminated = 0, False
    while True:
        while referee.turn == 1:
            referee.fire(referee.targets[1].open()[0])
        home = referee.targets[1]
        assert np.array_equal(observation[:planes], referee.observation(0))
        assert [set(np.flatnonzero(p)) for p in observation[planes:]] == [
            *(ship_cells(rules, ship) for ship in layouts[0]),
            set(),
            home.hits | home.misses,
        ]
        if terminated:
            break
        assert reward == 0
        cell = rng.choice(referee.targets[0].open())
        observation, reward, terminated, _, _ = env.step(cell)
        if referee.winner is None:
            referee.fire(cell)
    assert reward == (1, -1)[referee.winner]
    assert opponent.shapes <= {(planes, rules.rows, rules.cols)}


def test_the_default_opponent_plays_as_the_random_shooter_does():
    class Wrapped:
        act = RandomShooter(Game().rules).act

    def incoming(opponent):
        env = gym.make("BattleshipDuel-v0", opponent=opponent)
        env.reset(seed=5)
        return [env.step(cell)[0][DuelPlane.INCOMING] for cell in range(10)]

    assert np.array_equal(incoming(None), incoming(Wrapped()))
    assert incoming(None)[-1].sum() >= 10


@given(small_rules(max_side=4), st.integers(0, 2**32))
def test_the_placing_mask_allows_just_what_can_be_completed(rules, seed):
    env, layouts = gym.make("BattleshipDuel-v0", rules=rules, place_ships=True), all_layouts(rules)
    env.action_space.seed(seed)
    observation, info = env.reset(seed=seed)
    cells_of = placements(rules).cells_of
    for ship in range(len(rules.fleet)):
        assert np.flatnonzero(observation[DuelPlane.PLACING]).tolist() == [ship]
        assert not observation[DuelPlane.INCOMING].any()
        allowed = [frozenset(cells_of(ship, a)) for a in np.flatnonzero(info["action_mask"])]
        assert sorted(allowed, key=sorted) == sorted(
            {layout[ship] for layout in layouts}, key=sorted
        )
        action = env.action_space.sample(info["action_mask"])
        observation, *_, info = env.step(action)
        layouts = [layout for layout in layouts if layout[ship] == set(cells_of(ship, action))]
    assert info["action_mask"].tolist() == [1] * rules.cells + [0] * rules.cells


def test_a_batch_places_and_fires_side_by_side():
    envs = gym.make_vec("BattleshipDuel-v0", 16, rules="ten-ship", place_ships=True, strict=True)
    rng, endings = np.random.default_rng(0), []
    _, infos = envs.reset(seed=0)
    for _ in range(200):
        actions = (infos["action_mask"] * rng.random((16, 200))).argmax(axis=1)
        _, rewards, terminated, truncated, infos = envs.step(actions)
        assert not truncated.any()
        endings += rewards[terminated].tolist()
    assert set(endings) == {-1, 1}


def test_an_illegal_placement_changes_nothing():
    env = gym.make("BattleshipDuel-v0", place_ships=True, max_steps=2)
    before, _ = env.reset(seed=0)
    after, _, _, truncated, info = env.step(9)
    assert np.array_equal(before, after)
    assert (info["illegal_action"], truncated, env.step(9)[3]) == (True, False, True)


def test_a_fleet_too_dense_to_place_by_actions_is_refused():
    rules = make_rules(8, 4, [1] * 9 + [8, 8])
    with pytest.raises(ValueError, match="too dense to place by actions"):
        gym.make("BattleshipDuel-v0", rules=rules, place_ships=True)


class LastOpen:
    def act(self, observations, rng=None):
        return 99 - observations[:, Plane.OPEN].reshape(-1, 100)[:, ::-1].argmax(axis=1)


def incoming(observation):
    return np.flatnonzero(observation[DuelPlane.INCOMING]).tolist()


def test_a_new_opponent_fires_at_once_and_hides_the_next_fleet():
    env = gym.make("BattleshipDuel-v0", opponent=LastOpen())
    env.reset(seed=0, options={"first": 1})
    env.set_wrapper_attr("opponent", new := Stubborn())
    assert (incoming(env.step(0)[0]), env.unwrapped.opponent) == ([0, 99], new)
    env.reset()
    assert np.flatnonzero(env.unwrapped.hidden_fleets()).min() == 80
    env.unwrapped.placement = Fixed(TOP)
    env.unwrapped.opponent = Stubborn()
    with pytest.raises(ValueError, match="has no act"):
        env.unwrapped.opponent = "density"
    env.reset()
    assert np.flatnonzero(env.unwrapped.hidden_fleets()).max() == 17


def test_a_new_opponent_with_state_starts_with_each_next_game():
    envs = gym.make_vec("BattleshipDuel-v0", 2, opponent=LastOpen())
    options = {"first": 1, "own_layout": BOTTOM}
    envs.reset(seed=0, options=options)
    envs.set_attr("opponent", Counter())
    envs.reset(options=options | {"reset_mask": np.array([False, True])})
    envs.set_attr("opponent", Counter())
    assert list(map(incoming, envs.step(np.array([0, 0]))[0])) == [[98, 99], [0, 1]]
    assert list(map(incoming, envs.reset(options=options)[0])) == [[0], [0]]


@pytest.mark.parametrize("make", [aec_env, partial(gym.make, "BattleshipDuel-v0")])
def test_a_flag_in_words_means_what_it_says(make):
    env = make(place_ships="false")
    env.reset(seed=0)
    space = env.action_space("player_0") if make is aec_env else env.action_space
    assert space.n == 100


@pytest.mark.parametrize(("name", "value"), [("max_steps", 7), ("strict", True)])
def test_pettingzoo_refuses_to_change_a_setting(name, value):
    env = aec_env(**{name: value}).unwrapped
    with pytest.raises(ValueError, match=f"{name} is fixed"):
        setattr(env, name, 0)
    assert getattr(env, name) == value


def test_a_faulty_opponent_is_reported():
    class Stuck:
        def act(self, observations, rng=None):
            return np.zeros(len(observations), int)

    env = gym.make("BattleshipDuel-v0", opponent=Stuck())
    env.reset(options={"first": 1})
    with pytest.raises(IllegalMoveError, match="the opponent fired at A1, which is closed"):
        env.step(0)
    with pytest.raises(ValueError, match=r"battleship_agents\.load"):
        gym.make("BattleshipDuel-v0", opponent="density")
    with pytest.raises(ValueError, match="made for classic rules, not salvo"):
        gym.make("BattleshipDuel-v0", rules="salvo", opponent=RandomShooter(Game().rules))


def test_the_duel_renders_the_enemy_fleet_only_at_the_end():
    env = gym.make(
        "BattleshipDuel-v0", rules=make_rules(1, 4, [2]), opponent=FirstOpen(), render_mode="ansi"
    )
    env.reset(options={"layout": ["C1-D1"], "own_layout": ["A1-B1"], "first": 1})
    assert env.render().splitlines()[1] == " 1 ~ ~ ~ ~     1 X # ~ ~"
    env.step(0)
    assert env.render().splitlines()[1] == " 1 • ~ # #     1 X X ~ ~"


@pytest.mark.parametrize("rules", PRESETS)
def test_pettingzoo_credits_each_player_and_masks_the_one_who_waits(rules):
    env, totals, hits = aec_env(rules=rules, rewards={"hit": 10}), {}, {}
    env.reset(seed=1)
    for agent in env.agent_iter():
        observation, reward, terminated, _, info = env.last()
        totals[agent], hits[agent] = totals.get(agent, 0) + reward, info["hits"]
        assert not any(env.observe(a)["action_mask"].any() for a in env.agents if a != agent)
        env.step(None if terminated else int(observation["action_mask"].argmax()))
    assert len(set(hits.values())) == 2
    assert totals == {a: 10 * hits[a] + (1 if hits[a] == max(hits.values()) else -1) for a in hits}
