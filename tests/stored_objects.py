"""Environments, agents and stable-baselines3 zips as users store them, made by public names alone.

`python tests/stored_objects.py FOLDER` stores them with what each does next, which is how those in
`stored/v2` were made.
"""

import contextlib
import json
import pickle
import sys
import tempfile
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from seeded_games import CUSTOM, choose, finish

from battleship_agents import (
    advise,
    compare,
    evaluate,
    load,
    make_sb3_env,
    posterior,
    review,
    tournament,
    train,
    watch,
)
from battleship_env import Game, PastGame, aec_env, observe

CALLS = ["B4 miss", "C5 hit", "E2 miss"]
TASKS = ("POPGymEasy", "POPGymMedium", "POPGymHard", "POBAX")
NAMES = ("random", "hunt", "parity", "density", "expert", "ppo", "dqn", "student", "league")
TINY = {
    "rules": {"rows": 4, "cols": 4, "fleet": [3, 2]},
    "total_timesteps": 512,
    "n_envs": 16,
    "batch_size": 64,
    "eval_games": 10,
}
NETWORK = {"network_kwargs": {"channels": 4, "layers": 1}}
RUNS = {
    "ppo": NETWORK,
    "dqn": NETWORK | {"learning_starts": 128},
    "imitation": NETWORK | {"teacher": "density"},
    "league": NETWORK | {"rounds": 1, "search_games": 200, "table_games": 50},
    "recurrent-ppo": {"network_kwargs": {"channels": 8}, "n_steps": 8},
}


def stepped(env, steps=9):
    masks, rng = env.reset(seed=1)[1]["action_mask"], np.random.default_rng(0)
    for _ in range(steps):
        masks = env.step(choose(masks, rng))[-1]["action_mask"]
    return env


def environments():
    """Those whose names begin with `rounded` hold a network, whose shots depend on the CPU."""
    solo, duel = "Battleship-v0", "BattleshipDuel-v0"
    made = {task: (f"Battleship{task}-v0", {}) for task in TASKS} | {
        "board": (solo, {"rules": "ten-ship", "render_mode": "ansi"}),
        "last-shot": (solo, {"rules": CUSTOM, "observation_view": "last-shot"}),
        "duel view": (solo, {"observation_view": "duel", "observation_dtype": np.float32}),
        "edges": (solo, {"rules": "named-hits", "placement": "edges"}),
        "duel": (duel, {"rules": "salvo"}),
        "duel hunt": (duel, {"rules": CUSTOM, "opponent": load("hunt", CUSTOM)}),
        "duel density": (duel, {"opponent": load("density"), "place_ships": True}),
        "rounded duel league": (duel, {"opponent": load("league")}),
        "rounded duel state": (duel, {"opponent": load("reference")}),
    }
    things = {}
    for name, (env_id, arguments) in made.items():
        steps = 130 if name.startswith("rounded") else 9  # into a second game
        things[f"{name} batch"] = stepped(gym.make_vec(env_id, 3, **arguments), steps)
        things[f"{name} single"] = stepped(gym.make(env_id, **arguments))
    for name, arguments in {"aec": {}, "aec last-shot": {"observation_view": "last-shot"}}.items():
        things[name] = env = aec_env("salvo", **arguments)
        env.reset(seed=1)
        for cell in range(7):
            env.step(cell)
    things["game"] = game = Game("named-hits", seed=1)
    for player in (0, 1):
        game.place(player)
        game.ready(player)
    game.fire("B2")
    return things


def agents(stored):
    layout = np.array([0, 10, 20, 30, 40])
    history = [PastGame(layout, layout, np.arange(42), np.arange(41), True)] * 3
    things = {name: load(name, seed=1) for name in (*NAMES, "reference", "density+memory")}
    for name in ("league", "density+memory"):
        things[f"{name} adapted"] = things[name].adapted(history)
    things["ppo sampling"] = load("ppo", seed=1, temperature=0.5)
    things["ppo with torch"] = load("ppo")
    things["ppo with torch"].network  # noqa: B018
    for file in ("v1/conv", "v1/mlp", "v2/duel", "v2/memory"):
        things[file] = load(stored / f"{file}.safetensors")
    things["stock"] = load(stored / "v2/stock-policy.zip", trust=True)
    return things


