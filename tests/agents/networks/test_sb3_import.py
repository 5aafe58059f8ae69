"""A loaded model must fire as its own `predict` does behind the wrappers that it was trained in."""

import pickle
import random
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from battleship_agents import BattleshipPolicy, evaluate, load, make_sb3_env, tournament
from battleship_env import InputError, aec_env
from battleship_env.rules import as_rules

SMALL = as_rules({"rows": 4, "cols": 5, "fleet": [3, 2]})
BOX = {"rules": SMALL, "observation_dtype": np.float32}
QUICK = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}
RNG = np.random.default_rng(0)


class Spy(gym.Wrapper):
    """Keeps the plain observation, underneath the wrappers that change it."""

    def reset(self, **arguments):
        self.seen, info = super().reset(**arguments)
        return self.seen, info

    def step(self, action):
        self.seen, *rest = super().step(action)
        return self.seen, *rest


class FirstSeat(gym.Env):
    """`player_0` of `aec_env`, against a player who takes the first legal action."""

    def __init__(self, **arguments):
        self.table = aec_env(SMALL, **arguments)
        self.observation_space = self.table.observation_space("player_0")
        self.action_space = self.table.action_space("player_0")

    def reset(self, seed=None, options=None):
        self.table.reset(seed)
        return self._wait(), {}

    def step(self, action):
        self.table.step(action)
        return self._wait(), 0.0, self.table.terminations["player_0"], False, {}

    def action_masks(self):
        return self.table.observe("player_0")["action_mask"] == 1

    def _wait(self):
        while self.table.agent_selection != "player_0" and not self.table.terminations["player_0"]:
            self.table.step(self.table.last()[0]["action_mask"].argmax())
        return self.table.observe("player_0")


def solo(**arguments):
    return gym.make("Battleship-v0", **BOX, **arguments)


def duel(**arguments):
    return gym.make("BattleshipDuel-v0", **BOX, **arguments)


def same(env):
    return env


def channels_last(env):
    space = spaces.Box(0, 1, (4, 5, 10))
    return wrappers.TransformObservation(env, lambda planes: planes.transpose(1, 2, 0), space)


def keys_sorted(env):
    space = spaces.Dict(sorted(env.observation_space.spaces.items()))
    return wrappers.FlattenObservation(wrappers.TransformObservation(env, same, space))


def trained(envs, algorithm=MaskablePPO, **arguments):
    policy = "MultiInputPolicy" if isinstance(envs.observation_space, spaces.Dict) else "MlpPolicy"
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else arguments.pop("policy", policy)
    if policy is not BattleshipPolicy:
        small = {"net_arch": [16], "ortho_init": False}
        arguments["policy_kwargs"] = arguments.get("policy_kwargs", {}) | small
    model = algorithm(policy, envs, **QUICK, **arguments).learn(16)
    if policy is not BattleshipPolicy:
        # Large random weights, so that every input and all that is remembered sway the shots.
        for weights in model.policy.parameters():
            torch.nn.init.normal_(weights, std=0.4)
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    return model


def assert_plays_as_trained(agent, model, spy):
    """Play three games in the model's own wrappers, and ask the agent about each shot."""
    envs, memory, start, games = model.get_env(), None, True, 0
    given = envs.reset()
    while games < 3:
        masks = get_action_masks(envs)
        if isinstance(model, RecurrentPPO):
            memory = memory or (torch.zeros(model.policy.lstm_hidden_state_shape),) * 2
            starts = torch.tensor([float(start)])
            choice, memory = model.policy.get_distribution(torch.tensor(given), memory, starts)
            wanted = np.where(masks, choice.distribution.logits.detach(), -np.inf).argmax(axis=1)
        else:
            wanted = model.predict(given, deterministic=True, action_masks=masks)[0]
        if start and hasattr(agent, "initial_state"):
            state = agent.initial_state(1, RNG)
        planes = (spy.seen["observation"] if isinstance(spy.seen, dict) else spy.seen)[None]
        placing = masks.shape[1] > SMALL.cells and planes[0, -2].any()
        if hasattr(agent, "initial_state") and not placing:
            cells, state = agent.act_with_state(planes, masks[:, : SMALL.cells], state, RNG)
            assert cells == wanted
        elif not placing:
            assert agent.act(planes) == wanted
        given, _, (start,), _ = envs.step(wanted)
        games += start


