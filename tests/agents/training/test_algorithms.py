import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from strategies import make_rules
from tiny import STORED

from battleship_agents import load, make_sb3_env
from battleship_agents.evaluation.solo import count_shots
from battleship_agents.networks.feed_forward import Network
from battleship_agents.networks.shooters import NetworkShooter
from battleship_agents.networks.trunks.features import guess_names
from battleship_agents.training.algorithms.dqn import MaskedDQN
from battleship_agents.training.algorithms.optimizer import learning_rate
from battleship_agents.training.algorithms.ppo import PPO
from battleship_agents.training.algorithms.replay import PackedReplay, Transitions
from battleship_agents.training.config import DQNConfig, PPOConfig
from battleship_agents.training.config.settings import read_settings
from battleship_agents.training.envs.labelled import TrainingEnv
from battleship_agents.training.process import torch_session
from battleship_env import Plane
from battleship_env.placement.uniform import uniform_placer

SMALL = make_rules(5, 5, [3, 2])
OWN_LOSS_ALONE = {"occupancy_coef": 0, "expected_reward_coef": 0, "soft_labels": False}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)
    with torch_session(threads=1):
        yield


def build(config):
    network = Network(config.rules, "placement", {"channels": 12, "layers": 2})
    algorithm = {"ppo": PPO, "dqn": MaskedDQN}[config.algorithm]
    model = algorithm(config, TrainingEnv(config, 0), network)
    model.set_logger(Logger(None, []))
    return model, network


@pytest.mark.parametrize("kind", [PPOConfig, DQNConfig])
@pytest.mark.parametrize("keys", [{}, OWN_LOSS_ALONE], ids=["default", "own-loss-alone"])
@pytest.mark.slow
def test_it_learns_to_beat_hunt(kind, keys):
    model, network = build(
        kind(rules=SMALL, total_timesteps=12_000, n_envs=64, batch_size=64, **keys)
    )
    shooters = {"learned": NetworkShooter(network, SMALL), "hunt": load("hunt", SMALL)}

    def lead():
        results = count_shots(shooters, SMALL, uniform_placer(SMALL), 500, seed=0)
        return results["hunt"].shots.mean() - results["learned"].shots.mean()

    assert lead() < 0
    model.learn(12_000, log_interval=None)
    assert lead() > 0.5


@pytest.mark.parametrize("rules", ["classic", "sinkings=silent"])
def test_ppo_plain_is_paid_as_the_environment_pays_and_reads_no_label(rules):
    config = read_settings("ppo-plain", {"rules": rules, "n_envs": 8}).validate()
    model, network = build(config)
    shooter, observations = load("density", config.rules, 0), model.env.reset()
    for _ in range(60):
        observations, rewards, _, _ = model.env.step(shooter.act(observations))
        assert rewards.tolist() == [-1] * 8
    seen, labels = torch.from_numpy(observations), map(torch.tensor, model.env.labels)
    assert model.policy.losses(network(seen), seen, *labels)[0] == 0


@pytest.mark.parametrize("dtype", [torch.int8, torch.float32])
def test_unnamed_sinkings_that_can_be_told_apart_are_read_as_if_named(dtype):
    def sink_the_destroyer_and_the_carrier(rules):
        env = TrainingEnv(PPOConfig(rules=rules, n_envs=1), 0)
        env.set_options({"layout": ["A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9"]})
        env.reset()
        seen = [env.step(np.array([cell]))[0] for cell in (80, 81, 0, 1, 2, 3, 4, 20)]
        return torch.from_numpy(np.concatenate(seen)).to(dtype)

    named, unnamed = map(sink_the_destroyer_and_the_carrier, ("classic", "sinkings=unnamed"))
    assert not torch.equal(named, unnamed)
    assert torch.equal(guess_names(unnamed, (5, 4, 3, 3, 2)), named)


class Weights(BaseCallback):
    """Notes the weights between updates."""

    def __init__(self, network):
        super().__init__()
        self.network, self.seen = network, []

    def _on_rollout_start(self):
        self.seen.append(torch.nn.utils.parameters_to_vector(self.network.parameters()))

    _on_training_end = _on_rollout_start

    def _on_step(self):
        return True


@pytest.mark.parametrize(("steps", "rollouts"), [(1, 1), (256, 1), (512, 2), (600, 3)])
def test_every_rollout_teaches(steps, rollouts):
    model, network = build(PPOConfig(rules=SMALL, n_envs=16, n_steps=16, total_timesteps=steps))
    model.learn(steps, weights := Weights(network), log_interval=None)
    assert (torch.stack(weights.seen).diff(dim=0).abs().amax(dim=1) > 1e-4).tolist() == [
        True
    ] * rollouts


def test_a_dqn_run_shorter_than_its_warm_up_learns_in_its_second_half():
    config = DQNConfig(rules=SMALL, n_envs=16, total_timesteps=128, learning_starts=4096)
    model, network = build(config)
    model.learn(128, weights := Weights(network), log_interval=None)
    assert torch.stack(weights.seen).diff(dim=0).any(dim=1).tolist() == [False] * 3 + [True] * 5


