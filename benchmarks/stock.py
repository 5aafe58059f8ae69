"""The shots that stock MaskablePPO needs with our policy, as `examples/stock_sb3.py` sets it up."""

import runpy
from pathlib import Path

import report
import torch

from battleship_agents import evaluate
from battleship_agents.evaluation.statistics import plus_minus

EXAMPLE = Path(__file__).parents[1] / "examples" / "stock_sb3.py"
STEPS, GAMES, SEEDS = 150_000, 10_000, 3


def main() -> None:
    """Train each seed, and measure its last weights on fleets that it has not met."""
    report.parts("policy")
    torch.set_num_threads(1)
    make_model = runpy.run_path(str(EXAMPLE))["make_model"]
    rows = []
    for seed in range(SEEDS):
        model = make_model(seed=seed)
        model.learn(STEPS - STEPS % (model.n_envs * model.n_steps))  # whole rollouts, and no more
        score = evaluate({"model": model}, games=GAMES)["model"]
        rows.append(
            [
                str(seed),
                f"{model.num_timesteps:,}",
                plus_minus(score.mean_shots, score.ci95),
                plus_minus(score.adjusted_shots, score.adjusted_ci95),
            ]
        )
    header = ["seed", "steps", f"mean shots, {GAMES:,} games", "without luck"]
    report.table("stock-policy", header, rows)


if __name__ == "__main__":
    main()