def behaviour(agent):
    """Return an agent's scores in one position, its fleets, and its shots in a few games."""
    found = {"shots": evaluate({"it": agent}, games=4, seed=0)["it"].shots.tolist()}
    if hasattr(agent, "scores") and getattr(agent, "observation_view", "board") == "board":
        calls = CALLS if agent.rules.rows > 4 else ["A1 miss"]
        found["scores"] = agent.scores(observe(agent.rules, calls)[None]).round(5).tolist()
    if getattr(agent, "placer", None):
        found["fleets"] = np.asarray(agent.placer.place(2, np.random.default_rng(0))).tolist()
    return found


def play_environment(thing):
    return finish(thing.unwrapped if isinstance(thing, gym.Wrapper) else thing)


def play_vec_env(env):
    rng, total = np.random.default_rng(1), 0
    for step in range(40):
        observations, rewards, dones, _ = env.step(choose(np.array(env.action_masks()), rng))
        total += step * int(observations.sum() + rewards.sum() + dones.sum())
    return total


def results():
    """Return what the library's functions give back. This writes `run` in the working folder."""
    game = watch("hunt", "density", rules=CUSTOM, seed=1)
    run = train(TINY | NETWORK | {"algorithm": "ppo", "run_dir": "run"})
    return {
        "evaluate": evaluate(["hunt", "density"], games=10),
        "tournament": tournament(["hunt", "density"], games=4),
        "posterior": posterior(observe("classic", CALLS)),
        "advise": advise(CALLS, agent="density"),
        "watch": game,
        "review": review(game.game),
        "train": run,
        "compare": compare(["run"]),
    }


def figures(result):
    if hasattr(result, "to_json"):
        return json.loads(result.to_json())
    return {"layouts": float(result.layouts), "chances": result.probabilities.round(4).tolist()}


def store_results(folder):
    expected = {}
    with (
        zipfile.ZipFile(folder.resolve() / "results.zip", "w", zipfile.ZIP_LZMA) as archive,
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
    ):
        for name, result in results().items():
            archive.writestr(name, pickle.dumps(result))
            expected[name] = figures(pickle.loads(pickle.dumps(result)))
        archive.writestr("expected.json", json.dumps(expected))


def store_run(folder, algorithm):
    models = []
    with tempfile.TemporaryDirectory() as scratch:
        config = TINY | RUNS[algorithm] | {"algorithm": algorithm, "run_dir": f"{scratch}/run"}
        train(config, callback=lambda variables, _: models.append(variables["self"]))
    models[-1].save(folder / f"{algorithm}-run.zip")


def store(folder):
    expected, pickles = {}, {}
    vec_env = make_sb3_env(3, opponent="hunt", seed=1)
    vec_env.reset()
    kinds = {
        "environments": (environments(), play_environment),
        "agents": (agents(folder.parent), behaviour),
        "vec-envs": ({"duel": vec_env}, play_vec_env),
    }
    for kind, (things, describe) in kinds.items():
        for name, thing in things.items():
            key = f"{kind}/{name}"
            pickles[key] = pickle.dumps(thing)
            expected[key] = describe(pickle.loads(pickles[key]))
    with zipfile.ZipFile(folder / "pickles.zip", "w", zipfile.ZIP_LZMA) as archive:
        for key, pickled in pickles.items():
            archive.writestr(key, pickled)
    for algorithm in RUNS:
        store_run(folder, algorithm)
        expected[f"zips/{algorithm}"] = behaviour(load(folder / f"{algorithm}-run.zip", trust=True))
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in expected.items())
    (folder / "pickles.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    store(Path(sys.argv[1]))
    store_results(Path(sys.argv[1]))
