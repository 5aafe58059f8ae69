import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from battleship_env import InputError, cell_name
from battleship_env.envs.memory_tasks import MEMORY_TASKS, task_name

IDS = [task.env_id for task in MEMORY_TASKS.values()]


@pytest.mark.parametrize("env_id", IDS)
def test_the_checkers_pass(env_id):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = gym.make(EnvSpec.from_json(gym.spec(env_id).to_json())).unwrapped
    check_env(env)
    check_for_sb3(env)


@pytest.mark.parametrize("level", ["Easy", "Medium", "Hard"])
def test_the_same_fleet_and_shots_go_as_in_popgym(level):
    theirs = getattr(pytest.importorskip("popgym.envs.battleship"), f"Battleship{level}")()
    ours, rng, endings = gym.make(f"BattleshipPOPGym{level}-v0"), np.random.default_rng(0), set()
    rules = ours.unwrapped.rules
    assert (rules.rows, rules.cols, list(rules.lengths)) == (
        *theirs.action_space.nvec,
        theirs.ship_sizes,
    )
    for game in range(20):
        ours.reset(seed=game), theirs.reset()
        fleet = ours.unwrapped.hidden_fleets() > 0
        theirs.board = fleet.reshape(theirs.board.shape).astype(np.int8)
        aim = 1 + game * fleet  # later games find the ships sooner
        over = False
        while not over:
            cell = rng.choice(rules.cells, p=aim / aim.sum())
            shown, reward, terminated, truncated, info = ours.step(cell)
            hit, paid, won, capped, _ = theirs.step(divmod(cell, rules.cols))
            assert (shown[-1], reward, terminated) == (hit, paid, won), cell_name(cell, rules)
            assert truncated == (capped and not won)
            assert info["action_mask"].all()
            over = terminated or truncated
        endings.add(terminated)
    assert endings == {True, False}


def test_pobax_pays_101_less_the_steps():
    env = gym.make("BattleshipPOBAX-v0")
    env.reset(options={"layout": ["A1-E1", "F1-I1", "A2-C2", "D2-E2"]})
    steps = [env.step(cell) for cell in [0, *range(15)]]
    assert [step[1] for step in steps] == [-1] * 15 + [100]
    assert [step[2] for step in steps] == [False] * 15 + [True]
    assert steps[0][-1]["action_mask"].tolist() == [0] + [1] * 99


@pytest.mark.parametrize("name", ["popgym-easy", "pobax"])
@pytest.mark.parametrize("repeats", [False, True])
def test_the_floors_and_returns_are_those_of_random_play(name, repeats):
    task, games, rng = MEMORY_TASKS[name], 1000, np.random.default_rng(0)
    envs, cells = gym.make_vec(task.env_id, games), task.rules.cells
    envs.reset(seed=0)
    orders = rng.random((cells, games)).argsort(axis=0)
    (returns, steps, hits), playing = np.zeros((3, games)), np.ones(games, bool)
    for actions in rng.integers(cells, size=(task.max_steps, games)) if repeats else orders:
        _, rewards, terminated, truncated, infos = envs.step(actions)
        returns += rewards * playing
        steps += playing
        hits[playing] = infos["hits"][playing]
        playing &= ~(terminated | truncated)
    assert not playing.any()
    assert task.returns(steps, hits) == pytest.approx(returns)
    error = returns.std() / games**0.5
    assert task.random_return(repeats=repeats) == pytest.approx(returns.mean(), abs=3.5 * error)


def test_the_floor_without_repeats_has_its_closed_form():
    assert MEMORY_TASKS["pobax"].random_return(repeats=False) == pytest.approx(101 - 14 * 101 / 15)


def test_a_task_goes_by_its_name_or_its_id():
    assert task_name("POPGym Easy") == task_name("BattleshipPOPGymEasy-v0") == "popgym-easy"
    with pytest.raises(InputError, match="did you mean 'popgym-hard'"):
        task_name("popgym-hrad")