def stacked(envs):
    return VecFrameStack(envs, 3)


LSTM = {"algorithm": RecurrentPPO, "policy_kwargs": {"lstm_hidden_size": 8, "n_lstm_layers": 2}}
WAYS = {
    "one player": (solo, same, same, {}),
    "duel": (duel, same, same, {}),
    "duel seen as a board": (lambda: duel(observation_view="board"), same, same, {}),
    "placing": (lambda: duel(place_ships=True), same, same, {}),
    "aec": (FirstSeat, same, same, {}),
    "aec placing": (lambda: FirstSeat(place_ships=True), same, same, {}),
    "aec flattened": (FirstSeat, wrappers.FlattenObservation, same, {}),
    "aec flattened, keys sorted": (FirstSeat, keys_sorted, same, {}),
    "aec normalised": (
        lambda: FirstSeat(observation_dtype=np.float32),
        same,
        lambda envs: VecNormalize(envs, norm_obs_keys=["observation"]),
        {},
    ),
    "flattened": (solo, wrappers.FlattenObservation, same, {}),
    "flattened duel": (duel, wrappers.FlattenObservation, same, {}),
    "channels last": (solo, channels_last, same, {}),
    "normalised": (solo, same, VecNormalize, {}),
    "rewards normalised": (solo, same, lambda envs: VecNormalize(envs, norm_obs=False), {}),
    "stacked": (solo, same, stacked, {}),
    "stacked first": (duel, same, lambda envs: VecFrameStack(envs, 2, "first"), {}),
    "stacked by gymnasium": (solo, lambda env: wrappers.FrameStackObservation(env, 3), same, {}),
    "flattened and stacked": (solo, wrappers.FlattenObservation, stacked, {}),
    "normalised and stacked": (solo, same, lambda envs: stacked(VecNormalize(envs)), {}),
    "stacked and normalised": (solo, same, lambda envs: VecNormalize(stacked(envs)), {}),
    "hit-only": (lambda: solo(observation_view="hit-only"), same, same, {}),
    "last-shot, stacked": (lambda: solo(observation_view="last-shot"), same, stacked, {}),
    "last-shot, recurrent": (lambda: duel(observation_view="last-shot"), same, same, LSTM),
    "recurrent": (solo, same, same, LSTM),
    "recurrent, placing": (lambda: duel(place_ships=True), same, VecNormalize, LSTM),
}


@pytest.mark.filterwarnings("ignore:.*stack of frames was padded")
@pytest.mark.parametrize("way", WAYS)
def test_a_model_plays_as_it_was_trained_from_memory_and_from_a_zip(way, tmp_path):
    make, wrap, wrap_batch, arguments = WAYS[way]
    spy = Spy(make())
    model = trained(wrap_batch(DummyVecEnv([lambda: wrap(spy)])), **arguments)
    model.save(tmp_path / "model.zip")
    if (normalizer := model.get_vec_normalize_env()) and normalizer.norm_obs:
        normalizer.save(tmp_path / "vecnormalize.pkl")
    assert_plays_as_trained(load(model, SMALL), model, spy)
    from_zip = load(tmp_path / "model.zip", SMALL, trust=True)
    assert_plays_as_trained(pickle.loads(pickle.dumps(from_zip)), model, spy)


def framed(padding, wrap=same, wrap_batch=same):
    spy = Spy(solo())
    env = wrap(wrappers.FrameStackObservation(spy, 3, padding_type=padding))
    return trained(wrap_batch(DummyVecEnv([lambda: env]))), spy


