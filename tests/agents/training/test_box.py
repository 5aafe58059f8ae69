"""`observation_dtype` gives the `Box` that these libraries insist on."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from battleship_agents import make_sb3_env
from battleship_env import Plane

BOX = {"rules": {"rows": 4, "cols": 5, "fleet": [3, 2]}, "observation_dtype": np.float32}


@pytest.mark.parametrize("opponent", [None, "random"])
def test_vec_normalize_and_vec_frame_stack_train_through_whole_games(opponent):
    normalized = VecNormalize(make_sb3_env(4, opponent=opponent, strict=True, **BOX))
    envs = VecFrameStack(normalized, 3, channels_order="first")
    model = MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(128)
    assert len(model.ep_info_buffer) >= 4
    assert 0.2 < normalized.obs_rms.mean[Plane.OPEN].mean() < 0.8
    first = envs.reset().copy()
    second = envs.step(np.arange(4))[0]
    planes = first.shape[1] // 3
    assert np.array_equal(second[:, planes : 2 * planes], first[:, 2 * planes :])
    assert (second[:, 2 * planes :] != first[:, 2 * planes :]).any()


@pytest.mark.parametrize("batched", [False, True], ids=["single", "native batch"])
def test_torchrl_accepts_the_specs_and_plays_masked_games(batched):
    from tensordict.nn import TensorDictModule
    from torchrl.envs import GymWrapper, check_env_specs

    def make():
        if batched:
            return gym.make_vec("Battleship-v0", 3, autoreset_mode="SameStep", **BOX)
        return gym.make("Battleship-v0", **BOX)

    def first_open_cell(observation):
        return observation[..., Plane.OPEN, :, :].flatten(-2).argmax(-1)

    policy = TensorDictModule(first_open_cell, ["observation"], ["action"])
    env = GymWrapper(make(), categorical_action_encoding=True)
    check_env_specs(env, seed=0)
    rollout = env.rollout(45, policy, break_when_any_done=False)
    ended = rollout["next", "terminated"][..., 0]
    assert (ended.sum(-1) >= 2).all()
    hits = rollout["next", "observation"][ended][:, Plane.HIT].sum((1, 2))
    assert torch.equal(hits, torch.full_like(hits, 5))
