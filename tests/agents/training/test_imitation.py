import numpy as np
import pytest
import torch
from strategies import make_rules
from torch.nn.functional import logsigmoid

from battleship_agents import load, train
from battleship_agents.networks.checkpoints.reader import load_checkpoint
from battleship_agents.networks.feed_forward import Network, NetworkOutput
from battleship_agents.training.algorithms.imitation import Teacher
from battleship_agents.training.algorithms.losses import AuxiliaryLosses
from battleship_agents.training.config import ImitationConfig, PPOConfig
from battleship_agents.training.envs.labelled import TrainingEnv
from battleship_agents.training.plan import Sources
from battleship_agents.training.run import make_plan
from battleship_agents.training.run_config import resolve_config
from battleship_env import Plane, View
from battleship_env.errors import InputError
from battleship_env.placement.placers import as_placer

SMALL = make_rules(5, 5, [3, 2])
QUICK = {"rules": SMALL, "n_envs": 32, "n_steps": 8, "batch_size": 64, "eval_games": 20}
NETWORK = {"network_kwargs": {"channels": 12, "layers": 2}}
RIM = np.pad(np.zeros((3, 3)), 1, constant_values=1)


pytestmark = pytest.mark.usefixtures("undrawn")


class RimShots:
    """Clears the rim first, which no reward would teach."""

    def act(self, observations, rng=None):
        liking = (1 + RIM + rng.random((len(observations), 5, 5))) * observations[:, Plane.OPEN]
        return liking.reshape(-1, 25).argmax(axis=1)


class RimScores:
    observation_view = "duel"

    def act(self, observations, rng=None):
        raise AssertionError("a teacher with scores is not asked for shots")

    def scores(self, observations):
        return np.tile(1 + RIM, (len(observations), 1, 1))


def rim_share(agent):
    """Return the share of the first six shots that go to the rim."""
    env = TrainingEnv(ImitationConfig(rules=SMALL, n_envs=50), 1, None, None)
    observations, shots = env.reset(), []
    for _ in range(6):
        shots.append(agent.act(observations))
        observations = env.step(shots[-1])[0]
    return RIM.ravel()[shots].mean()


@pytest.mark.parametrize("teacher", [RimShots, RimScores])
@pytest.mark.slow
def test_the_student_learns_from_shots_or_from_scores(teacher):
    run = train("imitation", teacher=teacher(), total_timesteps=2048, **QUICK, **NETWORK)
    assert rim_share(load("density", SMALL)) < 0.5
    assert rim_share(run.agent) > 0.95


def test_a_run_resumes_and_its_checkpoint_names_the_teacher():
    train("imitation", teacher="density", total_timesteps=256, run_dir="a", **QUICK, **NETWORK)
    run = train("a", resume=True, total_timesteps=512)
    training = load_checkpoint(run.folder / "last.safetensors").training
    assert (training["steps"], training["config"]["teacher"]) == (512, "density")


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
@pytest.mark.slow
def test_further_training_keeps_what_the_student_learned(algorithm):
    train("imitation", teacher=RimScores(), total_timesteps=2048, run_dir="a", **QUICK, **NETWORK)
    keys = {"rules": SMALL, "n_envs": 32, "eval_games": 20, "eval_interval": 10**6}
    keys |= {"batch_size": 32, "learning_rate": 0.01}
    kept = train(algorithm, init_from="a", total_timesteps=1024, **keys)
    kept = train(kept.folder, resume=True, total_timesteps=3072)
    lost = train(
        algorithm,
        init_from="a",
        total_timesteps=3072,
        expected_reward_coef=10,
        anchor_coef=0,
        **keys,
    )
    assert rim_share(kept.agent) > 0.9
    assert rim_share(lost.agent) < 0.6


@pytest.mark.parametrize("given", [str, load, lambda name: load(name + "+memory")])
def test_a_student_is_anchored_however_it_is_given(given):
    sources = Sources()
    config = resolve_config("ppo", {"init_from": given("student")}, sources, resume=False)[0]
    assert make_plan(config, sources).config.anchor_coef == 3


def taught(agent, steps, **keys):
    """Return the teacher's distribution before each step of a student that fires in order."""
    config = ImitationConfig(rules=SMALL, n_envs=2, teacher="mine", **keys)
    env, teacher = TrainingEnv(config, 0, view=View.DUEL), Teacher(agent, config)
    env.reset()
    starts, distributions = np.ones(2, bool), []
    for _ in range(steps):
        distributions.append(teacher.distribution(env.games.info_state(), starts))
        starts = env.step(env.action_masks().argmax(axis=1))[2]
    return np.array(distributions)


def test_scores_are_sharpened_over_the_open_cells():
    second = taught(RimScores(), 2, teacher_temperature=0.5)[1]
    expected = (1 + 3 * RIM.ravel()) * (np.arange(25) > 0)
    assert second == pytest.approx(np.tile(expected / expected.sum(), (2, 1)))


def test_a_teacher_with_memory_follows_each_game_in_its_own_view():
    class Counter:
        observation_view = "duel"

        def initial_state(self, count, rng):
            return np.zeros(count, int)

        def act_with_state(self, observations, masks, state, rng):
            assert observations.shape[1] == Plane.SHIPS + 2 * 2 + 2
            assert (state == (~masks).sum(axis=1)).all()
            return 24 - masks[:, ::-1].argmax(axis=1), state + 1

    assert (taught(Counter(), 30) == np.eye(25)[24]).all()  # no game lasts so long


class Stubborn:
    def act(self, observations, rng=None):
        return np.zeros(len(observations), int)


def scoring(scores):
    return type("Scoring", (Stubborn,), {"scores": lambda self, observations: scores})()


@pytest.mark.parametrize(
    ("teacher", "reason"),
    [
        (Stubborn(), "the teacher mine fired at A1, which is closed"),
        (scoring(np.eye(25)[[0, 0]]), "the teacher mine fired at A1, which is closed"),
        (scoring(np.ones((2, 4, 4))), r"scores of shape \(2, 5, 5\), not \(2, 4, 4\)"),
        (scoring(np.full((2, 5, 5), np.nan)), "not a finite number"),
        (scoring(-np.ones((2, 5, 5))), "negative"),
        (scoring("best"), "the teacher mine failed"),
    ],
)
def test_a_faulty_teacher_stops_the_run_with_the_reason(teacher, reason):
    with pytest.raises(InputError, match=reason):
        taught(teacher, 2)


def test_a_teacher_for_other_rules_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match="rules"):
        train("imitation", teacher=load("density", "salvo"), total_timesteps=256, **QUICK)
    assert not list(tmp_path.iterdir())


def test_against_habits_the_anchor_leaves_beliefs_to_the_occupancy_loss():
    config = PPOConfig(rules=SMALL, n_envs=4, anchor_coef=1, occupancy_coef=0)
    env = TrainingEnv(config, 0, as_placer("edges", config.rules), None)
    network = Network(config.rules, "placement", {})
    losses, observations = AuxiliaryLosses(config, network, env), torch.from_numpy(env.reset())
    rng = torch.Generator().manual_seed(0)
    occupancy, correction = torch.randn((2, 4, 25), generator=rng).unbind()
    occupancy.requires_grad_(), correction.requires_grad_()
    output = NetworkOutput(logsigmoid(occupancy) + correction, occupancy, torch.zeros(4))
    losses(output, observations, *torch.zeros(2, 4, 25))[0].backward()
    assert occupancy.grad.abs().max() < 1e-6 < 0.01 < correction.grad.abs().max()