@pytest.mark.parametrize("padding", ["zero", "reset"])
@pytest.mark.parametrize(
    "wraps", [(same, same), (wrappers.FlattenObservation, same), (same, VecNormalize)]
)
def test_a_first_stack_is_padded_as_in_training(padding, wraps, tmp_path):
    model, spy = framed(padding, *wraps)
    model.learn(0)  # its last observation is now a game's first, which shows the padding
    model.save(tmp_path / "model.zip")
    with warnings.catch_warnings(action="error"):
        normalization = model.get_vec_normalize_env()
        from_zip = load(tmp_path / "model.zip", SMALL, trust=True, normalization=normalization)
        model._last_obs = None
        from_memory = load(model, SMALL)
    first = model.env.reset()
    for agent in (from_zip, from_memory):
        inputs = agent._policy.inputs
        earlier, masks = np.zeros((1, inputs.earlier_size)), np.ones((1, 20), bool)
        given = inputs.prepare(spy.seen[None], masks, earlier, np.array([True]))[0]
        assert np.allclose(given, first, atol=1e-5)
        assert_plays_as_trained(agent, model, spy)


def test_padding_that_a_zip_does_not_show_is_read_from_the_environment(tmp_path):
    model, spy = framed(np.ones((10, 4, 5), np.float32))
    model.env.reset()
    for cell in range(3):
        model._last_obs = model.env.step([cell])[0]
    model.save(tmp_path / "model.zip")
    with pytest.warns(
        UserWarning, match=r"how its stack of frames was padded.*PPO.load\(file, env"
    ):
        load(tmp_path / "model.zip", SMALL, trust=True)
    with_env = MaskablePPO.load(tmp_path / "model.zip", model.env)
    assert_plays_as_trained(load(with_env, SMALL), model, spy)


def test_an_lstms_last_states_are_not_unpickled(tmp_path):
    class OnAGpu:
        def __reduce__(self):
            return torch.serialization.default_restore_location, (None, "cuda:99")

    model = RecurrentPPO("MlpLstmPolicy", solo(), policy_kwargs=LSTM["policy_kwargs"])
    model._last_lstm_states = OnAGpu()
    model.save(tmp_path / "model.zip")
    with warnings.catch_warnings(action="error"):
        assert load(tmp_path / "model.zip", trust=True).state_size == 33


@pytest.mark.parametrize("algorithm", [PPO, A2C, TRPO, ARS, DQN, QRDQN])
def test_every_algorithm_fires_at_its_favourite_cell(algorithm, tmp_path):
    options = {"buffer_size": 100} if "DQN" in algorithm.__name__ else {}
    model = algorithm("MlpPolicy", solo(), seed=0, **options)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    model.save(tmp_path / "model.zip")
    games = make_sb3_env(20, SMALL, seed=0)
    games.reset()
    planes = games.step(np.arange(20))[0]
    favourite = model.predict(planes, deterministic=True)[0]
    is_open = favourite != np.arange(20)
    for source in (model, model.policy, tmp_path / "model.zip"):
        cells = load(source, trust=True).act(planes)
        assert np.array_equal(cells[is_open], favourite[is_open])
        assert (cells != np.arange(20)).all()


def test_a_model_that_placed_in_training_places_its_own_fleet():
    envs = make_sb3_env(1, SMALL, opponent="random", place_ships=True)
    model = trained(envs, policy=BattleshipPolicy)
    with torch.no_grad():
        model.policy.placing[0, 21] = 50  # the first ship points down from the second cell
    layouts = load(model).placer.place(50, RNG)
    assert (layouts[:, 0] == 21).all()
    assert len(set(layouts[:, 1])) > 10
    assert len(set(load(model).with_sampling(0, None).placer.place(50, RNG)[:, 1])) == 1
    assert len(set(load(model, temperature=0).placer.place(50, RNG)[:, 1])) == 1
    assert load(trained(make_sb3_env(1, SMALL, opponent="random"))).placer is None


def test_statistics_are_found_or_asked_for(tmp_path):
    spy = Spy(solo())
    envs = VecNormalize(DummyVecEnv([lambda: spy]))
    model = trained(envs)
    model.learn(16, CheckpointCallback(16, tmp_path / "steps", save_vecnormalize=True))
    model = MaskablePPO.load(checkpoint := tmp_path / "steps/rl_model_16_steps.zip", envs)
    model.save(lone := tmp_path / "model.zip")
    envs.save(file := tmp_path / "anywhere.pkl")
    for source in (lone, MaskablePPO.load(lone)):
        with pytest.raises(InputError, match=r"under VecNormalize.*normalization=FILE"):
            load(source, trust=True)
        for given in (envs, file):
            assert_plays_as_trained(load(source, trust=True, normalization=given), model, spy)
    assert_plays_as_trained(load(checkpoint, trust=True), model, spy)
    with pytest.raises(InputError, match="unpickles"):
        load(model, normalization=file)
    with pytest.raises(InputError, match="another model's"):
        load(model, normalization=VecNormalize(DummyVecEnv([duel])))
    with pytest.raises(InputError, match=r"cannot load .*model.zip as a saved VecNormalize"):
        load(model, normalization=lone, trust=True)


