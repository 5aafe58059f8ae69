import numpy as np
import pytest
import torch
from strategies import make_rules

from battleship_agents import load
from battleship_agents.arena.evaluation import evaluate
from battleship_agents.networks.network import Network
from battleship_agents.networks.shooter import NetworkShooter
from battleship_agents.training.config import DQNConfig, PPOConfig
from battleship_agents.training.learning import learning_rate
from battleship_agents.training.replay import PackedReplay, Transitions
from battleship_agents.training.run import make_model, torch_session
from battleship_agents.training.vec_env import TrainingEnv
from battleship_env import Plane
from battleship_env.dealing import uniform_placer

SMALL = make_rules(5, 5, [3, 2])


@pytest.fixture(autouse=True)
def _seeded():
    with torch_session(threads=1, seed=0):
        yield


def build(config):
    network = Network(config.rules, "placement", {"channels": 12, "layers": 2})
    return make_model(config, TrainingEnv(config, 0, None, None), network), network


@pytest.mark.parametrize("kind", [PPOConfig, DQNConfig])
@pytest.mark.parametrize("occupancy", [{}, {"occupancy_coef": 0}])
def test_it_learns_with_and_without_the_occupancy_loss(kind, occupancy):
    model, network = build(kind(rules=SMALL, total_timesteps=25_000, **occupancy))
    model.learn(25_000, log_interval=None)
    shooters = {"learned": NetworkShooter(network, SMALL), "hunt": load("hunt", SMALL)}
    results = evaluate(shooters, SMALL, uniform_placer(SMALL), 1000, seed=0)
    assert results["learned"].shots.mean() < results["hunt"].shots.mean()


class LikesClosedCells(torch.nn.Module):
    """A trunk under which an unmasked choice would always be a closed cell."""

    def __init__(self, rules):
        super().__init__()

    def forward(self, observations):
        return 1 - observations[:, :1]


def tempted_dqn(**options):
    config = DQNConfig(rules=SMALL, n_envs=200, exploration_temperature=0.001, **options)
    model, network = build(config)
    for each in (network, model.policy.q_net_target):
        each.trunk, each.cell_head = (
            LikesClosedCells(SMALL),
            torch.nn.Linear(1, 8).requires_grad_(False),
        )
        each.cell_head.weight.fill_(20)
        each.cell_head.bias.zero_()
        each.value_head[-1].weight.data.zero_()
        each.value_head[-1].bias.data.zero_()
    model._last_obs = model.env.reset()
    for cell in range(0, 20, 5):
        model._last_obs = model.env.step(np.full(200, cell))[0]
    return model


@pytest.mark.parametrize(
    ("learning_starts", "epsilon"),
    [(10**6, 0), (0, 1), (0, 0)],
    ids=["warm-up", "exploring", "greedy"],
)
def test_dqn_never_chooses_a_closed_cell(learning_starts, epsilon):
    model = tempted_dqn(learning_starts=learning_starts)
    model.exploration_rate = epsilon
    actions = model._sample_action()[0]
    assert model.env.action_masks()[np.arange(200), actions].all()


def test_dqn_never_values_a_closed_cell_in_its_target():
    model = tempted_dqn()
    following, dones = torch.from_numpy(model._last_obs), torch.arange(200) < 100
    following[:50, Plane.OPEN] = 0
    targets = model.td_targets(Transitions(None, None, None, torch.ones(200), dones, following))
    assert targets.tolist() == pytest.approx([1] * 100 + [1 + 0.3 * 0.5] * 100)


def test_dqn_values_the_online_networks_choice_with_the_target_network():
    model, online = build(DQNConfig(rules=SMALL, n_envs=4))
    model.policy.q_net_target = target = Network(SMALL, "conv", {})
    model.env.reset()
    following = torch.from_numpy(model.env.step(np.array([1, 7, 8, 13]))[0])
    choices, slow = online(following).preferences.argmax(1), target(following)
    assert (choices != slow.preferences.argmax(1)).any()
    expected = 0.3 * (slow.value + slow.preferences[range(4), choices].exp())
    batch = Transitions(None, None, None, torch.zeros(4), torch.zeros(4, dtype=bool), following)
    assert torch.allclose(model.td_targets(batch), expected)


def test_dqn_explores_in_each_game_on_its_own():
    model, _ = build(DQNConfig(n_envs=400, learning_starts=0))
    model.policy.q_net = load("ppo").network
    model.config = model.config.model_copy(update={"exploration_temperature": 0.001})
    model._last_obs, model.exploration_rate = model.env.reset(), 0.5
    assert 0.4 < np.isin(model._sample_action()[0], [44, 45, 54, 55]).mean() < 0.65


def test_the_replay_buffer_returns_what_happened_after_it_wraps():
    env = TrainingEnv(DQNConfig(rules=SMALL, n_envs=4, colour_bonus=0), 0, None, None)
    buffer, shooter, observations = (
        PackedReplay(100, env, "cpu"),
        load("random", SMALL, 0),
        env.reset(),
    )
    for _ in range(70):
        actions = shooter.act(observations)
        following, rewards, dones, infos = env.step(actions)
        buffer.add(observations, following, actions, rewards, dones, infos)
        observations = following
    batch = buffer.draw(2000)
    assert torch.equal(batch.rewards, batch.fleets[range(2000), batch.actions].float())
    closed = (batch.observations - batch.next_observations)[:, Plane.OPEN].flatten(1)
    assert torch.equal(
        closed[~batch.dones].long(), torch.eye(25).long()[batch.actions][~batch.dones]
    )
    assert batch.dones.any()


def test_a_hit_is_paid_to_the_step_that_calls_it():
    class Row:
        def place(self, count, rng):
            return [["A1-C1", "A3-B3"]] * count

    config = PPOConfig(rules=make_rules(4, 4, [3, 2], salvo=True), n_envs=1, miss_reward=-1)
    env = TrainingEnv(config, 0, Row(), None)
    env.reset()
    steps = [env.step(np.array([cell])) for cell in (15, 0, 1, 2, 8, 9)]
    assert [step[1][0] for step in steps] == [-1, 5, 1, 1, 5, 1]
    assert steps[-1][3][0]["terminal_observation"][Plane.HIT].sum() == 5
    assert steps[-1][0][0, Plane.OPEN].all()
    assert np.flatnonzero(env.fleets).tolist() == [0, 1, 2, 8, 9]


def test_the_learning_rate_rises_and_then_falls_to_zero():
    config = PPOConfig(learning_rate=1, warmup_fraction=0.2)
    rates = [learning_rate(config, remaining) for remaining in (1, 0.9, 0.8, 0.5, 0, -0.1)]
    assert rates == pytest.approx([0, 0.45, 0.8, 0.5, 0, 0])
