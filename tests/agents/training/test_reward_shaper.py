import numpy as np
import pytest
import torch
from strategies import make_rules

from battleship_agents import load, train
from battleship_agents.networks.checkpoints.container import read_tensors
from battleship_agents.training.config import PPOConfig
from battleship_agents.training.envs.labelled import TrainingEnv
from battleship_agents.training.process import torch_session
from battleship_agents.training.resume_state import KIND, VERSION

SMALL = make_rules(5, 5, [3, 2])


@pytest.fixture(scope="module")
def env():
    """Games whose critic has learned from `density`, and learns no more."""
    torch.manual_seed(0)
    with torch_session(threads=1):
        env = TrainingEnv(PPOConfig(rules=SMALL, n_envs=128, objective="shots"), 0, None, None)
        play(env, "density", 1200)
    env.shaper._learn = lambda steps: None
    return env


def play(env, name, steps):
    """Return the shots and the return of each finished game."""
    agent, observations, games = load(name, SMALL, 0), env.reset(), []
    for _ in range(steps):
        observations, _, dones, infos = env.step(agent.act(observations))
        games += [
            (infos[row]["episode"]["l"], infos[row]["episode"]["r"]) for row in dones.nonzero()[0]
        ]
    return np.transpose(games)


@pytest.mark.slow
def test_returns_lose_most_of_their_luck(env):
    shots, returns = play(env, "density", 100)
    assert returns.std() < 0.4 * shots.std()


@pytest.mark.slow
def test_returns_rank_players_by_their_mean_shots(env):
    (few, good), (many, bad) = play(env, "density", 400), play(env, "hunt", 400)
    assert many.mean() - few.mean() > 1.5
    assert good.mean() - bad.mean() == pytest.approx(many.mean() - few.mean(), abs=0.25)


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_resumed_run_keeps_its_critic(algorithm, tmp_path, undrawn):
    def critic():
        tensors = read_tensors(tmp_path / "resume.safetensors", KIND, VERSION)[1]
        return np.concatenate([np.ravel(v) for k, v in sorted(tensors.items()) if ".critic." in k])

    keys = {"rules": SMALL, "objective": "shots", "n_envs": 16, "eval_games": 2}
    train(algorithm, total_timesteps=512, eval_interval=10**6, run_dir=tmp_path, **keys)
    before = critic()
    train(tmp_path, resume=True, total_timesteps=528)
    assert np.array_equal(critic(), before)
