"""Self-play on the PettingZoo environment: each generation trains against the one before it."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from battleship_agents import BattleshipPolicy, load, tournament
from battleship_env import aec_env, take_seat
from battleship_env.rules import RulesLike

LEARNER = "player_0"
TABLES = 16


class OneSeat(gym.Env):
    """The learner's seat as a Gymnasium environment. A frozen agent takes the other one."""

    def __init__(self, rules: RulesLike) -> None:
        # A win alone comes too late and too much by luck to learn from, so hits are paid too.
        self.table = aec_env(rules, rewards={"hit": 1})
        self.observation_space = self.table.observation_space(LEARNER)["observation"]
        self.action_space = self.table.action_space(LEARNER)

    def face(self, opponent: Any, seed: int) -> None:
        """Put an agent in the other seat."""
        self.opponent = take_seat(opponent, seed=seed)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        """Start a game, and play on until the learner is to act."""
        self.table.reset(seed)
        return self._await_turn()[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        """Fire, and let the opponent answer."""
        self.table.step(action)
        return self._await_turn()

    def action_masks(self) -> np.ndarray:
        """Return True for each open cell."""
        return self.table.observe(LEARNER)["action_mask"] == 1

    def _await_turn(self) -> tuple[np.ndarray, float, bool, bool, dict]:
        while True:
            observation, reward, terminated, truncated, _ = self.table.last()
            if self.table.agent_selection == LEARNER:
                return observation["observation"], reward, terminated, truncated, {}
            self.table.step(None if terminated or truncated else self.opponent(observation))


def main(
    rules: RulesLike = "classic", steps: int = 100_000, games: int = 500, generations: int = 4
) -> None:
    """Train, save the last generation in `runs/selfplay.zip`, and rate it against the first."""
    envs = DummyVecEnv([lambda: OneSeat(rules)] * TABLES)
    settings = {"learning_rate": 0.005, "gamma": 0.3, "gae_lambda": 0.5, "ent_coef": 0.01}
    model = MaskablePPO(
        BattleshipPolicy, envs, n_steps=32, batch_size=128, n_epochs=1, seed=0, **settings
    )
    untrained = load(model)
    for generation in range(generations):
        frozen = load(model, temperature=1)  # a copy, which more training leaves as it is
        for table in range(TABLES):
            envs.env_method("face", frozen, seed=generation * TABLES + table, indices=table)
        model.learn(steps // generations, reset_num_timesteps=False)

    Path("runs").mkdir(exist_ok=True)
    model.save("runs/selfplay.zip")
    print(tournament({"trained": model, "untrained": untrained, "hunt": "hunt"}, games=games))
    print("To play against it: battleship play --opponent runs/selfplay.zip --trust")


if __name__ == "__main__":
    main()
