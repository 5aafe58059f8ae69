"""A Monte Carlo planner: it draws fleets that agree with what it has seen, and plays them out.

A copy of the environment would hold the true fleet, so search on it would cheat. `sample_fleets`
draws others instead, and a batch is reset to the present position with one of them in each game.
Each likely cell is fired first, `density` finishes every game, and the quickest cell wins.
"""

import time

import gymnasium as gym
import numpy as np

from battleship_agents import evaluate, load, sample_fleets
from battleship_env import Plane

SAMPLES = 4000  # fleets that estimate each cell's chance of a hit
ROLLOUTS = 200  # the first of them, on which every candidate is played out
CANDIDATES = 3
MARGIN = 0.05  # a candidate's chance is at most this far below the best


class Planner:
    """An agent like any other: `act` answers a batch of observations."""

    def __init__(self, rules: dict) -> None:
        self.rollout_policy = load("density", rules)
        self.rules = self.rollout_policy.rules
        self.envs = gym.make_vec("Battleship-v0", CANDIDATES * ROLLOUTS, rules=rules)

    def act(self, observations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Plan each game's next shot."""
        return np.array([self.plan(observation, rng) for observation in observations], int)

    def plan(self, observation: np.ndarray, rng: np.random.Generator) -> int:
        """Return the candidate after which the fewest shots are needed on average."""
        layouts = sample_fleets(observation, self.rules, count=SAMPLES, seed=rng)
        chances = np.where(observation[Plane.OPEN].ravel(), self.hit_chances(layouts), -1)
        best = np.argsort(-chances)[:CANDIDATES]
        cells = best[chances[best] >= chances[best[0]] - MARGIN]
        if len(cells) == 1 or chances[cells[0]] == 1:
            return int(cells[0])
        # Every candidate meets the same fleets, which takes much of the luck out of the comparison.
        cells, fleets = np.resize(cells, CANDIDATES), np.tile(layouts[:ROLLOUTS], (CANDIDATES, 1))
        seed = int(rng.integers(2**31))
        self.envs.reset(seed=seed, options={"layouts": fleets, "observation": observation})
        actions, shots, playing = cells.repeat(ROLLOUTS), 0, np.ones(len(fleets), bool)
        while playing.any():
            observations, _, terminated, _, _ = self.envs.step(actions)
            shots, playing = shots + playing, playing & ~terminated
            actions = self.rollout_policy.act(observations, rng)
        return int(cells[np.reshape(shots, (CANDIDATES, ROLLOUTS)).mean(axis=1).argmin()])

    def hit_chances(self, layouts: np.ndarray) -> np.ndarray:
        """Return the share of layouts with a ship on each cell."""
        rules, counts = self.rules, np.zeros(self.rules.cells)
        for actions, ship in zip(layouts.T, rules.fleet, strict=True):
            down, bows = np.divmod(
                actions, rules.cells
            )  # a placing action is a direction and a cell
            cells = bows + np.arange(ship.length)[:, None] * np.where(down, rules.cols, 1)
            counts += np.bincount(cells.ravel(), minlength=rules.cells)
        return counts / len(layouts)


def main(rules: dict | None = None, games: int = 200) -> None:
    """Score the planner beside two baselines, by default on 6×6 with the classic fleet."""
    rules = rules or {"rows": 6, "cols": 6}
    agents = {"planner": Planner(rules), "density": "density", "parity": "parity"}
    start = time.process_time()
    results = evaluate(agents, rules, games=games)
    print(results)
    print(f"{1000 * (time.process_time() - start) / results['planner'].shots.sum():.1f} ms a move")


if __name__ == "__main__":
    main()
