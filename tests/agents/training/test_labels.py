import numpy as np
import pytest
import torch
from strategies import make_rules

from battleship_agents import load
from battleship_agents.networks.constants import MASKED_LOGIT
from battleship_agents.networks.feed_forward import NetworkOutput
from battleship_agents.training.algorithms.losses import reward_loss
from battleship_agents.training.config import PPOConfig
from battleship_agents.training.envs.labelled import TrainingEnv
from battleship_env import Plane
from battleship_env.placement.placers import as_placer

PLAIN = {"length_power": 0, "colour_bonus": 0, "find_bonus": 0}


class TwoRows:
    def place(self, count, rng):
        return [["A1-C1", "A3-B3"]] * count


def one_game(salvo=False, **keys):
    config = PPOConfig(rules=make_rules(4, 4, [3, 2], salvo=salvo), n_envs=1, **PLAIN | keys)
    env = TrainingEnv(config, 0, TwoRows(), None)
    env.reset()
    return env


@pytest.mark.parametrize(
    ("salvo", "keys", "rewards"),
    [
        (False, {"hit_reward": 2, "miss_reward": -1}, [-1, 2, 2, 2, 2, 2]),
        (False, {"length_power": 2}, [0, 1, 1, 1, 2.25, 2.25]),
        (False, {"sink_reward": 4}, [0, 1, 1, 5, 1, 5]),
        (False, {"colour_bonus": 0.5}, [0, 1.5, 1, 1.5, 1.5, 1]),
        (False, {"find_bonus": 3, "repeat_share": 0.5}, [0, 1, 1, 1, 1, 1]),
        (True, {"find_bonus": 3}, [0, 4, 1, 1, 4, 1]),
        (True, {"repeat_share": 0.5, "sink_reward": 4}, [0, 1, 1, 5, 1, 4.5]),
    ],
)
def test_a_hit_is_paid_to_the_step_that_calls_it(salvo, keys, rewards):
    env = one_game(salvo, **keys)
    assert np.flatnonzero(env.labels.occupancy).tolist() == [0, 1, 2, 8, 9]
    steps = [env.step(np.array([cell])) for cell in (15, 0, 1, 2, 8, 9)]
    assert [step[1][0] for step in steps] == rewards
    (last,) = steps[-1][3]
    assert last["terminal_observation"][Plane.HIT].sum() == 5
    assert (last["episode"]["l"], last["episode"]["r"]) == (6, sum(rewards))
    assert last["is_success"] is True
    assert steps[-1][0][0, Plane.OPEN].all()


def test_every_open_cell_is_labelled_with_what_it_would_pay():
    env = one_game(length_power=1, sink_reward=4)
    for cell in (8, 0):
        env.step(np.array([cell]))
    assert env.labels.expected_rewards[0].tolist() == [
        0,
        1,
        1,
        0,
        0,
        0,
        0,
        0,
        0,
        5.5,
        0,
        0,
        0,
        0,
        0,
        0,
    ]


def test_soft_labels_have_the_same_mean_and_less_noise():
    def labels(soft):
        keys = {"n_envs": 8000, "soft_labels": soft, "length_power": 1, "sink_reward": 1}
        env = TrainingEnv(PPOConfig(rules=make_rules(5, 5, [3, 2]), **keys), 0, None, None)
        env.reset()
        for cell in (12, 6):
            env.step(np.full(8000, cell))
        return np.array(env.labels)

    soft, hard = labels(True), labels(False)
    assert soft.mean(axis=1) == pytest.approx(hard.mean(axis=1), abs=0.025)
    assert (soft.var(axis=1).sum(axis=1) < 0.5 * hard.var(axis=1).sum(axis=1)).all()


@pytest.mark.parametrize(
    ("placement", "opponent", "soft"),
    [
        ("uniform", None, True),
        ("edges", None, False),
        (None, "hunt", True),
        (None, "league", False),
    ],
)
def test_labels_are_soft_only_where_fleets_are_uniform(placement, opponent, soft):
    config = PPOConfig(n_envs=2)
    placer = placement and as_placer(placement, config.rules)
    env = TrainingEnv(config, 0, placer, opponent and load(opponent))
    env.reset()
    assert np.isin(env.labels.occupancy, (0, 1)).all() != soft


def test_the_reward_loss_is_least_at_the_log_of_the_mean_and_skips_closed_cells():
    observations = torch.zeros(2, 1, 1, 3)
    observations[..., :2] = 1
    worth = torch.tensor([[0, 0.5, 0], [3, 0.1, 0]])
    logs = torch.tensor([np.log(1.5), np.log(0.3), MASKED_LOGIT], requires_grad=True)
    loss = reward_loss(NetworkOutput(logs.expand(2, 3), None, None), observations, worth)
    loss.backward()
    assert logs.grad.tolist() == pytest.approx([0, 0, 0], abs=1e-6)
    assert loss.item() == pytest.approx((1.8 - 1.5 * np.log(1.5) - 0.3 * np.log(0.3)) / 2)
