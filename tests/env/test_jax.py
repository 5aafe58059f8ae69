import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from referee import all_layouts
from strategies import make_rules

from battleship_env import InputError
from battleship_env.core.placements import placements
from battleship_env.envs.memory_tasks import MEMORY_TASKS

jax = pytest.importorskip("jax")

from battleship_env.jax import make  # noqa: E402

APART = make_rules(4, 6, [3, 2, 1], touching=False, sinkings="silent")
CUSTOM = {"rules": APART, "rewards": {"hit": 2, "win": 9, "illegal": -3}, "max_steps": 30}


def rollout(env, games, steps, choose, same_key=False):
    """Return, for each step and game, the state before it, the action and what it gave."""

    def play(key):
        def step(state, each):
            action = choose(each, state)
            observation, after, *results = env.step(key if same_key else each, state, action)
            shown = env.action_mask(state), env.hidden_fleet(state)
            return after, (state.layout, *shown, action, observation, *results)

        return jax.lax.scan(step, env.reset(key)[1], jax.random.split(key, steps))[1]

    results = jax.jit(jax.vmap(play, out_axes=1))(jax.random.split(jax.random.key(0), games))
    return jax.tree.map(np.asarray, results)


@pytest.mark.slow
@pytest.mark.parametrize("task", [None, "popgym-easy", "pobax"])
def test_the_same_fleets_and_shots_go_as_in_the_engine(task):
    env, games = make(task) if task else make(**CUSTOM), 12
    arguments = (
        MEMORY_TASKS[task].arguments() if task else CUSTOM | {"observation_view": "hit-only"}
    )
    engine = gym.make_vec("Battleship-v0", games, autoreset_mode="Disabled", **arguments)

    def choose(key, state):  # ships are found sooner in some games than in others
        aim = 0.4 * (state.layout[0] % 8) * env.hidden_fleet(state)
        return jax.random.categorical(jax.random.fold_in(key, 1), aim + state.is_open)

    *steps, infos = rollout(env, games, 300, choose)
    ended = np.ones(games, bool)
    for at, (layouts, masks, fleets, actions, shown, rewards, dones) in enumerate(
        zip(*steps, strict=True)
    ):
        if ended.any():
            engine.reset(options={"layouts": layouts, "reset_mask": ended})
        assert np.array_equal(masks, engine.action_masks())
        assert np.array_equal(fleets, engine.hidden_fleets() > 0)
        seen, paid, terminated, truncated, info = engine.step(actions)
        ended = terminated | truncated
        assert np.array_equal(shown, seen * ~ended[:, None])
        assert np.allclose(rewards, paid)
        assert np.array_equal([dones, infos["truncated"][at]], [ended, truncated])
        assert np.array_equal(infos["final_observation"][at], seen)
        assert all(np.array_equal(infos[key][at], info[key]) for key in ("hits", "illegal_action"))
    assert (steps[-1] & ~infos["truncated"]).any()
    assert infos["truncated"].any() or task == "pobax"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "cap", "same_key"),
    [
        (make_rules(3, 3, [3, 2, 2]), 2, False),  # fleets come both from the loop and from spares
        (make_rules(3, 4, [2, 1], touching=False, sinkings="silent"), 1, True),
    ],
)
def test_every_layout_is_equally_likely_whatever_the_last_one_was(rules, cap, same_key):
    legal, table = all_layouts(rules), placements(rules)
    env = make(rules=rules, max_steps=cap)
    layouts = rollout(env, 20 * len(legal), 3 * cap, lambda *_: 0, same_key)[0][::cap]
    for fleets in layouts:  # from reset, and then from steps
        rows, times = np.unique(fleets, axis=0, return_counts=True)
        found = {tuple(frozenset(table.cells_of(*each)) for each in enumerate(row)) for row in rows}
        assert found == set(legal)
        assert ((times - 20) ** 2 / 20).sum() < len(legal) + 4 * np.sqrt(2 * len(legal))
    assert (layouts[1:] == layouts[:-1]).all(axis=2).sum() == pytest.approx(40, abs=25)


@pytest.mark.slow
def test_an_old_style_key_works_and_an_action_off_the_board_is_illegal():
    env, key = make("pobax", rewards={"illegal": -7}, show_mask=True), jax.random.PRNGKey(0)
    observation, state = env.reset(key)
    assert (observation.shape, observation.sum()) == (env.observation_shape, 0)
    for action in (-1, 100):
        observation, state, reward, done, _ = env.step(key, state, action)
        assert (reward, done, observation.sum(), env.action_mask(state).all()) == (-7, 0, 0, True)


@pytest.mark.parametrize("name", MEMORY_TASKS)
def test_each_task_has_the_terms_of_its_gymnasium_id(name):
    ours, theirs = make(name), gym.make(MEMORY_TASKS[name].env_id).unwrapped
    assert ours.rewards._asdict() == theirs.rewards
    assert all(getattr(ours, k) == getattr(theirs, k) for k in ("rules", "max_steps", "show_mask"))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"task": "popgym-hrad"}, "did you mean 'popgym-hard'"),
        ({"rules": "salvo"}, "a volley"),
        ({"rewards": {"sunk": 5}}, "no sunk reward"),
        ({"max_steps": 0}, "max_steps"),
        ({"rules": make_rules(4, 4, [1] * 16)}, "too dense"),
    ],
)
def test_what_cannot_be_played_is_refused(arguments, reason):
    with pytest.raises(InputError, match=reason):
        make(**arguments)


@pytest.mark.slow
def test_without_jax_the_import_says_what_to_install():
    code = "import sys; sys.modules['jax'] = None; import battleship_env; import battleship_env.jax"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[jax]"' in run.stderr.splitlines()[-1]
