"""Feed the built-in agents and `posterior` arrays that no game gave. Run by `test_kernels.py`.

It runs in a process of its own, since Numba reads its settings once, when it is imported.
"""

import json
import sys
from collections import Counter

import gymnasium as gym
import numpy as np
from strategies import make_rules

from battleship_agents import load, posterior
from battleship_agents.registry import builtin_names
from battleship_agents.solver import belief, sample_fleets
from battleship_env import InputError, Plane, Rules
from battleship_env.core.jit import kernel
from battleship_env.core.observation import observation_shape
from battleship_env.core.validation import checked_observations

HEURISTICS = ("random", "hunt", "parity", "density", "expert")
SMALL = (
    make_rules(1, 2, [1]),
    make_rules(1, 7, [3, 2]),
    make_rules(6, 1, [4, 1], touching=False),
    make_rules(2, 5, [5, 2, 1], salvo=True),
    make_rules(4, 4, [3, 2, 2], named_hits=True),
    make_rules(4, 5, [3, 2, 1], touching=False, salvo=True, named_hits=True),
    make_rules(3, 7, [3, 2, 2, 1, 1, 1]),  # too many ships to be always counted; no spare cells
    make_rules(7, 7, [3, 2, 2, 1, 1, 1], touching=False),
    make_rules(4, 5, [3, 2, 2], sinkings="unnamed"),
    make_rules(4, 4, [3, 1], sinkings="silent", salvo=True, shots_per_turn=5),
)


def played(rules, rng, count):
    """Return duel observations from games of random fire, finished ones included."""
    env, seen = gym.make("BattleshipDuel-v0", rules=rules), []
    shooter, done = load("random", rules, 0), True
    while len(seen) < count:
        if done:
            observation, done = env.reset(seed=int(rng.integers(2**31)))[0], False
        else:
            observation, _, done, _, _ = env.step(shooter.act(observation[None])[0])
        seen.append(observation)
    return np.array(seen)


def forged(rules, rng):
    """Return planes that agree with each other, with no regard to where ships could lie."""
    ships, planes = len(rules.fleet), np.zeros((observation_shape(rules)[0], rules.cells), np.int8)
    states = rng.choice(5, rules.cells, p=rng.dirichlet([6, 1, 1.5, 0.2, 0.2]))
    planes[states, np.arange(rules.cells)] = 1
    hits = rng.permutation(np.flatnonzero(planes[Plane.HIT]))
    sunk = rng.permutation(ships)[: rng.integers(min(ships, len(hits)) + 1)]
    if not rules.names_sinkings:
        sunk = np.arange(len(sunk) * rules.announces_sinkings)
    planes[Plane.AFLOAT, :ships] = 1
    planes[Plane.SHOTS_LEFT] = rng.random(rules.cells) < rng.random()
    planes[Plane.SHIPS :, hits[len(sunk) :]] = rng.random((ships, len(hits) - len(sunk))) < (
        rng.random((ships, 1)) * (rules.named_hits | np.isin(np.arange(ships), sunk))[:, None]
    )
    planes[Plane.AFLOAT, sunk] = 0
    planes[Plane.SINKING, hits[: len(sunk)]] = planes[Plane.SHIPS + sunk, hits[: len(sunk)]] = 1
    return checked_observations(planes.reshape(1, -1, rules.rows, rules.cols), rules)[0]


def hostile(rules, rng, count):
    """Yield real observations, then each of them damaged, a forgery, and noise."""
    for real in played(rules, rng, 3 * count)[::3]:
        damaged = real.copy()
        damaged.flat[rng.integers(real.size, size=2)] ^= 1
        noise = rng.integers(*[(0, 2), (-128, 128)][rng.integers(2)], real.shape, np.int8)
        yield from (real, damaged, forged(rules, rng), noise)


def check_bounds():
    """Return how often each outcome came. An index out of bounds ends the process instead."""
    outcomes, rng = Counter(), np.random.default_rng(0)
    try:
        kernel(lambda cells: cells[3])(np.zeros(3))
    except IndexError:
        outcomes["bounds are checked"] += 1
    belief.MIN_RELAXED_BUDGET = 1  # so that small boards reach the fallback for scattered hits
    for rules, count in (*((rules, 40) for rules in SMALL), (Rules(), 12)):
        agents = {name: load(name, rules, 0) for name in HEURISTICS}
        if rules == Rules():
            agents = {name: load(name, rules, 0) for name in builtin_names(rules)}
            belief.SMALL_FLEET = 0  # unoptimised code would take long over an exact count
        for observation in hostile(rules, rng, count):
            is_open = observation[Plane.OPEN].ravel() == 1
            for name, agent in agents.items():
                try:
                    cell = agent.act(observation[None])[0]
                    assert is_open[cell] or not is_open.any(), (name, rules, observation)
                    outcomes[f"{name} fired"] += 1
                except InputError:
                    outcomes[f"{name} refused"] += 1
            try:
                found = posterior(observation, rules, effort=rng.choice([0, 0.002]))
                assert ((found.probabilities >= 0) & (found.probabilities <= 1)).all()
                if found.exact:
                    assert len(sample_fleets(observation, rules, 3, rng)) == 3
                outcomes["posterior counted" if found.exact else "posterior sampled"] += 1
            except InputError:
                outcomes["posterior refused"] += 1
    return outcomes


def answers():
    """Return the scores and chances along some games, on boards of over 127 cells too."""
    rng, found = np.random.default_rng(0), []
    large = make_rules(10, 14, [3, 2], touching=False)
    for rules, rows in ((SMALL[4], [3, 9]), (SMALL[5], [0, 7]), (SMALL[7], [20]), (large, [125])):
        batch = played(rules, rng, rows[-1] + 1)[rows]
        found += [load(name, rules).scores(batch) for name in HEURISTICS]
        found.append(posterior(batch, rules, effort=0).probabilities)
    return np.concatenate([part.ravel() for part in found]).tolist()


if __name__ == "__main__":
    print(json.dumps({"bounds": check_bounds, "answers": answers}[sys.argv[1]]()))
