import json
import pickle
import runpy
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
from battleship_agents.networks.memories import LinearMemory
from battleship_agents.networks.recurrent import TokenEncoder
from battleship_agents.training.algorithms.build import build_trainee
from battleship_agents.training.config import RecurrentConfig
from battleship_agents.training.config.settings import read_settings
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

class Rotating(torch.nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.angles = torch.nn.Parameter(torch.linspace(0, 3, channels))

    def initial_state(self, games):
        trace = torch.ones(games, len(self.angles), dtype=torch.complex64)
        return {"trace": trace, "more": (torch.zeros(games, dtype=torch.long),)}

    def forward(self, inputs, state):
        trace, steps = state["trace"] * (1j * self.angles).exp() + inputs, state["more"][0] + 1
        return (trace.real + trace.imag) / steps[:, None], {"more": (steps,), "trace": trace}

class Peeking(Trace):
    def sequence(self, inputs):
        return inputs.flip(0).cumsum(0)

class Encoder(torch.nn.Linear):
    pass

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
    return build_trainee(Plan(RecurrentConfig(**(TINY | keys))), None, seed=0).model


def rollout(model):
    """Return the buffer after a rollout that begins in mid-game, and learn nothing from it."""
    model.train = lambda: None
    return model.learn(2 * model.n_steps * model.n_envs, log_interval=None).rollout_buffer


def weights(agent):
    return agent.network.state_dict()


@pytest.mark.slow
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


@pytest.mark.parametrize("use_mask", [True, False])
@pytest.mark.parametrize("network", ["linear", "gru", "own_memories:Rotating"])
def test_an_update_on_whole_games_replays_what_was_played(network, use_mask):
    options = {"channels": 16, "encoder": "token", "blocks": 2}
    keys = {"network_kwargs": options, "n_steps": None, "gamma": 0.5, "gae_lambda": 1}
    model, batches = tiny_model(network=network, use_mask=use_mask, **keys), []
    model.lr_schedule, loss = (lambda remaining: 0.0), model.loss
    model.loss = lambda output, batch: batches.append(batch) or loss(output, batch)
    model.learn(1, log_interval=None)
    assert model.logger.name_to_value["train/approx_kl"] < 1e-9
    lengths = [game["l"] for game in model.ep_info_buffer]
    assert (len(lengths), sum(lengths)) == (16, model.num_timesteps)
    when, *_, rewards = model._steps
    games, steps = when % 16, when // 16
    later = (games[:, None] == games) & (steps[:, None] <= steps)
    wanted = (later * 0.5 ** (steps - steps[:, None]) * rewards).sum(1)
    found = torch.cat([batch.returns for batch in batches])
    assert len(batches) > 1
    torch.testing.assert_close(found.sort()[0], wanted.sort()[0])


@pytest.mark.parametrize("steps", [1, 2, 7, 16, 17])
def test_the_linear_memorys_scan_has_the_outputs_and_gradients_of_its_steps(steps):
    memory, inputs = LinearMemory(8), torch.randn(steps, 3, 8, requires_grad=True)
    states = [torch.zeros(3, 8)]
    for each in inputs:
        states.append(memory(each, states[-1])[1])
    both = memory.sequence(inputs), torch.stack(states[1:])
    gradients = [torch.autograd.grad(h.sin().sum(), (inputs, memory.decay)) for h in both]
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_each_hit_only_observation_is_its_own_token():
    misses = torch.eye(5)[:4]
    seen = torch.cat([torch.zeros(1, 5), misses, misses + torch.eye(5)[4]])
    encoder = TokenEncoder(5, 3)
    assert torch.equal(encoder(seen), encoder.embedding.weight)


def test_a_structured_complex_state_is_kept_whole_between_steps():
    network = tiny_model(network="own_memories:Rotating").policy.network
    seen, rows = torch.rand(3, 2, 17) < 0.3, torch.zeros(2, network.state_size)
    state = network.memory.initial_state(2)
    for each in seen:
        wanted, state = network.memory(network.encoder(each.float()), state)
        _, _, found, rows = network(each[None], rows)
        torch.testing.assert_close(found[0], wanted)


def test_the_transformer_example_reads_a_sequence_as_it_steps_past_its_context():
    example = Path(__file__).parents[3] / "examples/transformer_memory.py"
    memory, inputs = runpy.run_path(str(example))["Transformer"](8, 2, 3), torch.randn(6, 2, 8)
    state = memory.initial_state(2)
    for each, wanted in zip(inputs, memory.sequence(inputs), strict=True):
        found, state = memory(each, state)
        torch.testing.assert_close(found, wanted)


def test_a_users_encoder_trains_and_loads_only_with_trust():
    run = tiny_run(n_steps=None, network_kwargs={"channels": 8, "encoder": "own_memories:Encoder"})
    with pytest.raises(InputError, match=r"own_memories:Encoder.*--trust"):
        load("run")
    assert run.needs_trust
    assert load("run", trust=True).network.encoder.in_features == 17


def test_a_task_sets_its_terms_unless_the_game_is_changed():
    pobax = RecurrentConfig(task="BattleshipPOBAX-v0")
    assert (pobax.task, pobax.rules.lengths, pobax.use_mask) == ("pobax", (5, 4, 3, 2), True)
    assert (pobax.hit_reward, pobax.miss_reward, pobax.win_reward) == (-1, -1, 101)
    shipped = read_settings("memory-popgym")
    hard = shipped.override("task", "popgym-hard").validate()
    assert (hard.rules.rows, hard.use_mask, hard.hit_reward) == (12, False, 1)
    with pytest.warns(UserWarning, match="measured in popgym-medium"):
        medium = shipped.override("rules.rows", 10).override("rules.cols", 10).validate()
    assert (medium.task, hard.total_timesteps) == ("popgym-medium", 7_200_000)
    for key, value in (("rules.rows", 9), ("use_mask", True), ("placement", "edges")):
        with pytest.warns(UserWarning, match="not those of popgym-easy"):
            changed = shipped.override(key, value).validate()
        assert (changed.task, changed.rules.lengths) == (None, (2, 3, 3, 4))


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


def test_the_stored_checkpoint_of_version_2_gives_the_logits_that_it_did():
    path = STORED / "v3/linear-memory.safetensors"
    assert read_tensors(path, "memory-checkpoint", 2)[0]["version"] == 2
    stored = json.loads(path.with_suffix(".json").read_text())
    output = load(path).network(torch.tensor(stored["observations"]), torch.zeros(1, 8))
    assert np.allclose(output.preferences.detach(), stored["logits"], atol=1e-4)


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
        ({"network": "placement"}, "placement needs the board.*gru, lstm, linear, none"),
        ({"network": "gur"}, "gru"),
        ({"network_kwargs": {"layers": 2}}, "layers.*channels"),
        ({"network_kwargs": {"channels": 10**6}}, "channels"),
        ({"network": "own_memories:Narrow"}, r"must return.*but returned \[\(2, 1\)"),
        ({"network": "own_memories:Broken"}, "Broken failed.*no memory left"),
        ({"network": "own_memories:Peeking"}, "sequence must give what its single steps do"),
        ({"network_kwargs": {"encoder": "tokens"}}, "did you mean 'token'"),
        ({"network_kwargs": {"encoder": "token"}, "observation_view": "board"}, "reads hit-only"),
        ({"task": "popgym-easiest"}, "popgym-easy"),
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
        (3, {}, "newer than this release"),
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
