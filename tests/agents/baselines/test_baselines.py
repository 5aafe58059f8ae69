import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from strategies import PRESETS, small_rules

from battleship_agents import evaluate, load
from battleship_agents.baselines import BASELINES
from battleship_env import Rules, cell_name, parse_cell


def mean_shots(names, rules, games):
    return [score.mean_shots for score in evaluate(list(names), rules, games=games).values()]


def after(layout, shots, rules="classic"):
    env = gym.make("Battleship-v0", rules=rules)
    env.reset(options={"layout": layout})
    return [env.step(parse_cell(shot))[0] for shot in shots.split()][-1]


def choices(name, observation, rules="classic"):
    return set(map(cell_name, load(name, rules, seed=0).act(np.repeat(observation[None], 200, 0))))


@pytest.mark.slow
def test_strength_on_classic():
    random, hunt, parity = mean_shots(["random", "hunt", "parity"], Rules(), 3000)
    assert random == pytest.approx(17 * 101 / 18, abs=0.25)
    assert parity < 52 < hunt < 61
    assert mean_shots(["density"], Rules(), 8000)[0] < 44.6


@pytest.mark.parametrize("preset", PRESETS[1:])
def test_each_beats_the_one_before(preset):
    means = mean_shots(BASELINES, Rules.preset(preset), 1000)
    assert means == sorted(means, reverse=True)


@given(small_rules(house=True))
def test_they_finish_any_game_with_legal_shots(rules):
    assert max(mean_shots(BASELINES, rules, 8)) <= rules.cells


@pytest.mark.parametrize("name", ["hunt", "parity", "density"])
def test_a_line_of_hits_on_two_ships(name):
    layout = ["A10-E10", "G7-J7", "D3-D5", "E3-E5", "I1-J1"]
    assert choices(name, after(layout, "D4 E4")) <= {"C4", "F4"}
    assert choices(name, after(layout, "D4 E4 C4 F4")) <= {"D3", "D5", "E3", "E5"}
    assert choices(name, after(layout, "D4 E4 C4 F4 D3 D5")) <= {"E3", "E5"}


def test_an_unnamed_sinking_is_not_followed_up_as_a_wounded_ship():
    rules, layout = Rules(sinkings="unnamed"), ["A10-E10", "G7-J7", "D3-D5", "E3-E5", "I1-J1"]
    assert len(choices("hunt", after(layout, "D3 D4 D5", rules), rules)) > 50
    assert choices("hunt", after(layout, "D3 D4 D5 G7", rules), rules) == {"F7", "H7", "G6", "G8"}


def test_parity_skips_a_gap_that_no_ship_fits():
    observation = after(["A10-E10", "G7-J7", "D3-D5", "E3-E5", "I1-J1"], "B1 A2")
    cells = choices("parity", observation)
    assert "A1" not in cells
    assert {sum(divmod(parse_cell(cell), 10)) % 2 for cell in cells} == {0}


@pytest.mark.parametrize("name", ["hunt", "parity", "density"])
def test_a_volley_is_spread(name):
    observation = after(["A10-E10", "G7-J7", "D3-D5", "E3-E5", "I1-J1"], "E5", "salvo")
    assert not choices(name, observation, "salvo") & {"E4", "E6", "D5", "F5"}


@pytest.mark.parametrize("name", [*BASELINES, "ppo", "dqn", "league"])
def test_the_shooter_interface(name):
    envs, shooter = gym.make_vec("BattleshipDuel-v0", 16), load(name)
    observations, _ = envs.reset(seed=0)
    for _ in range(15):
        observations, *_, infos = envs.step(shooter.act(observations))
        assert not infos["illegal_action"].any()
    before = observations.copy()
    first, second = (s.act(observations, np.random.default_rng(1)) for s in (shooter, load(name)))
    assert np.array_equal(first, second)
    scores = shooter.scores(observations)
    assert np.allclose(scores[::-1], shooter.scores(observations[::-1]), atol=1e-4)
    assert not scores[observations[:, 0] == 0].any()
    assert np.array_equal(observations, before)
    assert shooter.act(observations[:0]).shape == (0,)
    with pytest.raises(ValueError, match=r"observation\[None\]"):
        shooter.act(observations[0, :13])
