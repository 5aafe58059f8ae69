"""Train a small language model by GRPO to name the likeliest cell. It needs `pip install trl`.

The reward is a position's exact score, so each reply gets credit of its own. The defaults suit a
CPU: a small board, short prompts and replies, and only the last layers learn.
"""

import numpy as np
import torch
from datasets import Dataset
from scipy.stats import t
from transformers import AutoModelForCausalLM
from trl import GRPOConfig, GRPOTrainer

from battleship_agents import text_positions
from battleship_env import Plane, cell_name

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS = 4  # how many of the last layers learn
GENERATIONS = 8  # replies to each position, whose rewards are compared with each other


def main(rules: object = "rows=4,cols=4,fleet=3-2", steps: int = 60, name: str = MODEL) -> None:
    """Train the model of that name, and print the mean reward of the first and the last steps."""
    positions = text_positions(steps, rules, seed=0)
    game = positions[0].rules
    # A tiny model makes nothing of the rules, and seldom names a cell unprompted. So it is shown
    # only the grid and its key, and its reply is begun for it. Give a larger one `position.prompt`.
    start = f"\nOf the cells A1 to {cell_name(game.cells - 1, game)}, I choose cell"
    grids = [p.prompt.split("\n\n")[1].splitlines()[: game.rows + 2] for p in positions]
    rows = [{"prompt": "\n".join(grid) + start, "index": index} for index, grid in enumerate(grids)]
    rewards = []

    def score(completions: list[str], index: list[int], **_: object) -> list[float]:
        pairs = zip(index, completions, strict=True)
        rewards.append([positions[row].score(reply) for row, reply in pairs])
        return rewards[-1]

    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    model.requires_grad_(False)
    model.model.layers[-LAYERS:].requires_grad_(True)
    config = GRPOConfig(
        output_dir="runs/grpo",
        max_steps=steps,
        per_device_train_batch_size=GENERATIONS,
        num_generations=GENERATIONS,
        max_completion_length=2,
        temperature=1.5,  # a group of equal replies gives no gradient
        top_k=8,
        learning_rate=3e-4,
        activation_checkpointing=False,
        use_cpu=not torch.cuda.is_available(),
        logging_steps=10,
        report_to="none",
    )
    GRPOTrainer(model, score, config, train_dataset=Dataset.from_list(rows)).train()

    # Each position is scored before the model learns from it, and only once.
    third = max(len(rewards) // 3, 1)
    for which, part in (("first", slice(third)), ("last", slice(-third, None))):
        means = np.mean(rewards[part], axis=1)
        margin = t.ppf(0.975, max(third - 1, 1)) * means.std() / np.sqrt(max(third - 1, 1))
        print(f"Mean reward of the {which} {third} steps: {means.mean():.2f} ± {margin:.2f}")
    chance = np.mean([p.values.sum() / p.observation[Plane.OPEN].sum() for p in positions])
    print(f"A random open cell scores {chance:.2f}")


if __name__ == "__main__":
    main()