@pytest.mark.parametrize("kind", [PPOConfig, DQNConfig])
def test_the_model_serves_stock_callbacks(kind, tmp_path):
    model, network = build(kind(rules=SMALL, n_envs=16, total_timesteps=256))
    model.learn(256, log_interval=None)
    observations = model._last_obs
    greedy = network(torch.from_numpy(observations)).preferences.argmax(1).tolist()
    masks = model.env.action_masks()
    assert model.predict(observations, action_masks=masks, deterministic=True)[0].tolist() == greedy
    assert model.predict(observations[3], deterministic=True)[0] == greedy[3]
    lengths = evaluate_policy(model, model.env, 16, return_episode_rewards=True)[1]
    assert len(lengths) == 16
    model.save(tmp_path / "model.zip")
    saved = load(tmp_path / "model.zip", SMALL, trust=True)
    assert np.array_equal(saved.act(observations), NetworkShooter(network, SMALL).act(observations))
    stock = (MaskablePPO if kind is PPOConfig else DQN).load(tmp_path / "model.zip", buffer_size=16)
    assert stock.predict(observations, deterministic=True)[0].tolist() == greedy


@pytest.mark.parametrize("algorithm", ["ppo", "imitation", "league", "dqn"])
def test_sb3_itself_opens_the_zip_of_a_stored_run(algorithm):
    path = STORED / f"v2/{algorithm}-run.zip"
    model = (DQN if algorithm == "dqn" else MaskablePPO).load(path, buffer_size=16)
    agent = load(path, trust=True)
    games = make_sb3_env(4, agent.rules, seed=0)
    games.reset()
    observations = games.step(np.array([1, 2, 4, 7]))[0]
    assert model.predict(observations, deterministic=True)[0].tolist() == list(
        agent.act(observations)
    )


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
    model._setup_learn(10**6)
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
    actions = model.explore(model._last_obs)
    assert model.env.action_masks()[np.arange(200), actions].all()


def test_dqn_never_values_a_closed_cell_in_its_target():
    model = tempted_dqn()
    following, dones = torch.from_numpy(model._last_obs), torch.arange(200) < 100
    following[:50, Plane.OPEN] = 0
    targets = model.td_targets(
        Transitions(None, None, torch.ones(200), dones, following, None, None)
    )
    assert targets.tolist() == pytest.approx([1] * 100 + [1 + 0.3 * 0.5] * 100)


def test_dqn_values_the_online_networks_choice_with_the_target_network():
    model, online = build(DQNConfig(rules=SMALL, n_envs=4))
    model.policy.q_net_target = target = Network(SMALL, "conv", {})
    model.env.reset()
    following = torch.from_numpy(model.env.step(np.array([1, 7, 8, 13]))[0])
    choices, slow = online(following).preferences.argmax(1), target(following)
    assert (choices != slow.preferences.argmax(1)).any()
    expected = 0.3 * (slow.value + slow.preferences[range(4), choices].exp())
    batch = Transitions(
        None, None, torch.zeros(4), torch.zeros(4, dtype=bool), following, None, None
    )
    assert torch.allclose(model.td_targets(batch), expected)


def test_dqn_explores_in_each_game_on_its_own():
    model, _ = build(DQNConfig(n_envs=400, learning_starts=0))
    model.policy.q_net = load("ppo").network
    model.config = model.config.model_copy(update={"exploration_temperature": 0.001})
    model._setup_learn(10**6)
    model.exploration_rate = 0.5
    assert 0.4 < np.isin(model.explore(model._last_obs), [44, 45, 54, 55]).mean() < 0.65


def test_the_replay_buffer_returns_what_happened_after_it_wraps():
    env = TrainingEnv(
        DQNConfig(rules=SMALL, n_envs=4, colour_bonus=0, length_power=0), 0, None, None
    )
    buffer, shooter, observations = (
        PackedReplay(100, 4, env.observation_space.shape),
        load("random", SMALL, 0),
        env.reset(),
    )
    for _ in range(70):
        actions, labels = shooter.act(observations), env.labels
        following, rewards, dones, _ = env.step(actions)
        buffer.add(observations, actions, rewards, dones, labels)
        observations = following
    batch = buffer.sample(2000, 0.5, torch.Generator(), "cpu")
    for label in (batch.occupancy, batch.expected_rewards):
        assert torch.allclose(batch.rewards, label[range(2000), batch.actions], atol=1e-3)
    assert len(batch.rewards.unique()) > 10
    closed = (batch.observations - batch.next_observations)[:, Plane.OPEN].flatten(1)
    assert torch.equal(
        closed[~batch.dones].long(), torch.eye(25).long()[batch.actions][~batch.dones]
    )
    assert batch.dones.any()


def test_the_learning_rate_rises_and_then_falls_to_zero():
    config = PPOConfig(learning_rate=1, warmup_fraction=0.2)
    rates = [learning_rate(config, remaining) for remaining in (1, 0.9, 0.8, 0.5, 0, -0.1)]
    assert rates == pytest.approx([0, 0.45, 0.8, 0.5, 0, 0])


def test_a_run_of_steps_sums_discounted_rewards_until_its_game_ends():
    env = TrainingEnv(DQNConfig(rules=SMALL, n_envs=1), 0, None, None)
    env.reset()
    buffer = PackedReplay(6, 1, env.observation_space.shape, span=3)
    for step in range(-2, 6):
        observations = np.full((1, *env.observation_space.shape), step % 2, np.int8)
        buffer.add(observations, step, 10.0**step, step == 2, env.labels)
    batch = buffer.sample(100, 0.5, torch.Generator(), "cpu")
    drawn = zip(batch.actions.tolist(), batch.rewards.tolist(), batch.dones.tolist(), strict=True)
    assert set(drawn) == {(0, 1 + 5 + 25, True), (1, 10 + 50, True), (2, 100, True)}
    assert (batch.observations != batch.next_observations).all()
    buffer.add(observations, 6, 0.0, False, env.labels)
    batch = buffer.sample(100, 0.5, torch.Generator(), "cpu")
    assert set(batch.rewards[~batch.dones].tolist()) == {1000 + 5000 + 25000}
