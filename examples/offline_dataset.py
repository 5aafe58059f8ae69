"""Collect `expert`'s games into a Minari dataset, and recover the environment from it.

Needs `pip install "minari[create,hdf5]"`. Minari keeps datasets in `MINARI_DATASETS_PATH`, or else
in `~/.minari`, and never replaces one.
"""

import gymnasium as gym
import minari
import numpy as np

from battleship_agents import load

DATASET = "battleship/expert-v0"


def main(rules="classic", games=100):
    """Store the games unless they are there. An observation's first plane is its action mask."""
    if DATASET not in minari.list_local_datasets():
        game = gym.make("battleship_env:Battleship-v0", rules=rules, observation_dtype=np.int8)
        env, expert = minari.DataCollector(game), load("expert", rules, seed=0)
        for seed in range(games):
            observation, _ = env.reset(seed=seed)
            done = False
            while not done:
                observation, _, done, _, _ = env.step(expert.act(observation[None])[0])
        env.create_dataset(DATASET, algorithm_name="expert", description="Sink a hidden fleet.")
        env.close()
    dataset = minari.load_dataset(DATASET)
    print(f"{len(dataset)} games, {dataset.total_steps / len(dataset):.1f} shots a game")
    print("Recovered:", dataset.recover_environment().unwrapped.rules)


if __name__ == "__main__":
    main()
