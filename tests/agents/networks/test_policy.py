from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from battleship_agents import BattleshipPolicy, load, make_sb3_env
from battleship_env import InputError
from battleship_env.rules import PRESETS, as_rules

SMALL = {"rows": 5, "cols": 4, "fleet": [3, 2]}
HITS = {"hit": 1, "miss": 0}
QUICK = {"n_steps": 8, "batch_size": 64, "n_epochs": 1, "seed": 0}


def positions(envs, steps=4):
    observations = envs.reset()
    for _ in range(steps):
        observations = envs.step(envs.action_masks().argmax(axis=1))[0]
    return observations


def chances(policy, observations, masks=None):
    with torch.no_grad():
        return policy.get_distribution(torch.as_tensor(observations), masks).distribution.probs


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_stock_training_learns_and_its_callback_keeps_the_best_model(tmp_path):
    held_out = make_sb3_env(50, SMALL, seed=1)
    envs = make_sb3_env(16, SMALL, rewards=HITS)
    model = MaskablePPO(BattleshipPolicy, envs, learning_rate=0.005, gamma=0.3, **QUICK)
    keeper = MaskableEvalCallback(
        held_out, n_eval_episodes=200, eval_freq=128, best_model_save_path=tmp_path, verbose=0
    )
    model.learn(6144, keeper)
    best = MaskablePPO.load(tmp_path / "best_model.zip")
    assert -evaluate_policy(best, held_out, 200)[0] < 13  # random fire takes 17.5


@pytest.mark.parametrize("rules", [*PRESETS, SMALL], ids=str)
def test_the_rules_come_from_the_environment_and_survive_saving(rules, tmp_path):
    envs = make_sb3_env(8, rules, seed=0)
    model = MaskablePPO(BattleshipPolicy, envs, **QUICK).learn(64)
    model.save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pt")
    observations = positions(envs)
    for policy in (
        MaskablePPO.load(tmp_path / "model.zip").policy,
        BattleshipPolicy.load(tmp_path / "policy.pt"),
    ):
        assert policy.network.rules == as_rules(rules)
        assert torch.equal(chances(policy, observations), chances(model.policy, observations))


def test_a_zip_gives_its_network_to_our_own_tools(tmp_path):
    envs = make_sb3_env(8, SMALL, seed=0)
    model = MaskablePPO(BattleshipPolicy, envs, **QUICK).learn(64)
    model.save(tmp_path / "model.zip")
    observations = torch.tensor(positions(envs))
    network = load(tmp_path / "model.zip", trust=True).network
    assert torch.equal(network(observations)[0], model.policy.network(observations)[0])


def test_a_trunk_may_be_given_as_its_class(tmp_path):
    class Trunk(torch.nn.Conv2d):
        def __init__(self, rules):
            super().__init__(10, 3, 1)

    model = PPO(BattleshipPolicy, make_sb3_env(8, SMALL), policy_kwargs={"network": Trunk}, **QUICK)
    model.save(tmp_path / "model.zip")
    trunk = load(tmp_path / "model.zip", trust=True).network.trunk
    assert torch.equal(trunk.weight, model.policy.network.trunk.weight)


def test_predict_needs_no_masks_and_obeys_those_it_is_given():
    env = gym.make("Battleship-v0", rules=SMALL, strict=True, observation_dtype=np.float32)
    model = PPO(BattleshipPolicy, env, n_steps=64, n_epochs=1, seed=0).learn(64)
    observation, done = env.reset(seed=0)[0], False
    only = np.arange(20) == 13
    assert model.policy.predict(observation, action_masks=only)[0] == 13
    while not done:
        observation, _, done, _, _ = env.step(model.predict(observation)[0])


def test_it_learns_where_to_place_its_ships():
    envs = make_sb3_env(8, SMALL, opponent="random", place_ships=True, strict=True)
    model = MaskablePPO(BattleshipPolicy, envs, **QUICK).learn(256)
    assert model.policy.placing.detach().any(dim=1).all()
    with torch.no_grad():
        model.policy.placing[0, 21] = 50
    assert (model.predict(envs.reset(), action_masks=envs.action_masks())[0] == 21).all()
    assert not chances(model.policy, positions(envs))[:, 20:].any()


def test_what_it_cannot_read_is_named():
    def box():
        return make_sb3_env(8, SMALL, observation_dtype=np.float32)

    with pytest.raises(InputError, match="norm_obs=False"):
        MaskablePPO(BattleshipPolicy, VecNormalize(box()), **QUICK).learn(64)
    MaskablePPO(BattleshipPolicy, VecNormalize(box(), norm_obs=False), **QUICK).learn(64)
    with pytest.raises(InputError, match="temperature must be a number"):
        MaskablePPO(BattleshipPolicy, box(), policy_kwargs={"temperature": "0.1"})
    with pytest.raises(InputError, match="neither flattened nor stacked"):
        MaskablePPO(BattleshipPolicy, VecFrameStack(box(), 2))
    with pytest.raises(InputError, match=r"needs the board.*classic.*MlpPolicy"):
        MaskablePPO(BattleshipPolicy, box(), policy_kwargs={"rules": "classic"})


def test_a_stored_zip_opens_with_its_rules_and_its_preferences():
    path = Path(__file__).parents[2] / "stored/v2/stock-policy.zip"
    agent = load(path, trust=True)
    assert agent.rules == as_rules({"rows": 3, "cols": 4, "fleet": [3, 2]})
    envs = make_sb3_env(1, agent.rules, opponent="random")
    envs.set_options({"own_layout": ["B1-B3", "D1-D2"], "first": 0})
    rim, middle = [0.0015, 0.0024, 0.0024, 0.0015], [0.0032, 0.4891, 0.4891, 0.0032]
    first_shot = chances(MaskablePPO.load(path).policy, envs.reset())[0, :12]
    assert first_shot.tolist() == pytest.approx([*rim, *middle, *rim], abs=2e-4)