def test_another_models_statistics_beside_the_zip_are_left_alone(tmp_path):
    spy = Spy(solo())
    model = trained(DummyVecEnv([lambda: spy]))
    model.save(tmp_path / "model.zip")
    trained(other := VecNormalize(DummyVecEnv([solo])))
    other.save(tmp_path / "vecnormalize.pkl")
    assert_plays_as_trained(load(tmp_path / "model.zip", trust=True), model, spy)


def changed(change, space=None):
    return lambda: wrappers.TransformObservation(solo(), change, space)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gym.make("CartPole-v1"), r"chooses from Discrete\(2\).*Discrete\(20\)"),
        (changed(lambda x: x[:3], spaces.Box(0, 1, (3, 4, 5))), r"shape \(3, 4, 5\).*fit no view"),
        (changed(lambda x: 0, spaces.Discrete(2)), r"Discrete\(2\).*fit no view"),
        (changed(lambda x: {"grid": x}, spaces.Dict(grid=spaces.Box(0, 1, (10, 4, 5)))), "dict"),
        (changed(lambda x: 2 * x - 1), "values from -1 to 1"),
        (changed(lambda x: x[::-1]), "rearranged the planes"),
    ],
)
def test_a_model_that_fits_no_view_is_told_why(make, cause):
    model = trained(DummyVecEnv([make]), PPO)
    with pytest.raises(InputError, match=cause):
        load(model, SMALL)


def test_loading_and_playing_leave_the_process_and_the_model_as_they_were(tmp_path):
    def generators():
        numpy = np.random.get_state()  # noqa: NPY002
        return pickle.dumps((random.getstate(), numpy, torch.get_rng_state().numpy()))

    model = trained(make_sb3_env(1, SMALL))
    model.save(tmp_path / "model.zip")
    model.policy.set_training_mode(True)
    before = generators()
    agents = {"memory": load(model), "zip": load(tmp_path / "model.zip", trust=True)}
    first = evaluate(agents, games=20)
    assert generators() == before
    assert model.policy.training
    assert all(weights.requires_grad for weights in model.policy.parameters())
    for weights in model.policy.parameters():
        torch.nn.init.zeros_(weights)
    assert np.array_equal(evaluate(agents, games=20)["memory"].shots, first["zip"].shots)


def test_a_recurrent_model_that_places_plays_tournaments_and_duels():
    model = trained(make_sb3_env(1, SMALL, opponent="random", place_ships=True), **LSTM)
    table = tournament({"lstm": model, "density": "density"}, rules=SMALL, games=100)
    assert table.win_rate("lstm", "density") < 0.4
    trained(make_sb3_env(2, SMALL, opponent=model))
    with pytest.raises(InputError, match="the state must have a row"):
        load(model).act_with_state(
            np.zeros((2, 14, 4, 5)), np.ones((2, 20)), np.zeros((3, 33)), RNG
        )


def test_a_zip_needs_trust_and_brings_its_rules(cli):
    trained(make_sb3_env(1, "salvo")).save("model.zip")
    assert "unpickles" in cli("evaluate", "model.zip").err
    assert "salvo" in cli("evaluate", "model.zip", "--trust", "--games", 5).out
    assert cli("evaluate", "model.zip", "--trust", "--games", 5, "--rules", "classic").status == 0
    assert "shape" in cli("evaluate", "model.zip", "--trust", "--rules", "ten-ship").err
    Path("model.zip").write_text("cut off")
    assert "cannot load model.zip" in cli("evaluate", "model.zip", "--trust").err
