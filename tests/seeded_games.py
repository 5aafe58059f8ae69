"""Seeded games under every `-v0` id, reduced to digests.

`python tests/seeded_games.py FOLDER` stores them with pickles of games in progress, which is how
those in `stored/v1` were made.
"""

import hashlib
import json
import pickle
import sys
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np

from battleship_env import Game, Rules, Ship, aec_env

CUSTOM = Rules(6, 7, (Ship("Long", 4), Ship("Short", 2), Ship("Dot", 1)), False, salvo=True)
RULES = {name: name for name in ("classic", "named-hits", "salvo", "ten-ship")} | {"custom": CUSTOM}
VARIANTS = {
    "solo": ("Battleship-v0", {}),
    "solo-human": ("Battleship-v0", {"placement": "human", "rewards": {"hit": 1, "win": 5}}),
    "duel": ("BattleshipDuel-v0", {}),
    "duel-placing": ("BattleshipDuel-v0", {"place_ships": True, "placement": "apart"}),
}
STEPS = 250


class Digest:
    def __init__(self):
        self.hash = hashlib.sha256()

    def add(self, *values):
        for value in values:
            self.hash.update(np.asarray(value, np.float64).tobytes())

    def __str__(self):
        return self.hash.hexdigest()[:16]


def choose(masks, rng):
    """Return legal actions, but for one in twenty."""
    scores = rng.random(np.shape(masks))
    return (scores if rng.random() < 0.05 else scores * masks).argmax(axis=-1)


def play_on(env, masks):
    """Digest some more steps of a single or batched environment. Return the last masks too."""
    digest, rng = Digest(), np.random.default_rng(1)
    for _ in range(STEPS):
        observation, reward, terminated, truncated, info = env.step(choose(masks, rng))
        digest.add(observation, reward, terminated, truncated)
        digest.add(*(info[key] for key in ("action_mask", "shots", "hits", "illegal_action")))
        if isinstance(env, gym.Env) and (terminated or truncated):
            observation, info = env.reset()
            digest.add(observation)
        masks = info["action_mask"]
    return str(digest), masks


def play_aec(env):
    digest, rng = Digest(), np.random.default_rng(1)
    for _ in range(2):
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            digest.add(agent == "player_0", *seen.values(), reward, terminated, truncated)
            env.step(None if terminated or truncated else choose(seen["action_mask"], rng))
        env.reset()
    return str(digest)


def make(variant, rules, form):
    env_id, arguments = VARIANTS[variant]
    if form == "single":
        return gym.make(env_id, rules=RULES[rules], **arguments)
    return gym.make_vec(env_id, 3, rules=RULES[rules], autoreset_mode=form, **arguments)


def digests(rules):
    found = {}
    for variant, form in product(VARIANTS, ("single", "NextStep", "SameStep")):
        env = make(variant, rules, form)
        found[f"{variant} {form}"] = play_on(env, env.reset(seed=7)[1]["action_mask"])[0]
    env = make("duel", rules, "NextStep")
    found["duel seed list"] = play_on(env, env.reset(seed=[3, 4, 5])[1]["action_mask"])[0]
    for placing in (False, True):
        env = aec_env(RULES[rules], place_ships=placing)
        env.reset(seed=7)
        found[f"aec placing={placing}"] = play_aec(env)
    return found


def finish(thing):
    """Digest the rest of an unpickled game."""
    if isinstance(thing, Game):
        while thing.winner is None:
            thing.fire(int(thing.observation(thing.turn)[0].argmax()))
        return f"{thing.winner} wins after {len(thing.reports)}"
    if hasattr(thing, "agent_iter"):
        return play_aec(thing)
    return play_on(thing, thing.action_masks())[0]


def in_progress():
    game = Game(CUSTOM, seed=1)
    for player in (0, 1):
        game.place(player)
        game.ready(player)
    game.fire("B2")
    things = {"game": game, "aec": aec_env(CUSTOM, place_ships=True)}
    things["aec"].reset(seed=1)
    for variant, form in product(("solo-human", "duel-placing"), ("single", "NextStep")):
        env = make(variant, "custom", form).unwrapped
        play_on(env, env.reset(seed=1)[1]["action_mask"])
        things[f"{variant} {form}"] = env
    return things


if __name__ == "__main__":
    folder, pickled = Path(sys.argv[1]), pickle.dumps(in_progress())
    expected = {rules: digests(rules) for rules in RULES}
    expected["pickled"] = {name: finish(thing) for name, thing in pickle.loads(pickled).items()}
    (folder / "games.pickle").write_bytes(pickled)
    (folder / "seeded-games.json").write_text(json.dumps(expected, indent=1) + "\n")
