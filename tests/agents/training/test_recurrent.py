import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from clusters import local_cluster
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import CheckpointCallback, EvalCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny import STORED

from battleship_agents import evaluate, load, make_sb3_env, sweep, tournament, train
from battleship_agents.networks.checkpoints.container import read_tensors, write_tensors
from battleship_agents.training.algorithms.learner import make_learner
from battleship_agents.training.config import RecurrentConfig
from battleship_agents.training.plan import Plan
from battleship_env import InputError
from battleship_env.envs.memory_tasks import MEMORY_TASKS

SMALL = {"rows": 4, "cols": 4, "fleet": [3]}
TINY = {
    "rules": SMALL,
    "total_timesteps": 512,
    "network_kwargs": {"channels": 16},
    "n_envs": 16,
    "n_steps": 8,
    "batch_size": 64,
    "threads": 1,
    "eval_games": 20,
    "eval_interval": 10**6,
    "run_dir": "run",
}
RNG = np.random.default_rng(0)
OWN_MEMORIES = """
import torch

class Trace(torch.nn.Module):
    def __init__(self, channels, decay=0.5):
        super().__init__()
        self.state_size, self.decay = channels, decay

    def forward(self, inputs, state):
        state = self.decay * state + inputs
        return state, state

class Narrow(Trace):
    def forward(self, inputs, state):
        return inputs[:, :1], state

class Broken(Trace):
    def forward(self, inputs, state):
        raise RuntimeError("no memory left")
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(undrawn, tmp_path, monkeypatch):
    Path("own_memories.py").write_text(OWN_MEMORIES)
    monkeypatch.syspath_prepend(tmp_path)


def tiny_run(**keys):
    return train("memory", **(TINY | keys))


def tiny_model(**keys):
    torch.manual_seed(0)
    return make_learner(Plan(RecurrentConfig(**(TINY | keys))), None, seed=0).model


def rollout(model):
    """Return the buffer after a rollout that begins in mid-game, and learn nothing from it."""
    model.train = lambda: None
    return model.learn(2 * model.n_steps * model.n_envs, log_interval=None).rollout_buffer


def weights(agent):
    return agent.network.state_dict()


def test_a_short_run_learns_to_use_its_memory():
    keys = {"total_timesteps": 60_000, "n_envs": 128, "n_steps": 4, "batch_size": 128}
    run = tiny_run(**keys, network_kwargs={"channels": 32})
    remembering, forgetting = run.agent, load(run.folder)
    step = forgetting.act_with_state
    forgetting.act_with_state = lambda seen, masks, state, rng: step(seen, masks, 0 * state, rng)
    scores = evaluate({"with": remembering, "without": forgetting}, games=500)
    assert scores["with"].mean_shots < 6.5  # random fire takes 12.75, and the best play 5.6
    assert scores["with"].mean_shots < scores["without"].mean_shots - 0.5


@pytest.mark.parametrize("network", ["gru", "lstm", "own_memories:Trace"])
def test_the_update_replays_exactly_what_was_played(network):
    model = tiny_model(network=network)
    buffer = rollout(model)
    assert model._first_state.any()
    assert buffer.episode_starts[1:].any()
    model.lr_schedule = lambda remaining: 0.0
    type(model).train(model)
    assert model.logger.name_to_value["train/approx_kl"] < 1e-9
    model._first_state *= 0
    type(model).train(model)
    assert model.logger.name_to_value["train/approx_kl"] > 1e-6


@pytest.mark.parametrize("network", ["gru", "lstm", "none"])
def test_only_a_memory_carries_anything_from_step_to_step_and_never_into_a_new_game(network):
    module = tiny_model(network=network).policy.network
    seen = torch.rand(2, 2, module.encoder[0].in_features) < 0.3
    seen[1, 1] = seen[1, 0]
    state = torch.zeros(2, module.state_size)
    assert torch.equal(*module(seen, state).preferences[1]) == (network == "none")
    assert torch.equal(*module(seen, state, torch.ones(2, 2)).preferences[1])


@pytest.mark.parametrize("use_mask", [True, False])
def test_shots_are_repeated_only_without_the_mask(use_mask):
    buffer = rollout(model := tiny_model(use_mask=use_mask, miss_reward=-0.5))
    cells = buffer.actions.astype(int)
    fresh = np.take_along_axis(buffer.action_masks, cells, 2)[..., 0] == 1
    assert fresh.all() == use_mask
    on_a_ship = np.take_along_axis(np.array([fleets for fleets, _ in model._labels]), cells, 2)[
        ..., 0
    ]
    assert np.array_equal(buffer.rewards, np.where(on_a_ship & fresh, 1, -0.5))


def test_a_run_without_the_mask_is_measured_as_popgym_would_rank_it():
    task = MEMORY_TASKS["popgym-easy"]
    run = tiny_run(rules=task.rules, use_mask=False, learning_rate=1e-9, eval_games=400)
    as_a_return = (64 - run.curve[-1].mean_shots) / 52
    assert as_a_return == pytest.approx(task.random_return(repeats=True), abs=0.03)


@pytest.mark.parametrize("coefficient", [0, 1])
def test_the_probe_always_learns_but_reaches_the_memory_only_as_a_loss(coefficient):
    model = tiny_model(occupancy_coef=coefficient, vf_coef=0, ent_coef=0)
    rollout(model).advantages[:] = 0
    network = model.policy.network
    before = {name: each.clone() for name, each in network.state_dict().items()}
    type(model).train(model)
    now = network.state_dict()
    changed = {name.split(".")[0] for name in now if not torch.equal(now[name], before[name])}
    assert changed == {"occupancy_head", *(("encoder", "memory") if coefficient else ())}


def test_a_run_has_the_usual_folder_and_resumes():
    first = tiny_run(observation_view="last-shot", network="LSTM")
    assert {"config.yaml", "best.safetensors", "learning_curve.png"} < {
        f.name for f in Path("run").iterdir()
    }
    assert "train/probe_fired" in EventAccumulator("run").Reload().Tags()["scalars"]
    resumed = train("run", resume=True, total_timesteps=1024)
    assert [score.steps for score in resumed.curve] == [0, 512, 1024]
    assert resumed.agent.observation_view == "last-shot"
    last = weights(load("run/last.safetensors"))
    moves = [(last[name] - each).abs().max() for name, each in weights(first.agent).items()]
    assert 0 < max(moves) < 0.1  # eight small steps on from the same weights


def test_a_seed_repeats_a_run_and_init_from_starts_from_it():
    one, again = tiny_run().agent, tiny_run(run_dir="again").agent
    child = tiny_run(run_dir="child", init_from="run", seed=1, learning_rate=1e-12).agent
    for name, each in weights(one).items():
        assert torch.equal(each, weights(again)[name])
        assert torch.allclose(each, weights(child)[name])
    with pytest.raises(InputError, match="init_from has the network gru"):
        tiny_run(run_dir="other", init_from="run", network="lstm")
    with pytest.raises(InputError, match="must be a recurrent network"):
        tiny_run(run_dir="other", init_from="density")


@pytest.mark.slow
def test_a_sweep_compares_memories():
    keys = TINY | {"network": ["gru", "none"]}
    with local_cluster(1) as cluster:
        result = sweep("memory", **keys, scheduler=cluster.scheduler_address)
    assert all(name in str(result) for name in ("gru", "none"))
    assert len(list(Path("run").glob("**/best.safetensors"))) == 2


@pytest.mark.parametrize("use_mask", [True, False])
def test_a_checkpoint_or_a_callbacks_zip_plays_as_an_opponent(use_mask):
    run = tiny_run(use_mask=use_mask, callback=CheckpointCallback(32, "zips"))
    agents = {
        "sent": pickle.loads(pickle.dumps(run.agent)),
        "zip": "zips/rl_model_512_steps.zip",
        "density": "density",
    }
    table = tournament(agents, games=50, trust=True)
    assert max(table.win_rate(name, "density") for name in ("sent", "zip")) < 0.4
    assert run.agent.temperature == (0 if use_mask else 1)
    with pytest.raises(InputError, match=r"made for custom.*not classic"):
        load("run", "classic")


@pytest.mark.parametrize("kind", [EvalCallback, MaskableEvalCallback])
def test_sb3s_evaluation_callbacks_play_a_run_with_its_memory_and_no_repeats(kind):
    agent = load(STORED / "v2/memory.safetensors")
    games = make_sb3_env(2, agent.rules, seed=0, observation_view="hit-only")
    games.set_options({"layout": ["B2-B4"]})
    callback = kind(games, n_eval_episodes=2, eval_freq=8, log_path="log", verbose=0)
    keys = {"init_from": agent, "network_kwargs": {}, "rules": agent.rules}
    tiny_run(**keys, total_timesteps=128, callback=callback)
    assert callback.evaluations_length == [[5, 5]]  # as in the next test


def test_the_stored_checkpoint_plays_and_remembers_as_it_did():
    agent = load(STORED / "v2/memory.safetensors")
    games = make_sb3_env(1, agent.rules, observation_view="hit-only")
    games.set_options({"layout": ["B2-B4"]})
    seen, state, shots = games.reset(), agent.initial_state(1, RNG), []
    while True:
        chances = agent.probe(seen, games.action_masks(), state).ravel()
        cells, state = agent.act_with_state(seen, games.action_masks(), state, RNG)
        seen, _, (done,), _ = games.step(cells)
        shots.append(int(cells[0]))
        if done:
            break
    assert shots == [9, 10, 5, 1, 13]
    assert chances[shots[:-1]] == pytest.approx([0.77, 0.06, 0.98, 0.12], abs=0.01)


def test_the_stored_run_resumes():
    shutil.copytree(STORED / "v2/memory-run", "run")
    assert train("run", resume=True, total_timesteps=1024).steps == 1024


def test_a_users_memory_trains_and_loads_only_with_trust():
    tiny_run(network="own_memories:Trace", network_kwargs={"channels": 8, "decay": 0.9})
    with pytest.raises(InputError, match=r"own_memories:Trace.*--trust"):
        load("run")
    assert load("run", trust=True).network.memory.decay == 0.9


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"network": "placement"}, "placement needs the board.*gru, lstm, none"),
        ({"network": "gur"}, "gru"),
        ({"network_kwargs": {"layers": 2}}, "layers.*channels"),
        ({"network_kwargs": {"channels": 10**6}}, "channels"),
        ({"network": "own_memories:Narrow"}, r"must return.*but returned \[\(2, 1\)"),
        ({"network": "own_memories:Broken"}, "Broken failed.*no memory left"),
        ({"observation_view": "radar"}, "radar"),
        ({"rules": "salvo"}, "with the last-shot view"),
        ({"batch_size": 60}, "multiple of n_steps"),
        ({"opponent": "density"}, "no opponent"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(keys, cause):
    with pytest.raises(InputError, match=cause):
        tiny_run(**keys)
    assert not Path("run").exists()


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_network_over_the_board_is_refused_a_view_without_one(algorithm):
    with pytest.raises(InputError, match=r"needs the board.*gru, lstm"):
        train(algorithm, observation_view="hit-only", run_dir="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("version", "change", "cause"),
    [
        (2, {}, "newer than this release"),
        (1, {"network": None}, "damaged"),
        (1, {"temperature": -1}, "temperature"),
        (1, {"observation_view": "board"}, "do not fit"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_named(version, change, cause):
    header, tensors = read_tensors(STORED / "v2/memory.safetensors", "memory-checkpoint", 1)
    header |= change | {"version": version}
    write_tensors(Path("bad.safetensors"), "memory-checkpoint", version, header, tensors)
    with pytest.raises(InputError, match=cause):
        load("bad.safetensors")
