"""A Monte Carlo planner: it draws fleets that agree with what it has seen, and plays them out.

A copy of the environment would hold the true fleet, so search on it would cheat. `sample_fleets`
draws others instead, and a batch is reset to the present position with one of them in each game.
This is the rollout algorithm: each candidate cell is fired first, `density` finishes every game,
and the cell with the fewest shots wins.
"""

import time

import gymnasium as gym
import numpy as np

from battleship_agents import evaluate, load, sample_fleets

RULES = {"rows": 6, "cols": 6, "fleet": [4, 3, 2]}
CANDIDATES, FLEETS = 4, 400
CLOSE = 0.7  # a candidate has at least this share of the best score of `density`
MARGIN = 0.05  # the shots that a candidate must save to replace the first, since rollouts are noisy


class Planner:
    """An agent like any other: `act` answers a batch of observations."""

    def __init__(self, rules: dict) -> None:
        self.rollout_policy = load("density", rules)
        self.rules = self.rollout_policy.rules
        self.envs = gym.make_vec("Battleship-v0", CANDIDATES * FLEETS, rules=rules)

    def act(self, observations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Plan each game's next shot."""
        return np.array([self.plan(observation, rng) for observation in observations], int)

    def plan(self, observation: np.ndarray, rng: np.random.Generator) -> int:
        """Return the candidate after which the fewest shots are needed on average."""
        scores = self.rollout_policy.scores(observation[None]).ravel()
        best = np.argsort(-scores)[:CANDIDATES]
        cells = best[scores[best] > CLOSE * scores.max()]
        if len(cells) < 2:
            return int(self.rollout_policy.act(observation[None], rng)[0])
        # Every candidate meets the same fleets, which takes much of the luck out of the comparison.
        layouts = sample_fleets(observation, self.rules, count=FLEETS, seed=rng)
        options = {"layouts": np.tile(layouts, (CANDIDATES, 1)), "observation": observation}
        self.envs.reset(seed=int(rng.integers(2**31)), options=options)
        cells = np.resize(cells, CANDIDATES)
        actions, playing = cells.repeat(FLEETS), np.ones(CANDIDATES * FLEETS, bool)
        shots = np.zeros(len(actions))
        while playing.any():
            observations, _, terminated, _, _ = self.envs.step(actions)
            shots += playing
            playing &= ~terminated
            actions[playing] = self.rollout_policy.act(observations[playing], rng)
        means = shots.reshape(CANDIDATES, FLEETS).mean(axis=1)
        return int(cells[np.argmin(means + MARGIN * (cells != cells[0]))])


def main(rules: dict = RULES, games: int = 200) -> None:
    """Score the planner beside two baselines."""
    agents = {"planner": Planner(rules), "density": "density", "parity": "parity"}
    start = time.process_time()
    results = evaluate(agents, rules, games=games)
    print(results)
    print(f"{1000 * (time.process_time() - start) / results['planner'].shots.sum():.1f} ms a move")


if __name__ == "__main__":
    main()
